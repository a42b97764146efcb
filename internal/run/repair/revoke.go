package repair

import (
	"context"
	"slices"

	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/sys/clock"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Revoke withdraws a session that has a receipt or is invalid. It stays in the ledger.
func Revoke(
	ctx context.Context, host session.Host, remote *exchange.Remote, ref, reason string,
) (*verify.Session, error) {
	if err := objects.CheckField("--reason", reason); err != nil {
		return nil, err
	}
	policy, _ := signers(host.Store.Repo, host.Notice)
	target, err := attempt.ResolveBy(ctx, host.Store, remote, policy, ref)
	if err != nil {
		return nil, err
	}
	s := target.Named
	key := target.Evidence.Key
	switch verdict := s.Verdict(); {
	case s.Revocation != nil:
		return s, finishRevoking(ctx, host, remote, s)
	case target.Request && verdict != verify.Invalid && len(receipted(target.Current)) > 1:
		return nil, objects.Refuse(objects.RefAmbiguous, "%q has several current receipts", ref).
			With(text.List(receipted(target.Current))).Then("revoke each that is wrong by one of these ids")
	case !isRevocable(s):
		return s, wrongState(s, "only a receipt, an approval or an invalid record can be revoked; "+
			"git pncc abandon gives up the others")
	case key == "":
		return s, objects.Refuse(objects.NotFound,
			"%s is too damaged to tell which request it belongs to", s.Label()).
			Then("name it by its request's id, or by the key that a retry of the request prints")
	}
	if err := host.Author.NeedTrust(policy); err != nil {
		return s, err
	}
	revocation := objects.Mark{Type: objects.Revoked, Key: key, Session: s.ID, Reason: reason}
	mark, err := host.Author.Mark(host.Store, revocation)
	if err != nil {
		return s, err
	}
	if err := needRevoker(policy, s, mark); err != nil {
		return s, err
	}
	addition := refs.Addition{Key: key, Marks: []*refs.Mark{mark}, Subject: objects.Message("Revoke " + s.ID)}
	if err := host.Store.Enter(addition); err != nil {
		return s, err
	}
	return s, finishRevoking(ctx, host, remote, s)
}

// isRevocable leaves out even a damaged draft, since the ledger must not learn of one.
func isRevocable(s *verify.Session) bool {
	revocable := []verify.Verdict{
		verify.Bound, verify.Unbound, verify.Approved, verify.Invalid, verify.Pruned, verify.Restarted,
	}
	return !s.IsDraft() && slices.Contains(revocable, s.Verdict())
}

// needRevoker refuses a revocation that only an admin, or one of a check's own
// signers, could make.
func needRevoker(policy *verify.Policy, s *verify.Session, mark *refs.Mark) error {
	if s.Approval != nil {
		return needApprover(policy, *s.Approval.Approval, mark)
	}
	if s.Request == nil {
		return nil
	}
	return needCounting(policy, mark, func() error {
		return policy.AcceptsForCheck(s.Request.Semantics.Name, mark.Record.Data, mark.Signature.Data, clock.Now())
	})
}

// receipted lists the sessions whose receipts stand.
func receipted(sessions []*verify.Session) []string {
	var ids []string
	for _, s := range sessions {
		if s.Receipt != nil && s.Revocation == nil {
			ids = append(ids, string(s.ID))
		}
	}
	return ids
}

// finishRevoking shares the mark, and removes an open ref that leads nowhere:
// it keeps nothing, and would make the user's own git gc and git fetch fail.
func finishRevoking(ctx context.Context, host session.Host, remote *exchange.Remote, s *verify.Session) error {
	if s.IsOpen() && s.Err != nil && !s.Live {
		if err := host.Store.DropIfUnreadable(s.Stored); err != nil {
			host.Notice.Warn("the broken ref of "+s.Label()+" stays", err)
		}
	}
	return pushMark(ctx, remote, s.ID)
}
