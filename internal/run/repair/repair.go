// Package repair has the commands that finish, give up or withdraw a session
// that the lifecycle left behind: recover, checkpoint, abandon, revoke and
// forget. It also has approve, which only writes a mark, and the front of prune.
// None of them starts a request's command.
package repair

import (
	"context"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A subject is the session that a command is about, while its key is locked.
type subject struct {
	target verify.Target
	lease  *lease.Lease
	// shareWith names the remote that the run was to share its checkpoint with, if any.
	shareWith string
}

// signers returns the policy that says whose records count. If HEAD's is broken
// it returns the last valid one, and why. That is safe for repairs: they start
// nothing, and what they write is judged again by whoever reads it.
func signers(repo *git.Repo, sink notice.Sink) (policy *verify.Policy, broken error) {
	if policy, broken = attempt.HeadPolicy(repo); broken == nil {
		return policy, nil
	}
	head, _ := repo.Head() // Only a HEAD that exists has a broken policy.
	sink.Warn("HEAD's policy cannot be read, so the last valid one says whose records count", broken)
	return attempt.LastValidPolicy(repo, head), broken
}

// withSession locks the key of the session that ref names, reads the session
// again, and calls do. The remote may be nil, here and throughout the package.
func withSession(
	ctx context.Context, host session.Host, remote *exchange.Remote, policy *verify.Policy, ref string,
	do func(subject) error,
) error {
	target, err := attempt.ResolveBy(ctx, host.Store, remote, policy, ref)
	if err != nil {
		return err
	}
	id := target.Named.ID
	if target.Named.Live {
		return host.Waiter.Refusal(&lease.Held{Session: id})
	}
	return host.Waiter.With(ctx, func(l *lease.Lease) error {
		if err := l.LockKey(id.Prefix()); err != nil {
			return err
		}
		target, err := session.Reader(host.Store, policy).Resolve(string(id))
		if err != nil {
			return err
		}
		return do(subject{target: target, lease: l, shareWith: host.Waiter.Registry.Site(id).Share})
	})
}

func wrongState(s *verify.Session, rule string) error {
	if s.Verdict() == verify.Invalid {
		return s.Refusal()
	}
	if s.IsDraft() {
		return objects.Refuse(objects.WrongState,
			"%s is a draft: it has closed, and only this repository has it", s.Label()).
			Then("git pncc forget %s, which deletes it", s.ID)
	}
	return objects.Refuse(objects.WrongState, "%s is %s, and %s", s.Label(), s.Verdict(), rule).
		Then("git pncc inspect %s", s.ID)
}

// reportClosed tells the remote of a session that was open until now. A failure is only a warning.
func reportClosed(ctx context.Context, remote *exchange.Remote, sub subject, sink notice.Sink) {
	s := sub.target.Named
	if remote == nil {
		warnOfClaim(s, sink)
		if sub.shareWith != "" {
			sink.Warnf("the checkpoint of session %s is not shared yet; repeat the request", s.ID)
		}
		return
	}
	arbiter := attempt.Arbiter{Remote: remote, Share: sub.shareWith == remote.Name, Notice: sink}
	arbiter.Report(ctx, s.ID)
}

// warnOfClaim is for a session that has ended without its remote being told. A
// rival that still sees its claim would take it for dead, and run the command again.
func warnOfClaim(s *verify.Session, sink notice.Sink) {
	if s.Claim != nil && !s.InLedger() {
		sink.Warnf("the remote still shows session %s as claimed, so other clones wait; repeat the request, "+
			"or git pncc push", s.ID)
	}
}

// pushMark pushes the shard of a marked session, if there is a remote.
func pushMark(ctx context.Context, remote *exchange.Remote, id objects.SessionID) error {
	if remote == nil {
		return nil
	}
	return remote.PushShards(ctx, id.Shard())
}
