package capture

import (
	"bytes"
	"slices"
	"time"

	"example.com/git-pncc/internal/agent/blame"
	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// These bound the search for commits whose lines have been brought back.
const (
	maxEarlierCommits = "--max-count=100"
	maxEarlierAge     = 90 * 24 * time.Hour
	maxEarlierPaths   = 200
)

// A freeLine is a line with words that a commit adds, and that no tool was seen to write.
type freeLine struct {
	file  *ownedFile
	index int
	words []authorship.Word
}

func (l freeLine) digest() authorship.Line { return l.file.lines[l.index] }

// doubtFreeLines makes unclear the lines that seem the person's, and whose text may be an agent's:
// it was moved from another file, brought back from a commit, or changed by a formatter.
func (t *tracker) doubtFreeLines(commit objects.Commit, files []*ownedFile, diff []git.AddedFile) error {
	var free []freeLine
	for _, f := range files {
		free = append(free, t.freeLines(f)...)
	}
	if len(free) > 0 {
		base := git.Commit{Commit: commit}.Span().Base
		earlier, err := t.earlierLines(free)
		if err != nil {
			return err
		}
		reader := verify.Reader{Store: t.store}
		excerpts, err := blame.OfAgents(reader, base, append(removedLines(base, diff, free), earlier...))
		if err != nil {
			return err
		}
		agents := t.strayText()
		for _, e := range excerpts {
			agents.Add(wordsOf(e.Lines))
		}
		for _, line := range free {
			if agents.Explains(line.words) {
				line.file.owners[line.index] = authorship.Unclear
			}
		}
	}
	for _, f := range files {
		f.doubtWordless()
	}
	return nil
}

func wordsOf(lines []git.AddedLine) [][]authorship.Word {
	return lists.Map(lines, func(line git.AddedLine) []authorship.Word { return authorship.Words(line.Text) })
}

// freeLines lists those of a file. It doubts at once the ones that a filter may have made of an agent's.
func (t *tracker) freeLines(f *ownedFile) (free []freeLine) {
	var seen map[authorship.Line]bool
	if now := t.Files[f.path]; now != nil && !authorship.Plain(f.lines).Keeps(now.Text) {
		seen = authorship.SetOf(now.Text.Lines)
	}
	for i, line := range slices.Collect(bytes.Lines(f.content))[:len(f.lines)] {
		switch {
		case !f.isFree(i) || !f.lines[i].Wordy():
		case seen != nil && !seen[f.lines[i]]:
			f.owners[i] = authorship.Unclear
		default:
			free = append(free, freeLine{f, i, authorship.Words(line)})
		}
	}
	return free
}

// isFree reports whether the commit adds new text at a line, and the person owns it.
func (f *ownedFile) isFree(i int) bool {
	return 0 <= i && i < len(f.owners) && f.owners[i] == authorship.Person && f.added[i+1] && !f.older[i+1]
}

// doubtWordless doubts the braces and empty lines that stand beside no line of the person's.
func (f *ownedFile) doubtWordless() {
	for start := 0; start < len(f.owners); {
		end := start
		for f.isFree(end) {
			end++
		}
		if !slices.ContainsFunc(f.lines[start:end], authorship.Line.Wordy) {
			for i := start; i < end; i++ {
				f.owners[i] = authorship.Unclear
			}
		}
		start = end + 1
	}
}

// removedLines returns the lines that a commit removes, and that free ones may have been made of.
func removedLines(base objects.ID, diff []git.AddedFile, free []freeLine) (excerpts []blame.Excerpt) {
	removed, alike := authorship.Phrases{}, authorship.Phrases{}
	for _, f := range diff {
		e := blame.Excerpt{Commit: base, Path: f.OldPath}
		for _, hunk := range f.Hunks {
			e.Lines = append(e.Lines, hunk.Removed...)
		}
		removed.Add(wordsOf(e.Lines))
		excerpts = append(excerpts, e)
	}
	for _, line := range free {
		if removed.Explains(line.words) {
			alike.Add([][]authorship.Word{line.words})
		}
	}
	matters := func(l git.AddedLine) bool { return alike.Touches(authorship.Words(l.Text)) }
	for i, e := range excerpts {
		excerpts[i].Lines = lists.Filter(e.Lines, matters)
	}
	return excerpts
}

// earlierLines finds the free lines among those that recent commits have added to the same files, on any branch.
func (t *tracker) earlierLines(free []freeLine) (excerpts []blame.Excerpt, _ error) {
	if t.repo.Partial() {
		return nil, nil // It would have to fetch the files of other branches.
	}
	paths := lists.Set(lists.Map(free, func(l freeLine) string { return l.file.path }))
	paths = paths[:min(len(paths), maxEarlierPaths)]
	since := git.NotBefore(time.Now().Add(-maxEarlierAge).Unix())
	ids, err := t.repo.RevList(append([]string{"FETCH_HEAD"}, git.Touching(paths)...),
		"--ignore-missing", "--no-merges", maxEarlierCommits, since, "--branches", "--remotes", "--reflog")
	if err != nil {
		return nil, err
	}
	commits, err := t.repo.Commits(ids)
	if err != nil {
		return nil, err
	}
	added, err := t.repo.AddedLines(lists.Map(commits, git.Commit.Span), paths...)
	wanted := returned(free)
	for _, id := range ids {
		for _, f := range added[id] {
			lines := lists.Filter(f.Lines,
				func(l git.AddedLine) bool { return wanted[f.Path][authorship.Digest(l.Text)] })
			excerpts = append(excerpts, blame.Excerpt{Commit: id, Path: f.Path, Lines: lines})
		}
	}
	return excerpts, err
}

// returned picks, by path, the free lines that are no copies of other lines of their file.
func returned(free []freeLine) map[string]map[authorship.Line]bool {
	byFile := map[*ownedFile][]authorship.Line{}
	for _, line := range free {
		byFile[line.file] = append(byFile[line.file], line.digest())
	}
	byPath := map[string]map[authorship.Line]bool{}
	for f, lines := range byFile {
		byPath[f.path] = authorship.SetOf(lines)
		for i, line := range f.lines {
			if !f.isFree(i) {
				delete(byPath[f.path], line)
			}
		}
	}
	return byPath
}
