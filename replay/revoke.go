package replay

import (
	"context"

	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Revoke withdraws a session that is bound or invalid. It stays in the ledger.
func (e *Engine) Revoke(ctx context.Context, ref, reason string) (objects.SessionID, error) {
	if err := objects.CheckField("--reason", reason); err != nil {
		return "", err
	}
	target, policy, err := e.resolve(ctx, ref)
	if err != nil {
		return "", err
	}
	s, key := target.Named, target.Evidence.Key
	switch verdict := s.Verdict(); {
	case verdict == verify.Revoked:
		return s.ID, e.finishRevoking(ctx, s)
	case target.Request && verdict != verify.Invalid && len(receipted(target.Current)) > 1:
		return "", objects.Refuse(objects.RefAmbiguous, "%q has several current receipts", ref).
			With(text.List(receipted(target.Current))).Then("revoke each that is wrong by its session id")
	case verdict != verify.Bound && verdict != verify.Invalid && verdict != verify.Unbound:
		return s.ID, wrongState(s, "only a session with a receipt, or an invalid one, can be revoked; git pncc abandon gives up the others")
	case key == "":
		return s.ID, objects.Refuse(objects.NotFound, "session %s is too damaged to tell which request it belongs to", s.ID).
			Then("name it by its request's id, or by the key that a retry of the request prints")
	}
	if err := e.checkSigner(policy, true); err != nil {
		return s.ID, err
	}
	mark, err := e.mark(objects.Mark{Type: objects.Revoked, Key: key, Session: s.ID, Reason: reason})
	if err != nil {
		return s.ID, err
	}
	if err := e.Store.Enter(refs.Addition{Key: key, Marks: []*refs.Mark{mark}, Subject: objects.Message("Revoke " + s.ID)}); err != nil {
		return s.ID, err
	}
	return s.ID, e.finishRevoking(ctx, s)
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
func (e *Engine) finishRevoking(ctx context.Context, s *verify.Session) error {
	if s.IsOpen() && s.Err != nil && !s.Live {
		if err := e.Store.DropIfUnreadable(s.Stored); err != nil {
			e.warn("the broken ref of session "+string(s.ID)+" stays", err)
		}
	}
	return e.pushMark(ctx, s.ID)
}
