package replay

import (
	"context"
	"os"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// An Abandon asks for a session that has no receipt to be given up.
type Abandon struct {
	Ref, Reason string
	// Rollback saves the session's work and restores its starting state.
	Rollback bool
	// Force overrides the locks that an orphaned command still holds.
	Force bool
}

// Abandon gives a session up, so that its request can be run anew.
func (e *Engine) Abandon(ctx context.Context, a Abandon) (id objects.SessionID, err error) {
	if err := objects.CheckField("--reason", a.Reason); err != nil {
		return "", err
	}
	if a.Force {
		if err := e.breakOrphan(ctx, a.Ref); err != nil {
			return "", err
		}
	}
	err = e.withSession(ctx, a.Ref, func(l *lease, target verify.Target, policy *verify.Policy) error {
		s := target.Named
		id = s.ID
		open := s.Stored != nil && !s.InLedger()
		switch {
		case s.Err != nil || s.Revocation != nil || s.Receipt != nil:
			return wrongState(s, "only a session without a receipt can be abandoned; git pncc revoke withdraws a bound one")
		case s.Abandonment != nil && !open:
			return nil
		}
		if _, err := e.human(); err != nil {
			return err
		}
		if err := e.checkSigner(policy, s.Kind() == objects.Run); err != nil {
			return err
		}
		if a.Rollback && open {
			if err := e.undo(l, s); err != nil {
				return err
			}
		}
		return e.giveUp(s, target.Evidence.Key, a.Reason)
	})
	if err != nil {
		return id, err
	}
	e.sweep()
	return id, e.pushMark(ctx, id)
}

// breakOrphan unlinks the lock files of a session whose git pncc has died, so
// that whatever still holds them holds nothing that anyone else can open.
func (e *Engine) breakOrphan(ctx context.Context, ref string) error {
	target, _, err := e.resolve(ctx, ref)
	if err != nil {
		return err
	}
	id := target.Named.ID
	if !target.Named.Live || lock.Held(e.ownerPath(id)) {
		return nil
	}
	at := e.readSite(id)
	paths := []string{e.keyLockPath(id.Prefix()), e.sitePath(id)}
	locked := at.GitDir != "" && exists(treeLockPath(at.GitDir))
	if locked {
		paths = append(paths, treeLockPath(at.GitDir))
	}
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	if locked { // a linked tree is known again by its lock file
		fresh, err := lock.Open(treeLockPath(at.GitDir))
		if err != nil {
			return err
		}
		fresh.Release()
	}
	seat, err := e.sit(id)
	if err != nil {
		return err
	}
	defer seat.leave(true)
	return seat.write(at)
}

// undo rolls back the work of a dead run. A temporary tree is left to sweep.
func (e *Engine) undo(l *lease, dead *verify.Session) error {
	if dead.Kind() != objects.Run || !dead.Journal.Has(objects.OrganActivated) || dead.Isolated() {
		return nil
	}
	s, err := e.resume(dead)
	if err != nil {
		return err
	}
	defer s.release()
	known := s.site.GitDir != ""
	if err := s.reenter(l); err != nil {
		return err
	}
	status, err := s.tree.Status()
	if err != nil {
		return err
	}
	if !known {
		s.site.Branch = status.Branch
	}
	if !s.changed(status) {
		return nil
	}
	if err := s.checkNothingLater(status.Head); err != nil {
		return err
	}
	if s.site.Branch != "" && s.site.Branch != status.Branch {
		if err := s.checkNothingLater(e.repo().Objects.Resolve(s.site.Branch)); err != nil {
			return err
		}
	}
	_, err = e.rollBack(s.id, s.tree, status, git.Place{Head: s.request.StartHead, Branch: s.site.Branch})
	return err
}

// checkNothingLater keeps a rollback from undoing other sessions' checkpoints.
func (s *session) checkNothingLater(head objects.ID) error {
	commit, other, err := s.laterCheckpoint(head)
	if other != "" {
		return objects.Refuse(objects.HeadMoved, "a rollback would also undo %s, the checkpoint of session %s", commit.Short(), other).
			Then("git pncc abandon %s, without --rollback", s.id)
	}
	return err
}

// giveUp enters a session, or just its claim, as abandoned.
func (e *Engine) giveUp(s *verify.Session, key objects.Key, reason string) error {
	mark, err := e.mark(objects.Mark{Type: objects.Abandoned, Key: key, Session: s.ID, Reason: reason})
	if err != nil {
		return err
	}
	add := refs.Addition{Key: key, Marks: []*refs.Mark{mark}, Subject: objects.Message("Abandon " + s.ID)}
	if s.Stored == nil || s.InLedger() {
		return e.Store.Enter(add)
	}
	add.Sessions = []*refs.Session{s.Stored}
	if err := e.Store.Enter(add); err != nil {
		return err
	}
	_ = e.Store.Drop(s.Stored) // an open ref beside its ledger entry is harmless
	return nil
}
