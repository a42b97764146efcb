package repair

import (
	"context"
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/explain"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Recovery is what Recover did, and what it could not do.
type Recovery struct {
	Bound   []objects.SessionID
	Refused []verify.Finding
}

// Recover enters in the ledger proven receipts that a crash kept out of it, and
// does nothing else. It takes the session that ref names, or with an empty ref
// every dead open session.
func Recover(ctx context.Context, host session.Host, remote *exchange.Remote, ref string) (Recovery, error) {
	all := ref == ""
	names := []string{ref}
	if all {
		var err error
		if names, err = deadSessions(host.Store); err != nil {
			return Recovery{}, err
		}
	}
	var recovery Recovery
	var bound []subject
	policy, _ := signers(host.Store.Repo, host.Notice)
	for _, name := range names {
		var id objects.SessionID
		if all {
			id = objects.SessionID(name)
		}
		err := withSession(ctx, host, remote, policy, name, func(sub subject) error {
			s := sub.target.Named
			id = s.ID
			if all && mendsItself(s) {
				return nil
			}
			done, err := recoverOne(host, sub)
			if done {
				recovery.Bound = append(recovery.Bound, id)
				bound = append(bound, sub)
			}
			return err
		})
		if err != nil {
			recovery.Refused = append(recovery.Refused, verify.Finding{Session: id, Refusal: objects.AsRefusal(err)})
		}
		if ctx.Err() != nil {
			break
		}
	}
	workspace.Sweep(host.Store, host.Notice)
	if all {
		DropLeftovers(host.Store, host.Notice)
	}
	for _, sub := range bound {
		reportClosed(ctx, remote, sub, host.Notice)
	}
	return recovery, nil
}

// deadSessions lists the open sessions that no process runs.
func deadSessions(store *refs.Store) ([]string, error) {
	tips, err := store.Tips()
	var dead []string
	for _, id := range slices.Sorted(maps.Keys(tips.Open)) {
		if !lease.In(store.Repo).Live(id) {
			dead = append(dead, string(id))
		}
	}
	return dead, err
}

// mendsItself reports whether the next request takes the session up unasked.
func mendsItself(s *verify.Session) bool {
	return s.Verdict() == verify.Queued || s.Kind().Repeatable() && s.Err == nil && s.Receipt == nil
}

func recoverOne(host session.Host, sub subject) (bound bool, err error) {
	if refusal := explain.Verdict(sub.target, host.Waiter.Remote); refusal != nil {
		return false, refusal
	}
	s := sub.target.Named
	if s.Verdict() != verify.Unbound {
		return false, nil
	}
	repo := host.Store.Repo
	status := func() (git.Status, error) {
		if err := repo.NeedWorktree(); err != nil {
			return git.Status{}, err
		}
		if err := sub.lease.LockTree(repo, lock.Shared); err != nil {
			return git.Status{}, err
		}
		return repo.Status()
	}
	err = session.Bind(host.Store, s, status, host.Notice)
	return err == nil, err
}
