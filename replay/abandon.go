package replay

import (
	"context"
	"os"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/internal/text"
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
		switch {
		case s.Err != nil || s.Revocation != nil || s.Receipt != nil:
			return wrongState(s, "only a session without a receipt can be abandoned; git pncc revoke withdraws a bound one")
		case s.Abandonment != nil && !s.IsOpen() && a.Rollback:
			return e.checkNothingToUndo(s)
		case s.Abandonment != nil && !s.IsOpen():
			return nil
		}
		if _, err := e.human(); err != nil {
			return err
		}
		if err := e.checkSigner(policy, s.Kind() == objects.Run); err != nil {
			return err
		}
		if a.Rollback && s.IsOpen() {
			if err := e.undo(l, s); err != nil {
				return err
			}
		}
		if err := e.giveUp(s, target.Evidence.Key, a.Reason); err != nil {
			return err
		}
		e.warnOfClaim(s)
		return nil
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
	if at.Isolated {
		e.notice("warning: the command of session %s still runs in %s; that tree is salvaged and removed, and what it writes from now on is lost", id, text.Shell(at.Top))
	} else {
		e.notice("warning: the command of session %s still runs, and may yet change the work tree", id)
	}
	seat, err := e.sit(id)
	if err != nil {
		return err
	}
	defer seat.leave(true)
	return seat.write(at)
}

func ranInPlace(s *verify.Session) bool {
	return s.Kind() == objects.Run && s.Journal.Has(objects.OrganActivated) && !s.Isolated()
}

// checkNothingToUndo answers a rollback of a session that was given up before.
// Where it worked is forgotten, so only a repeat that has nothing to do succeeds.
func (e *Engine) checkNothingToUndo(s *verify.Session) error {
	if ranInPlace(s) && e.repo().Top != "" {
		status, err := e.repo().Status()
		if err != nil {
			return err
		}
		if verify.CleanAt(status, s.Request.StartHead) != nil {
			return objects.Refuse(objects.WrongState, "session %s was abandoned before, and can no longer be rolled back", s.ID).
				Then("it began at %s; put aside what is left of it with git stash -u", s.Request.StartHead.Short())
		}
	}
	e.notice("session %s was abandoned before; nothing is rolled back now", s.ID)
	return nil
}

// undo rolls back the work of a dead run. A temporary tree is left to sweep.
func (e *Engine) undo(l *lease, dead *verify.Session) error {
	if !ranInPlace(dead) {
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
	if _, err := e.rollBack(s.id, s.tree, status, git.Place{Head: s.request.StartHead, Branch: s.site.Branch}); err != nil {
		return err
	}
	if status, err = s.tree.Status(); err != nil {
		return err
	}
	if refusal := verify.CleanAt(status, s.request.StartHead); refusal != nil {
		refusal.Cause = "session " + string(s.id) + " is rolled back as far as a commit can save it, but " + refusal.Cause
		return refusal.Then("move away or undo what is left and repeat this, or git pncc abandon %s, without --rollback", s.id)
	}
	return nil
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
	if s.IsOpen() {
		add.Sessions = []*refs.Session{s.Stored}
	}
	return e.Store.Enter(add)
}
