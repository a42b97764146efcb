// Package blame says who wrote each line: a person, or the persona of a proven
// run or capture. Git finds the commit that added a line, and this package finds
// what the ledger says about that line of that commit.
//
// It writes nothing. It reads only the ledger entries that the commits lead to,
// so its cost does not grow with the ledger.
package blame

import (
	"cmp"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Basis says how firm an Origin is.
type Basis string

const (
	// Exact means that the evidence is about this very line.
	Exact Basis = "exact"
	// Named means that the commit names a session, and nothing shows whether
	// this line is that session's.
	Named Basis = "named"
)

// An Origin says who wrote a line. It has no persona if a person did, or if the
// evidence does not point to one persona.
type Origin struct {
	Persona, Human objects.Identity
	Model          string
	Session        objects.SessionID
	Basis          Basis
}

// A Line is one line of the blamed file.
type Line struct {
	Number int
	Text   []byte
	// Commit is empty for a line that is not committed.
	Commit objects.ID
	Origin
}

// A Request names the lines to blame.
type Request struct {
	// Path starts at the top of the tree.
	Path string
	Tip  git.Commit
	// Worktree asks for the file as it is in the work tree, whose HEAD is Tip.
	Worktree bool
	// Ranges are values for the -L of git blame. With none, all lines are blamed.
	Ranges []string
}

// A Result is the blamed lines, and what may be missing from their origins.
type Result struct {
	Lines []Line
	// Unproven lists the sessions that the commits name, and that have no
	// proven receipt here.
	Unproven []objects.SessionID
	// Damage is set if a part of the ledger that was needed cannot be read.
	Damage error
	// Cut is set if some lines are older than a shallow clone's history.
	Cut bool
}

// File blames the lines of one file.
func File(reader verify.Reader, request Request) (Result, error) {
	repo := reader.Store.Repo
	var tips refs.Tips
	var blamed []git.BlamedLine
	var group errgroup.Group
	group.Go(func() (err error) {
		tips, err = reader.Store.Tips()
		return err
	})
	group.Go(func() (err error) {
		blamed, err = blameLines(repo, request)
		return err
	})
	if err := group.Wait(); err != nil {
		return Result{}, err
	}

	bySource := map[*git.BlameSource][]git.AddedLine{}
	for _, line := range blamed {
		if line.Source.Commit != "" {
			bySource[line.Source] = append(bySource[line.Source], git.AddedLine{Number: line.SourceNumber, Text: line.Text})
		}
	}
	var ids []objects.ID
	for source := range bySource {
		ids = append(ids, source.Commit)
	}
	commits, err := repo.Commits(slices.Compact(slices.Sorted(slices.Values(ids))))
	if err != nil {
		return Result{}, err
	}
	found, err := gather(reader, tips.Ledger, commits, []string{string(request.Tip.ID)})
	if err != nil {
		return Result{}, err
	}
	if err := found.readOriginals(); err != nil {
		return Result{}, err
	}
	origins, err := originsOf(found, bySource)
	if err != nil {
		return Result{}, err
	}

	result := Result{Unproven: slices.Sorted(maps.Keys(found.unproven)), Damage: found.damage}
	for _, line := range blamed {
		origin := person
		if known := origins[place{line.Source, line.SourceNumber}]; known != nil {
			origin = *known
		}
		if commit := line.Source.Commit; commit != "" {
			origin.Human = cmp.Or(origin.Human, line.Source.Author)
			result.Cut = result.Cut || found.commits[commit].cut
		}
		result.Lines = append(result.Lines, Line{line.Number, line.Text, line.Source.Commit, origin})
	}
	return result, nil
}

// blameLines runs git blame, and says what was wrong with the request if it fails.
func blameLines(repo *git.Repo, request Request) ([]git.BlamedLine, error) {
	commit := request.Tip.ID
	if request.Worktree {
		commit = ""
	}
	lines, failure := repo.Blame(commit, request.Path, request.Ranges)
	if failure == nil {
		return lines, nil
	}
	entry, err := repo.Entry(request.Tip.Tree, request.Path)
	switch {
	case err != nil:
		return nil, err
	case entry.ID == "" || entry.IsDir():
		return nil, objects.Refuse(objects.NotFound, "commit %s has no file %q", request.Tip.ID.Short(), request.Path).
			Then("check the spelling, or name a commit that has it with --rev")
	case len(request.Ranges) > 0:
		return nil, objects.Refuse(objects.BadUsage, "Git cannot find these lines in %q", request.Path).
			With(objects.AsRefusal(failure).Detail).Then("give the first and the last line, as in -L 10,20")
	case request.Worktree:
		return nil, objects.AsRefusal(failure).Then("to blame the committed file, add --rev HEAD")
	}
	return nil, failure
}

// A place is a line of the commit that added it.
type place struct {
	source *git.BlameSource
	number int
}

// originsOf finds the origins of the lines that each source has left in the file.
func originsOf(found *evidence, bySource map[*git.BlameSource][]git.AddedLine) (map[place]*Origin, error) {
	// Moved lines are told apart among all that their commit added, including
	// those that later commits have removed.
	spans := map[git.Span]bool{}
	paths := map[string]bool{}
	for source := range bySource {
		if c := found.commits[source.Commit]; len(c.moved) > 0 {
			spans[c.span()] = true
			paths[source.Path] = true
			paths[cmp.Or(source.OldPath, source.Path)] = true
		}
	}
	added, err := found.repo.AddedLines(slices.Collect(maps.Keys(spans)), slices.Collect(maps.Keys(paths))...)
	if err != nil {
		return nil, err
	}
	origins := map[place]*Origin{}
	for source, lines := range bySource {
		file := git.AddedFile{Path: source.Path, Lines: lines}
		for _, whole := range added[source.Commit] {
			if whole.Path == source.Path {
				file = whole
			}
		}
		ofFile, err := found.commits[source.Commit].origins(found.repo, file)
		if err != nil {
			return nil, err
		}
		for i, line := range file.Lines {
			origins[place{source, line.Number}] = ofFile[i]
		}
	}
	return origins, nil
}
