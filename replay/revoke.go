package replay

import (
	"context"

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
		return s.ID, e.pushMark(ctx, s.ID)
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
	return s.ID, e.pushMark(ctx, s.ID)
}
