package capture

import (
	"bytes"
	"maps"
	"slices"

	"example.com/git-pncc/internal/agent/blame"
	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// A change is what a commit adds to one file. Lines are known by their numbers.
type change struct {
	blobID objects.ID
	added  map[int]bool
	// older has the added lines whose text the file had before.
	older map[int]bool
}

// A commitChange is what a commit changes.
type commitChange struct {
	// files has, by path, the lines that no parent has.
	files map[string]change
	// diff is against the first parent.
	diff      []git.AddedFile
	movesText bool
}

// An ownedFile is a changed file, with the owner of each line.
type ownedFile struct {
	path string
	change
	blob
	owners []authorship.Owner
}

func (f *ownedFile) hasAgentWork() bool {
	for i, owner := range f.owners {
		if owner != authorship.Person && f.added[i+1] {
			return true
		}
	}
	return f.opaque
}

// read returns some of the changed files, with all lines the person's.
func (c commitChange) read(repo *git.Repo, wanted func(path string) bool) (files []*ownedFile) {
	paths := lists.Filter(slices.Sorted(maps.Keys(c.files)), wanted)
	names := lists.Map(paths, func(path string) string { return string(c.files[path].blobID) })
	for i, b := range readNamed(repo, names) {
		files = append(files, &ownedFile{paths[i], c.files[paths[i]], b, make([]authorship.Owner, len(b.lines))})
	}
	return files
}

func changesOf(repo *git.Repo, commit objects.Commit) (c commitChange, _ error) {
	parents := commit.Parents
	if len(parents) == 0 {
		parents = []objects.ID{""}
	}
	for i, parent := range parents {
		diff, err := repo.AddedInTree(git.Span{Base: parent, Tip: commit.Tree}, maxFileSize)
		if err != nil {
			return c, err
		}
		if i == 0 {
			c.diff = diff
		}
		still := map[string]change{}
		for _, f := range lists.Filter(diff, git.AddedFile.AddsLines) {
			older, movesText := blame.OlderLines(f)
			c.movesText = c.movesText || movesText
			still[f.Path] = change{f.Blob, map[int]bool{}, older}
			for _, line := range f.Lines {
				still[f.Path].added[line.Number] = i == 0 || c.files[f.Path].added[line.Number]
			}
		}
		c.files = still
	}
	return c, nil
}

// maxRange keeps one range small enough for a record.
const maxRange = 5000

// rangesByOwner lists the added lines of a file for each agent.
func (f *ownedFile) rangesByOwner() map[authorship.Owner][]objects.LineRange {
	lines, owners := slices.Collect(bytes.Lines(f.content)), f.owners
	ranges := map[authorship.Owner][]objects.LineRange{}
	for start := 0; start < len(owners); {
		end := start
		for end < min(len(owners), start+maxRange) && owners[end] == owners[start] && f.added[end+1] {
			end++
		}
		if owner := owners[start]; owner != authorship.Person && end > start {
			ranges[owner] = append(ranges[owner], objects.NewLineRange(start+1, lines[start:end]))
		}
		start = max(end, start+1)
	}
	return ranges
}
