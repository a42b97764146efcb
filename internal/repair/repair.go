// Package repair has the commands that finish, give up or withdraw a session
// that the lifecycle left behind: recover, checkpoint, abandon, revoke and
// forget. It also has approve, which only writes a mark. None of them starts a request's command.
package repair

import (
	"context"

	"example.com/git-pncc/internal/attempt"
	"example.com/git-pncc/internal/exchange"
	"example.com/git-pncc/internal/lease"
	"example.com/git-pncc/internal/notice"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A subject is the session that a command is about, while its key is locked.
type subject struct {
	target verify.Target
	policy *verify.Policy
	lease  *lease.Lease
}

// withSession locks the key of the session that ref names, reads the session
// again, and calls do. The remote may be nil, here and throughout the package.
func withSession(ctx context.Context, host session.Host, remote *exchange.Remote, ref string, do func(subject) error) error {
	target, policy, err := attempt.Resolve(ctx, host.Store, remote, ref)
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
		return do(subject{target: target, policy: policy, lease: l})
	})
}

func wrongState(s *verify.Session, rule string) error {
	if s.Verdict() == verify.Invalid {
		return s.Refusal()
	}
	return objects.Refuse(objects.WrongState, "session %s is %s, and %s", s.ID, s.Verdict(), rule).Then("git pncc inspect %s", s.ID)
}

// reportClosed tells the remote of a session that was open until now. A failure is only a warning.
func reportClosed(ctx context.Context, remote *exchange.Remote, s *verify.Session, sink notice.Sink) {
	if remote == nil {
		warnOfClaim(s, sink)
		return
	}
	arbiter := attempt.Arbiter{Remote: remote, Notice: sink}
	arbiter.Report(ctx, s.ID)
}

// warnOfClaim is for a session that has ended without its remote being told. A
// rival that still sees its claim would take it for dead, and run the command again.
func warnOfClaim(s *verify.Session, sink notice.Sink) {
	if s.Claim != nil && !s.InLedger() {
		sink.Say("warning: the remote still shows session %s as claimed, so other clones wait; repeat the request, or git pncc push", s.ID)
	}
}

// pushMark pushes the shard of a marked session, if there is a remote.
func pushMark(ctx context.Context, remote *exchange.Remote, id objects.SessionID) error {
	if remote == nil {
		return nil
	}
	return remote.PushShards(ctx, id.Shard())
}
