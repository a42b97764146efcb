package attempt

import (
	"slices"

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

// A situation is all that the decision about a request depends on.
type situation struct {
	// judgement is the verdict on the request's key.
	judgement   verify.Judgement
	fingerprint objects.Digest
	// repeatable is set if the work has no effects.
	repeatable bool
	attempts   Attempts
	// ended holds the sessions that had ended when the request first looked.
	ended map[objects.SessionID]bool
	// draftEnters and draftWouldEnter are the answers of the DraftRule, if the
	// verdict is that of a draft.
	draftEnters, draftWouldEnter bool
}

// A step is what a request does about its key's verdict.
type step string

const (
	startAttempt     step = "start an attempt"
	replayReceipt    step = "replay the receipt"
	bindReceipt      step = "bind the receipt"
	waitForHolder    step = "wait for the holder"
	refuseInvalid    step = "refuse: the evidence is invalid"
	refuseConflict   step = "refuse: the receipts disagree"
	refuseMismatch   step = "refuse: the id belongs to another request"
	refusePruned     step = "refuse: the session was pruned"
	refuseUnfinished step = "refuse: the session never closed"
)

// decide picks the step. It is a pure function.
func decide(s situation) step {
	verdict := s.judgement.Verdict
	force := s.attempts.Force
	switch {
	case !Counts(verdict):
		return startAttempt
	case verdict == verify.Invalid && s.judgement.Session.Err != nil:
		return refuseInvalid
	case force && s.maySupersede() && verdict != verify.Unbound:
		return startAttempt
	case verdict == verify.Invalid:
		return refuseInvalid
	case verdict == verify.Pruned:
		return refusePruned
	}
	mismatch := s.asksSomethingElse()
	isRunning := verdict == verify.Active || verdict == verify.Claimed
	switch {
	case !mismatch && verdict != verify.Unbound && s.wantsRetry():
		return startAttempt
	case verdict == verify.Draft && s.draftEnters:
		return bindReceipt
	case verdict == verify.Draft && s.draftWouldEnter:
		return startAttempt
	case verdict == verify.Draft:
		return replayReceipt
	case verdict == verify.Conflict:
		return refuseConflict
	case isRunning && (!mismatch || force):
		return waitForHolder
	case verdict == verify.Unbound && (!mismatch || force):
		return bindReceipt
	case mismatch:
		return refuseMismatch
	case verdict == verify.Bound:
		return replayReceipt
	}
	return refuseUnfinished
}

// Counts reports whether a request with this verdict has had its turn, so that
// it gets another attempt only if one is asked for.
func Counts(verdict verify.Verdict) bool {
	return verdict != "" && verdict != verify.Abandoned && verdict != verify.Revoked
}

// allEnded reports whether each of the sessions that counts is among ended.
func allEnded(sessions []*verify.Session, ended map[objects.SessionID]bool) bool {
	return !slices.ContainsFunc(sessions, func(s *verify.Session) bool { return Counts(s.Verdict()) && !ended[s.ID] })
}

func (s situation) maySupersede() bool { return allEnded(s.judgement.Current, s.ended) }

// asksSomethingElse reports whether the key's sessions had another fingerprint.
func (s situation) asksSomethingElse() bool {
	same := func(other *verify.Session) bool {
		return Counts(other.Verdict()) && other.Fingerprint() == s.fingerprint
	}
	if s.judgement.Verdict == verify.Conflict {
		return !slices.ContainsFunc(s.judgement.Current, same)
	}
	return !same(s.judgement.Session)
}

// refusalCodes gives the code that --retry-on knows each verdict by.
var refusalCodes = map[verify.Verdict]objects.Code{
	verify.Conflict:    objects.ReceiptConflict,
	verify.Unproven:    objects.ClosureUnproven,
	verify.Interrupted: objects.SessionInterrupted,
	verify.Claimed:     objects.SessionInterrupted,
}

func (s situation) wantsRetry() bool {
	verdict := s.judgement.Verdict
	last := s.judgement.Session
	status, outcome := last.Journal.Outcome()
	switch {
	case verdict == verify.Queued:
		return true
	case verdict == verify.Active:
		return false
	case s.repeatable && verdict != verify.Conflict && !last.Decisive():
		return true
	case (verdict == verify.Bound || verdict == verify.Draft) && status == objects.Succeeded, !s.maySupersede():
		return false
	case s.attempts.Retry:
		return true
	case s.judgement.Attempts >= s.attempts.Max:
		return false
	case verdict != verify.Conflict && s.attempts.cover(outcome.Data.Error):
		return true
	}
	return slices.Contains(s.attempts.RetryOn, refusalCodes[verdict])
}

// cover reports whether RetryOn or Transient asks for another attempt after failure.
func (a Attempts) cover(failure *objects.Failure) bool {
	return failure != nil && (failure.Retryable && a.Transient || slices.Contains(a.RetryOn, failure.Code))
}
