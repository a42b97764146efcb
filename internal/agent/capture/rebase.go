package capture

import (
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// A rebase took a branch From one commit To another, by repeating its commits on Onto.
type rebase struct{ From, Onto, To objects.ID }

// followRebase notes what a move of HEAD from the commit at says about a rebase.
func (t *tracker) followRebase(at objects.ID, move git.Move) {
	switch {
	case strings.HasSuffix(move.Action, "(start)"):
		t.Git.Rebase = rebase{From: at, Onto: move.To}
	case strings.HasSuffix(move.Action, "(continue)"):
		t.noteCommit(move.To, "") // An agent may have resolved a conflict.
	case strings.HasSuffix(move.Action, "(finish)") && t.Git.Rebase.From != "":
		t.Git.Rebase.To = move.To
		t.Rebases = append(t.Rebases, t.Git.Rebase)
	}
}

// captureRebased gives new captures to the lines whose captures no message names
// after a rebase. A fixup drops its message, and a commit that was made with hooks
// off never named one.
func (t *tracker) captureRebased(r rebase) error {
	before, err := t.commitsIn(r.From, r.To)
	if err != nil {
		return err
	}
	after, err := t.commitsIn(r.To, r.From, r.Onto)
	if err != nil {
		return err
	}
	var named []objects.SessionID
	for _, commit := range after {
		named = append(named, commit.Message.Sessions()...)
	}
	captures, err := capturesOf(t.store, before...)
	if err != nil {
		return err
	}
	orphaned := sources{}
	for _, s := range captures {
		if !slices.Contains(named, s.ID) {
			t.carry(s.Journal.AgentWork(), orphaned)
		}
	}
	for _, commit := range after {
		found, err := t.creditBy(commit.Commit, nil, legacy{sources: orphaned, partial: true}, gaps{})
		if err == nil {
			err = t.enterUnnamed(commit, found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// commitsIn reads the last commits that tip reaches and the bases do not.
func (t *tracker) commitsIn(tip objects.ID, bases ...objects.ID) ([]git.Commit, error) {
	revs := git.Revisions([]objects.ID{tip}, bases...)
	ids, err := t.repo.RevList(revs, "--ignore-missing", "--no-merges", "--max-count=200")
	if err != nil {
		return nil, err
	}
	return t.repo.Commits(ids)
}
