package capture

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// sources holds, by the stored form of a path, earlier contents with their owners.
type sources map[string][]authorship.Text

// credit finds the agents' lines among those that a commit adds. Its result has
// one entry for each conversation, that with the most lines first, and no usage.
func (t *tracker) credit(commit objects.Commit, carried sources) ([]objects.AgentWork, error) {
	paths := slices.AppendSeq(t.agentPaths(), maps.Keys(t.earlier))
	return t.creditBy(commit, sortedSet(paths), carried)
}

// creditBy is credit that looks at the work tree's account of the waiting paths alone.
func (t *tracker) creditBy(commit objects.Commit, waiting []string, carried sources) ([]objects.AgentWork, error) {
	if len(waiting)+len(carried) == 0 {
		return nil, nil
	}
	added, err := addedLines(t.repo, commit)
	if err != nil {
		return nil, err
	}
	waits := func(path string) bool {
		_, found := slices.BinarySearch(waiting, path)
		return found
	}
	paths := filter(slices.Sorted(maps.Keys(added)), func(path string) bool { return waits(path) || carried[text.Name(path)] != nil })
	files := map[authorship.Owner][]objects.FileLines{}
	for path, b := range readBlobs(t.repo, string(commit.Tree), paths) {
		owned := authorship.Plain(b.lines)
		if waits(path) {
			owned = t.owned(path, b.lines)
			owned.Recall(t.earlier[path], nil)
		}
		for _, source := range carried[text.Name(path)] {
			owned.Recall(source, nil)
		}
		for owner, ranges := range rangesByOwner(b.content, owned.Owners, added[path]) {
			files[owner] = append(files[owner], objects.FileLines{Path: text.Name(path), Blob: b.id, Lines: ranges})
		}
	}
	var all []objects.AgentWork
	for _, c := range t.Conversations {
		if own := files[c.Owner]; own != nil {
			slices.SortFunc(own, func(a, b objects.FileLines) int { return cmp.Compare(a.Path, b.Path) })
			all = append(all, objects.AgentWork{AgentSession: c.ID, Persona: c.Persona, Model: c.Model, Files: own})
		}
	}
	slices.SortFunc(all, func(a, b objects.AgentWork) int {
		return cmp.Or(b.Len()-a.Len(), cmp.Compare(a.AgentSession, b.AgentSession))
	})
	return all, nil
}

// addedLines tells, by path and line number, which lines no parent of a commit has.
func addedLines(repo *git.Repo, commit objects.Commit) (map[string]map[int]bool, error) {
	parents := commit.Parents
	if len(parents) == 0 {
		parents = []objects.ID{""}
	}
	var added map[string]map[int]bool
	for _, parent := range parents {
		diff, err := repo.AddedInTree(git.Span{Base: parent, Tip: commit.Tree}, maxFileSize)
		if err != nil {
			return nil, err
		}
		still := map[string]map[int]bool{}
		for _, f := range diff {
			still[f.Path] = map[int]bool{}
			for _, line := range f.Lines {
				still[f.Path][line.Number] = added == nil || added[f.Path][line.Number]
			}
		}
		added = still
	}
	return added, nil
}

// maxRange keeps one range small enough for a record.
const maxRange = 5000

// rangesByOwner lists the added lines of a file for each agent.
func rangesByOwner(content []byte, owners []authorship.Owner, added map[int]bool) map[authorship.Owner][]objects.LineRange {
	lines := slices.Collect(bytes.Lines(content))
	ranges := map[authorship.Owner][]objects.LineRange{}
	for start := 0; start < len(owners); {
		end := start
		for end < min(len(owners), start+maxRange) && owners[end] == owners[start] && added[end+1] {
			end++
		}
		if owner := owners[start]; owner != authorship.Person && end > start {
			ranges[owner] = append(ranges[owner], objects.NewLineRange(start+1, lines[start:end]))
		}
		start = max(end, start+1)
	}
	return ranges
}

// carry adds the lines of an earlier capture to the sources. It reports false if
// Git no longer has all of the files.
func (t *tracker) carry(capture []objects.AgentWork, into sources) (whole bool) {
	whole = true
	for _, work := range capture {
		c := t.conversation(work.AgentSession)
		c.Persona = cmp.Or(c.Persona, work.Persona)
		c.Model = cmp.Or(c.Model, work.Model)
		var names []string
		for _, f := range work.Files {
			names = append(names, string(f.Blob))
		}
		for i, b := range readNamed(t.repo, names) {
			whole = whole && b.lines != nil
			source := authorship.Plain(b.lines)
			for _, r := range work.Files[i].Lines {
				for n := r.First; n <= min(r.Last, len(b.lines)); n++ {
					source.Owners[n-1] = c.Owner
				}
			}
			into[work.Files[i].Path] = append(into[work.Files[i].Path], source)
		}
	}
	return whole
}
