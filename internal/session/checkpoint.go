package session

import (
	"context"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// Checkpoint ends a success in exactly one commit, if it changed anything. It
// returns the commit that the session closes at. If committed is set, HEAD is
// already the session's checkpoint.
func (s *Session) Checkpoint(ctx context.Context, status git.Status, committed bool) (git.Commit, error) {
	w := s.Workspace
	status, err := w.KeepIgnored(status)
	if err != nil {
		return git.Commit{}, err
	}
	if start := s.Journal.Request.StartHead; status.IsAt(start) {
		s.unlanded = w.Land(ctx, s.Host.Waiter, start)
		return w.CleanAt(status, start)
	}
	if err := w.CheckCommittable(status); err != nil {
		return git.Commit{}, err
	}
	adopted := committed && status.Clean()
	if !adopted {
		if err := w.Commit(s.Journal.Request, committed); err != nil {
			return git.Commit{}, s.journalRefusal(err)
		}
	}
	end, patch, err := w.Seal(status.Branch)
	if err != nil {
		return end, err
	}
	if err := s.journalCheckpoint(end, patch, adopted); err != nil {
		return end, err
	}
	s.unlanded = w.Land(ctx, s.Host.Waiter, end.ID)
	return end, nil
}

// journalRefusal records that the checkpoint commit was refused, and returns the refusal.
func (s *Session) journalRefusal(refusal error) error {
	s.Journal.Add(objects.CheckpointRefused, objects.EventData{})
	if s.Journal.NeedRoom(0) == nil {
		if err := s.Journal.Save(); err != nil {
			return err
		}
	}
	return refusal
}
