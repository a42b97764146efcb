package replay

import (
	"context"
	"time"

	"example.com/git-pncc/internal/run/repair"
	"example.com/git-pncc/internal/session/explain"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// Recover enters in the ledger proven receipts that a crash kept out of it. It
// takes the session that ref names, or with an empty ref all open sessions.
func (e *Engine) Recover(ctx context.Context, ref string) (Recovery, error) {
	return repair.Recover(ctx, e.host(), e.Remote, ref)
}

// Checkpoint closes a session whose command succeeded, after a refused commit
// or a crash. It commits the tree as it is now, or adopts a HEAD that names the
// session. A message replaces the one that the run was given.
func (e *Engine) Checkpoint(ctx context.Context, ref, message string) (Result, error) {
	return repair.Checkpoint(ctx, e.host(), e.Remote, ref, message)
}

// Abandon gives a session up, so that its request can be run anew.
func (e *Engine) Abandon(ctx context.Context, a Abandon) (objects.SessionID, error) {
	return repair.Abandon(ctx, e.host(), e.Remote, a)
}

// Revoke withdraws a session that has a receipt or is invalid. It stays in the ledger.
func (e *Engine) Revoke(ctx context.Context, ref, reason string) (objects.SessionID, error) {
	return repair.Revoke(ctx, e.host(), e.Remote, ref, reason)
}

// Approve allows a change to the policy, and may waive a check. It returns the
// approval that counts, which may be an earlier one that says the same.
func (e *Engine) Approve(ctx context.Context, a Approval) (*objects.Mark, error) {
	return repair.Approve(ctx, e.host(), e.Remote, a)
}

// Forget deletes side refs, here and on the engine's remote, and drafts and logs.
// It takes the session that ref names or, with an empty ref, every closed session
// that began more than age ago. A request's id names all its attempts.
func (e *Engine) Forget(ctx context.Context, ref string, age time.Duration) (Forgotten, error) {
	return repair.Forget(ctx, e.Store, e.Remote, ref, age)
}

// Explain returns the refusal that the verdict on a session stands for. It is
// nil if the session has a receipt to replay, or stands in nobody's way.
func Explain(t verify.Target) *objects.Refusal { return explain.Verdict(t, "") }

// Describe words an outcome, as in "FAILED TIMED_OUT (exit 124)".
func Describe(status objects.Status, exitCode int, failure *objects.Failure) string {
	return explain.Outcome(status, exitCode, failure)
}
