package repair

import (
	"cmp"
	"context"
	"errors"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// An Abandonment asks for a session that has no receipt to be given up.
type Abandonment struct {
	// Ref names the session, and Reason is stored with the mark.
	Ref, Reason string
	// Rollback saves the session's work and restores its starting state.
	Rollback bool
	// Force overrides the locks of a command that has outlived its git pncc.
	Force bool
}

// Abandon gives a session up, so that its request can be run anew.
func Abandon(
	ctx context.Context, host session.Host, remote *exchange.Remote, a Abandonment,
) (id objects.SessionID, err error) {
	if err := objects.CheckField("--reason", a.Reason); err != nil {
		return "", err
	}
	policy, _ := signers(host.Store.Repo, host.Notice)
	if a.Force {
		target, err := attempt.ResolveBy(ctx, host.Store, remote, policy, a.Ref)
		registry := host.Waiter.Registry
		if id := objects.SessionID(a.Ref); errors.Is(err, objects.NotFound) && isOrphan(registry, id) {
			return id, breakOrphan(registry, id, host.Notice) // It was killed before it was stored.
		}
		if err != nil {
			return "", err
		}
		if isOrphan(registry, target.Named.ID) {
			if err := breakOrphan(registry, target.Named.ID, host.Notice); err != nil {
				return "", err
			}
		}
	}
	err = withSession(ctx, host, remote, policy, a.Ref, func(sub subject) error {
		s := sub.target.Named
		id = s.ID
		wasAbandoned := s.Abandonment != nil && !s.IsOpen()
		switch {
		case s.Err != nil || s.Revocation != nil || s.Receipt != nil:
			return wrongState(s,
				"only a session without a receipt can be abandoned; git pncc revoke withdraws a receipt")
		case wasAbandoned && a.Rollback:
			return needNothingToUndo(host.Store.Repo, s, host.Notice)
		case wasAbandoned:
			return nil
		}
		if err := checkAuthor(host, s, policy); err != nil {
			return err
		}
		if a.Rollback && s.IsOpen() && ranInPlace(s) { // A temporary tree is left to Sweep.
			if err := undo(host, sub.lease, s); err != nil {
				return err
			}
		}
		if err := journal.Abandon(host.Store, host.Author, s, sub.target.Evidence.Key, a.Reason); err != nil {
			return err
		}
		if remote == nil {
			warnOfClaim(s, host.Notice)
		}
		return nil
	})
	if err != nil {
		return id, err
	}
	workspace.Sweep(host.Store, host.Notice)
	return id, pushMark(ctx, remote, id)
}

// checkAuthor wants a trusted mark only where it lets a command start again.
func checkAuthor(host session.Host, s *verify.Session, policy *verify.Policy) error {
	if err := host.Author.NeedHuman(); err != nil {
		return err
	}
	if s.Kind().Commits() {
		return host.Author.NeedTrust(policy)
	}
	return host.Author.WarnOfTrust(policy, "", host.Notice)
}

// isOrphan holds for a session whose git pncc has died while its command lives on.
func isOrphan(registry lease.Registry, id objects.SessionID) bool {
	return id.Valid() && !registry.Owned(id) && registry.Live(id)
}

func breakOrphan(registry lease.Registry, id objects.SessionID, sink notice.Sink) error {
	if site := registry.Site(id); site.Isolated {
		sink.Warnf("the command of session %s still runs in %s; "+
			"that tree is salvaged and removed by the first git pncc recover after it has ended",
			id, text.Shell(site.Top))
	} else {
		sink.Warnf("the command of session %s still runs, and may yet change the work tree", id)
	}
	return registry.Break(id)
}

func ranInPlace(s *verify.Session) bool {
	return s.Kind().Commits() && s.Journal.Has(objects.OrganActivated) && !s.Isolated()
}

// needNothingToUndo answers a rollback of a session that was given up before.
// Where it worked is forgotten, so only a repeat that has nothing to do succeeds.
func needNothingToUndo(repo *git.Repo, s *verify.Session, sink notice.Sink) error {
	if ranInPlace(s) && repo.Top != "" {
		status, err := repo.Status()
		if err != nil {
			return err
		}
		start := s.Request.StartHead
		if left := verify.CleanAt(status, start); left != nil {
			return objects.Refuse(objects.WrongState,
				"session %s was abandoned before, and can no longer be rolled back to %s", s.ID, start.Short()).
				With(left.Detail).
				Then("%s", cmp.Or(left.Next, "git log "+start.Short()+"..HEAD lists the commits since"))
		}
	}
	sink.Say("session %s was abandoned before; nothing is rolled back now", s.ID)
	return nil
}

// undo rolls back what a dead run did in the user's tree.
func undo(host session.Host, l *lease.Lease, dead *verify.Session) error {
	s, err := session.Resume(host, dead)
	if err != nil {
		return err
	}
	defer s.Release()
	ws := s.Workspace
	status, err := ws.Reenter(l, false)
	if err != nil {
		return err
	}
	ws.RestoreStashed()
	if !ws.Changed(status) {
		return nil
	}
	repo := host.Store.Repo
	start := ws.Start()
	if err := needNothingLater(repo, dead, status.Head); err != nil {
		return err
	}
	if start.Branch != "" && start.Branch != status.Branch {
		if err := needNothingLater(repo, dead, repo.Objects.Resolve(start.Branch)); err != nil {
			return err
		}
	}
	if _, status, err = ws.RollBack(status); err != nil {
		return err
	}
	if refusal := verify.CleanAt(status, start.Head); refusal != nil {
		refusal.Cause = "session " + string(s.ID) + " is rolled back as far as a commit can save it, but " +
			refusal.Cause
		return refusal.Then("git pncc abandon %s, without --rollback, leaves the rest where it is", s.ID)
	}
	return nil
}

// needNothingLater keeps a rollback from undoing other sessions' checkpoints.
func needNothingLater(repo *git.Repo, s *verify.Session, head objects.ID) error {
	commit, other, err := laterCheckpoint(repo, s, head)
	if other != "" {
		return objects.Refuse(objects.HeadMoved,
			"a rollback would also undo %s, the checkpoint of session %s", commit.Short(), other).
			Then("git pncc abandon %s, without --rollback", s.ID)
	}
	return err
}
