package replay

import (
	"context"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// resolve finds what ref names, by HEAD's policy, after fetching the shard that
// it points to or, if it points to none, the ledger.
func (e *Engine) resolve(ctx context.Context, ref string) (verify.Target, *verify.Policy, error) {
	policy, err := e.HeadPolicy()
	if err != nil {
		return verify.Target{}, nil, err
	}
	target, err := e.Reader(policy).Resolve(ref)
	if e.Remote == nil {
		return target, policy, err
	}
	if err == nil {
		err = e.Remote.FetchShards(ctx, target.Named.ID.Shard())
	} else {
		err = e.Remote.FetchAll(ctx)
	}
	if err == nil {
		target, err = e.Reader(policy).Resolve(ref)
	}
	return target, policy, err
}

// withSession calls do under the key's lock, with what ref names by then.
func (e *Engine) withSession(ctx context.Context, ref string, do func(*lease, verify.Target, *verify.Policy) error) error {
	target, policy, err := e.resolve(ctx, ref)
	if err != nil {
		return err
	}
	id := target.Named.ID
	if target.Named.Live {
		return e.holderOf(&held{session: target.Named}).refusal()
	}
	return e.withLease(ctx, func(l *lease) error {
		if err := l.lockKey(id.Prefix()); err != nil {
			return err
		}
		target, err := e.Reader(policy).Resolve(string(id))
		if err != nil {
			return err
		}
		return do(l, target, policy)
	})
}

func wrongState(s *verify.Session, rule string) error {
	if s.Verdict() == verify.Invalid {
		return s.Refusal()
	}
	return objects.Refuse(objects.WrongState, "session %s is %s, and %s", s.ID, s.Verdict(), rule).Then("git pncc inspect %s", s.ID)
}

// tellRemote pushes a session's shard, if there is a remote, and only warns.
func (e *Engine) tellRemote(ctx context.Context, s *verify.Session) {
	if e.warnOfClaim(s); e.Remote != nil {
		(&arbiter{engine: e}).report(ctx, s.ID)
	}
}

// warnOfClaim is for a session that was open until now. A rival that still sees
// its claim would take it for dead, and run the command again.
func (e *Engine) warnOfClaim(s *verify.Session) {
	if e.Remote == nil && s.Claim != nil && !s.InLedger() {
		e.notice("warning: the remote still shows session %s as claimed, so other clones wait; repeat the request, or git pncc push", s.ID)
	}
}

// pushMark pushes the shard of a marked session, if there is a remote.
func (e *Engine) pushMark(ctx context.Context, id objects.SessionID) error {
	if e.Remote == nil {
		return nil
	}
	return e.Remote.PushShards(ctx, id.Shard())
}
