package blame

import (
	"strconv"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// A tie is a commit and a session that it names.
type tie struct {
	commit  objects.ID
	session objects.SessionID
}

// samePatches finds the ties whose commit is the session's own, or ends the same
// change. For each it gives the number of commits that make up the change.
func (e *evidence) samePatches(inner []innerCommit) (map[tie]int, error) {
	ties := map[tie]bool{}
	for _, c := range e.commits {
		// A commit that names several sessions is a squash, and so the patch of none.
		if len(c.sessions) == 1 && !c.cut {
			ties[tie{c.ID, c.sessions[0]}] = true
		}
	}
	for _, c := range inner {
		ties[tie{c.checkpoint, c.session}] = true
	}
	same := map[tie]int{}
	rebased := map[tie]int{}
	squashed := map[tie]int{}
	for t := range ties {
		s := e.sessions[t.session]
		if s == nil {
			continue
		}
		switch patch := s.Receipt.Patch; {
		case s.Receipt.Repository.Head == t.commit && patch == nil:
			same[t] = 1
		case s.Receipt.Repository.Head == t.commit:
			same[t] = patch.Commits
		case patch != nil:
			rebased[t] = patch.Commits
			if patch.Commits > 1 {
				squashed[t] = 1
			}
		}
	}
	if err := e.matchPatches(rebased, same); err != nil {
		return nil, err
	}
	return same, e.matchPatches(squashed, same)
}

// matchPatches adds to same each candidate whose last so many commits are its session's change.
func (e *evidence) matchPatches(candidates, same map[tie]int) error {
	var spans []git.Span
	for t, commits := range candidates {
		if base, present := e.ancestor(t.commit, commits); present {
			spans = append(spans, git.Span{Base: base, Tip: t.commit})
		}
	}
	if len(spans) == 0 {
		return nil
	}
	ids, err := e.repo.PatchIDs(spans)
	for t, commits := range candidates {
		if ids[t.commit] == e.sessions[t.session].Receipt.Patch.ID {
			same[t] = commits
		}
	}
	return err
}

// ancestor returns the commit that is n first parents back, if the repository has it.
func (e *evidence) ancestor(commit objects.ID, n int) (id objects.ID, present bool) {
	if c := e.commits[commit]; c != nil && n == 1 && !c.cut {
		base := c.span().Base
		return base, base != ""
	}
	found, present := e.repo.Lookup(string(commit) + "~" + strconv.Itoa(n))
	return found.ID, present
}
