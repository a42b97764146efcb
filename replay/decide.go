package replay

import (
	"fmt"
	"slices"

	"example.com/git-pncc/internal/compare"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// Attempts says when a request that has had its turn gets another.
type Attempts struct {
	// Retry asks for one after anything but a success, and Force after that too.
	Retry, Force bool
	// RetryOn asks for one after these codes, and Transient after any failure
	// that is retryable, until there are Max attempts in all.
	RetryOn   []objects.Code
	Transient bool
	Max       int
}

// A step is what a pass does about its key's verdict.
type step int

const (
	startAttempt step = iota
	replayReceipt
	bindReceipt
)

// decide picks the step, or the refusal. It reads and changes nothing but to
// word a refusal.
func (p *pass) decide() (step, error) {
	s := p.Session
	switch {
	case !counts(p.Verdict):
		return startAttempt, nil
	case p.Verdict == verify.Invalid && s.Err != nil && s.Request == nil && s.IsOpen():
		// Its id alone cannot lead back to the key that a mark belongs under.
		return 0, s.Refusal().Then("git pncc revoke %s --reason damaged", p.request.Key)
	case p.Verdict == verify.Invalid && s.Err != nil:
		return 0, s.Refusal()
	case p.attempts.Force && p.maySupersede() && p.Verdict != verify.Unbound:
		return startAttempt, nil
	case p.Verdict == verify.Invalid:
		return 0, s.Refusal()
	}
	mismatch := p.mismatch()
	switch {
	case mismatch == nil && p.Verdict != verify.Unbound && p.wantsRetry():
		return startAttempt, nil
	case p.Verdict == verify.Conflict:
		return 0, conflict(p.Current)
	case p.Verdict == verify.Active || p.Verdict == verify.Claimed:
		if mismatch == nil || p.attempts.Force {
			return 0, &held{session: s}
		}
		return 0, mismatch
	case p.Verdict == verify.Unbound && (mismatch == nil || p.attempts.Force):
		return bindReceipt, nil
	case mismatch != nil:
		return 0, mismatch
	case p.Verdict == verify.Bound:
		return replayReceipt, nil
	}
	return 0, unfinished(s)
}

// maySupersede reports whether every current session had ended at the first look.
func (p *pass) maySupersede() bool {
	return !slices.ContainsFunc(p.Current, func(s *verify.Session) bool { return counts(s.Verdict()) && !p.ended[s.ID] })
}

func (p *pass) wantsRetry() bool {
	s := p.Session
	status, outcome := s.Journal.Outcome()
	switch {
	case p.Verdict == verify.Queued:
		return true
	case p.Verdict == verify.Active:
		return false
	case p.request.Kind == objects.Check && p.Verdict != verify.Conflict && !s.Decisive():
		return true // a check is safe to repeat
	case p.Verdict == verify.Bound && status == objects.Succeeded || !p.maySupersede():
		return false
	case p.attempts.Retry:
		return true
	case p.Attempts >= p.attempts.Max:
		return false
	}
	refusal := map[verify.Verdict]objects.Code{
		verify.Conflict: objects.ReceiptConflict, verify.Unproven: objects.ClosureUnproven,
		verify.Interrupted: objects.SessionInterrupted, verify.Claimed: objects.SessionInterrupted,
	}[p.Verdict]
	if failure := outcome.Data.Error; failure != nil && p.Verdict != verify.Conflict &&
		(failure.Retryable && p.attempts.Transient || slices.Contains(p.attempts.RetryOn, failure.Code)) {
		return true
	}
	return slices.Contains(p.attempts.RetryOn, refusal)
}

// mismatch refuses a request that its key's sessions were not asked.
func (p *pass) mismatch() error {
	same := func(s *verify.Session) bool { return counts(s.Verdict()) && s.Fingerprint() == p.request.Fingerprint }
	if same(p.Session) || p.Verdict == verify.Conflict && slices.ContainsFunc(p.Current, same) {
		return nil
	}
	refusal := objects.Refuse(objects.FingerprintMismatch, "the id %q belongs to session %s, which was asked something else", p.request.ID, p.Session.ID).
		Then("give this request its own --id, or add --force to run it as a new attempt under this one")
	if p.Session.Request == nil {
		return refusal
	}
	then, args := p.Session.Request.Semantics, p.args
	keptArgs := p.Store.KeptArgs(p.Session.ID, then.Arguments)
	if keptArgs == nil {
		args = nil
	}
	before, after := &compare.Side{Name: "session " + string(p.Session.ID)}, &compare.Side{Name: "this request"}
	before.AddSemantics(then, keptArgs)
	after.AddSemantics(p.request.Semantics, args)
	return refusal.With(compare.Unified(before, after))
}

func conflict(current []*verify.Session) *objects.Refusal {
	var lines []string
	for _, s := range current {
		if r := s.Receipt; r != nil && s.Revocation == nil {
			lines = append(lines, fmt.Sprintf("%s: %s at %s, by %s", s.ID, Describe(r.Status, r.ExitCode, r.Error), r.Repository.Head.Short(), r.Attribution.Human))
		}
	}
	return objects.Refuse(objects.ReceiptConflict, "the request has run in several clones, and the receipts disagree").With(text.List(lines)).
		Then("repeat it with --retry, or withdraw the wrong receipt: git pncc revoke SESSION")
}

// Describe words an outcome, as in "FAILED TIMED_OUT (exit 124)".
func Describe(status objects.Status, exitCode int, failure *objects.Failure) string {
	if failure == nil {
		return string(status)
	}
	return fmt.Sprintf("%s %s (exit %d)", status, failure.Code, exitCode)
}

// unfinished is the refusal of a dead session that has no receipt.
func unfinished(s *verify.Session) *objects.Refusal {
	status, outcome := s.Journal.Outcome()
	ended := Describe(status, outcome.Data.ExitCode, outcome.Data.Error)
	switch {
	case s.Kind() == objects.Check:
		return objects.Refuse(objects.ClosureUnproven, "session %s of a check gave no verdict", s.ID).Then("git pncc check %s", text.Shell(s.Request.Semantics.Name))
	case status == "":
		return objects.Refuse(objects.SessionInterrupted, "session %s was cut off, and what its command did is unknown", s.ID).
			Then("repeat it with --retry; if it left work in the tree, first git pncc abandon --rollback %s", s.ID)
	case status == objects.Succeeded:
		return objects.Refuse(objects.ClosureUnproven, "the command of session %s %s, but the session never closed", s.ID, ended).
			Then("git pncc checkpoint %[1]s to keep its work, or git pncc abandon --rollback %[1]s to give it up", s.ID)
	}
	return objects.Refuse(objects.ClosureUnproven, "the command of session %s %s, and the session never closed", s.ID, ended).
		Then("repeat it with --retry; if it left work in the tree, first git pncc abandon --rollback %s", s.ID)
}
