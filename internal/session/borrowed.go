package session

import (
	"slices"
	"strconv"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// These bound the search for the commits whose lines a run may have taken.
const (
	maxLenders     = 100
	maxLenderAge   = 90 * 24 * 60 * 60 // in seconds
	maxLenderPaths = 200
)

// An overlap counts the letters and digits that a commit added to a file, and those that a run added too.
type overlap struct{ added, shared int }

// isLikelyTaken is for the commit of another branch, whose author may well have needed the same few lines.
func (o overlap) isLikelyTaken() bool { return o.shared >= text.TellingWeight && 2*o.shared >= o.added }

// isPerhapsTaken is for a stash, or a commit that the run has undone, whose lines were at hand.
func (o overlap) isPerhapsTaken() bool {
	return o.shared >= text.TellingWeight || o.shared > 0 && 2*o.shared >= o.added
}

// borrows reports whether the run's own commits add lines of a commit that is not in their history, as after
// "git reset --soft", "git stash pop", "git merge --squash" or "git cherry-pick -n". None of those leaves a
// trace in the commit. What cannot be read leaves a doubt, and must not cost the run its receipt.
func (c *runChange) borrows(who objects.Attribution) bool {
	if taken, err := c.takesUndoneOrStashed(); taken || err != nil {
		return true
	}
	if c.repo.Partial() {
		return false // It would have to fetch the files of other commits.
	}
	paths, err := c.changedFiles(git.Span{Base: c.start, Tip: c.end.ID})
	if err != nil || len(paths) == 0 {
		return err != nil
	}
	paths = paths[:min(len(paths), maxLenderPaths)]
	if taken, err := c.takesFromBranches(who, paths); taken || err != nil {
		return true
	}
	taken, err := c.takesBackDeleted(paths)
	return taken || err != nil
}

// changedFiles asks Git once for each span. In a run of one commit, that commit is the whole change.
func (c *runChange) changedFiles(span git.Span) (paths []string, err error) {
	if paths, isKnown := c.changed[span]; isKnown {
		return paths, nil
	}
	if paths, err = c.repo.ChangedFiles(span); err == nil {
		c.changed[span] = paths
	}
	return paths, err
}

// movesLines reports whether one of the run's own commits takes lines out of one file and adds them to another.
func (c *runChange) movesLines() bool {
	return slices.ContainsFunc(c.own, func(span git.Span) bool {
		if paths, err := c.changedFiles(span); err == nil && len(paths) < 2 {
			return false
		}
		moved, err := c.repo.MovedLines(span)
		return len(moved) > 0 || err != nil
	})
}

// takesBackDeleted is for a revert, and for a file that is restored from an older commit.
func (c *runChange) takesBackDeleted(paths []string) (bool, error) {
	revs := append([]string{string(c.start)}, git.Touching(paths)...)
	earlier, err := commitsOf(c.repo, revs, append(lenderBounds(), git.NotBefore(c.from-maxLenderAge))...)
	if err != nil {
		return false, err
	}
	undoings := lists.Map(earlier, func(commit git.Commit) git.Span { return commit.Span().Reversed() })
	return c.takes(undoings, overlap.isLikelyTaken, paths...)
}

func (c *runChange) takesUndoneOrStashed() (_ bool, err error) {
	var lenders []git.Commit
	if !c.isOneCommit() {
		if lenders, err = c.lenders([]string{string(c.start)}); err != nil {
			return false, err
		}
	}
	for _, stash := range c.stashes {
		// The second parent has what was staged, and the third the untracked files.
		for _, suffix := range []string{"", "^2", "^3"} {
			if commit, absent := c.repo.Resolve(string(stash) + suffix); absent == nil {
				lenders = append(lenders, commit)
			}
		}
	}
	return c.takes(lists.Map(lenders, git.Commit.Span), overlap.isPerhapsTaken)
}

func (c *runChange) takesFromBranches(who objects.Attribution, paths []string) (bool, error) {
	revs := append([]string{"FETCH_HEAD"}, git.Touching(paths)...)
	others, err := c.lenders(revs, git.NotBefore(c.from-maxLenderAge), "--branches", "--remotes")
	// Another attempt by the same agent is likely to have written the same.
	others = slices.DeleteFunc(others, func(other git.Commit) bool {
		return other.Message.HasPersona() && other.Message.Differs(who) == ""
	})
	if err != nil || len(others) == 0 {
		return false, err
	}
	if err := c.findParts(); err != nil {
		return false, err
	}
	others = slices.DeleteFunc(others, func(other git.Commit) bool { return c.parts[lineageOf(other)] == written })
	return c.takes(lists.Map(others, git.Commit.Span), overlap.isLikelyTaken, paths...)
}

// lenders lists the latest commits of revs that the run's history lacks.
func (c *runChange) lenders(revs []string, options ...string) ([]git.Commit, error) {
	return commitsOf(c.repo, append([]string{"^" + string(c.end.ID)}, revs...), append(lenderBounds(), options...)...)
}

func lenderBounds() []string {
	return []string{"--ignore-missing", "--min-parents=1", "--no-merges", "--max-count=" + strconv.Itoa(maxLenders)}
}

// takes reports whether the run has taken what one of the changes added to some file.
func (c *runChange) takes(changes []git.Span, isTaken func(overlap) bool, paths ...string) (bool, error) {
	if len(changes) == 0 {
		return false, nil
	}
	added, err := c.repo.AddedLines(slices.Concat(c.own, changes), paths...)
	if err != nil {
		return false, err
	}
	own := lineSet{}
	for _, span := range c.own {
		own.add(added[span.Tip])
	}
	isFileTaken := func(file git.AddedFile) bool { return isTaken(own.overlap(file)) }
	isLender := func(change git.Span) bool { return slices.ContainsFunc(added[change.Tip], isFileTaken) }
	return slices.ContainsFunc(changes, isLender), nil
}

// A lineSet holds lines of any files, without the white space around them.
type lineSet map[string]bool

func (s lineSet) add(files []git.AddedFile) {
	for _, file := range files {
		for _, line := range file.Lines {
			s[line.Trimmed()] = true
		}
	}
}

func (s lineSet) overlap(file git.AddedFile) (o overlap) {
	for _, line := range file.Lines {
		weight := text.Weight(line.Text)
		o.added += weight
		if s[line.Trimmed()] {
			o.shared += weight
		}
	}
	return o
}
