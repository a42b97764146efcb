package blame

import (
	"cmp"
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A tracer finds the origins of lines that Git has blamed, in the history of one tip.
type tracer struct {
	reader verify.Reader
	tips   refs.Tips
	tip    objects.ID
	Gaps
}

// A place is a line of the commit that added it.
type place struct {
	source *git.BlameSource
	number int
}

// trace returns one line for each of the blamed ones.
func (t *tracer) trace(blamed []git.BlamedLine) ([]Line, error) {
	bySource := map[*git.BlameSource][]git.AddedLine{}
	for _, line := range blamed {
		if line.Source.Commit != "" {
			added := git.AddedLine{Number: line.SourceNumber, Text: line.Text}
			bySource[line.Source] = append(bySource[line.Source], added)
		}
	}
	commits, err := t.gather(bySource)
	if err != nil {
		return nil, err
	}
	files, err := t.readChanges(commits, bySource)
	if err != nil {
		return nil, err
	}
	origins := map[place]*Origin{}
	for source, file := range files {
		ofFile, err := commits[source.Commit].origins(t.reader.Store.Repo, file)
		if err != nil {
			return nil, err
		}
		for i, line := range file.Lines {
			origins[place{source, line.Number}] = ofFile[i]
		}
	}
	lines := make([]Line, len(blamed))
	for i, line := range blamed {
		lines[i] = Line{line.Number, line.Text, line.Source.Commit, unrecorded}
		if c := commits[line.Source.Commit]; c != nil {
			// Git's blame and its diff may each take another closing brace for the new one.
			lines[i].Origin = *cmp.Or(origins[place{line.Source, line.SourceNumber}], c.inDoubt)
			lines[i].Human = cmp.Or(lines[i].Human, line.Source.Author)
			t.Cut = t.Cut || c.Cut
		}
	}
	return lines, t.followOlderText(blamed, lines, commits, files)
}

// gather learns what the records say about the commits of some sources.
func (t *tracer) gather(sources map[*git.BlameSource][]git.AddedLine) (map[objects.ID]*authorship, error) {
	repo := t.reader.Store.Repo
	ids := map[objects.ID]bool{}
	for source := range sources {
		ids[source.Commit] = true
	}
	commits, err := repo.Commits(slices.Sorted(maps.Keys(ids)))
	if err != nil {
		return nil, err
	}
	found, err := t.reader.Makers(t.tips, commits, verify.Inquiry{Later: []string{string(t.tip)}})
	if err != nil {
		return nil, err
	}
	t.Unproven = slices.Compact(slices.Sorted(slices.Values(append(t.Unproven, found.Unproven()...))))
	t.Damage = cmp.Or(t.Damage, found.Damage)
	known := map[objects.ID]*authorship{}
	for id, making := range found.Of {
		known[id] = newAuthorship(making)
	}
	return known, readOriginals(repo, known)
}

// readChanges returns each source's change to its file. Where the lines that are left of it
// are all that matters, it asks Git for no more.
func (t *tracer) readChanges(
	commits map[objects.ID]*authorship, bySource map[*git.BlameSource][]git.AddedLine,
) (map[*git.BlameSource]git.AddedFile, error) {
	spans := map[git.Span]bool{}
	paths := map[string]bool{}
	for source := range bySource {
		c := commits[source.Commit]
		mayMoveText := source.OldPath != "" && !c.isWhollyCaptured
		if (mayMoveText || len(c.moved) > 0 || c.Note != nil) && !c.Cut {
			spans[c.Span()] = true
			paths[source.Path] = true
			paths[cmp.Or(source.OldPath, source.Path)] = true
		}
	}
	added, err := t.reader.Store.Repo.AddedLines(slices.Collect(maps.Keys(spans)), slices.Collect(maps.Keys(paths))...)
	files := map[*git.BlameSource]git.AddedFile{}
	for source, lines := range bySource {
		files[source] = git.AddedFile{Path: source.Path, Lines: lines}
		for _, whole := range added[source.Commit] {
			if whole.Path == source.Path {
				files[source] = whole
			}
		}
	}
	return files, err
}
