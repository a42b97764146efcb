package verify

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/git-pncc/objects"
)

// A Verdict says what the evidence for a session or a key amounts to.
type Verdict string

// The verdicts. A key has the first of these that one of its current sessions has.
const (
	Invalid     Verdict = "INVALID"
	Conflict    Verdict = "CONFLICT"
	Active      Verdict = "ACTIVE"
	Claimed     Verdict = "CLAIMED"
	Queued      Verdict = "QUEUED" // a publication that waits to be resumed
	Interrupted Verdict = "INTERRUPTED"
	Unproven    Verdict = "UNPROVEN"
	Pruned      Verdict = "PRUNED" // a tombstone has taken its place
	Unbound     Verdict = "UNBOUND"
	Bound       Verdict = "BOUND"
	Approved    Verdict = "APPROVED"  // an approval, which has no receipt
	Restarted   Verdict = "RESTARTED" // the record of a prune
	Draft       Verdict = "DRAFT"     // a receipt that has stayed out of the ledger
	Revoked     Verdict = "REVOKED"
	Abandoned   Verdict = "ABANDONED"
)

// Verdict judges the session by itself.
func (s *Session) Verdict() Verdict {
	status, _ := s.Journal.Outcome()
	switch {
	case s.Tombstone != nil:
		return Pruned
	case s.Revocation != nil:
		return Revoked
	case s.Err != nil:
		return Invalid
	case s.Receipt != nil && s.InLedger():
		return Bound
	case s.IsDraft():
		return Draft
	case s.Approval != nil:
		return Approved
	case s.PruneRecord != nil:
		return Restarted
	case s.Live:
		return Active
	case s.Receipt != nil:
		return Unbound
	case s.Abandonment != nil:
		return Abandoned
	case s.Stored == nil:
		return Claimed
	case !s.Journal.Has(objects.OrganActivated, objects.Captured):
		return Abandoned // its command never started
	case s.Kind() == objects.Publish && !s.InLedger():
		return Queued
	case status != "":
		return Unproven
	}
	return Interrupted
}

// DiedOpen reports whether the session is whole, has no receipt, and is open
// although no process runs it.
func (s *Session) DiedOpen() bool { return s.IsOpen() && !s.Live && s.Err == nil && s.Receipt == nil }

// Label names the session in a message. Someone who uses only checks knows no sessions, so a
// check's is called a record, as is one that is too damaged to tell.
func (s *Session) Label() string {
	switch {
	case s.Request != nil && s.Kind() == objects.Check:
		return fmt.Sprintf("record %s of check %q", s.ID, s.Request.Semantics.Name)
	case s.Request == nil && s.Claim == nil && s.Tombstone == nil:
		return "record " + string(s.ID)
	}
	return "session " + string(s.ID)
}

// Refusal says why the session is invalid, and what to do about it.
func (s *Session) Refusal() *objects.Refusal {
	cause := cmp.Or(s.Err, s.Untrusted)
	refusal := objects.Refuse(cause.Code, "%s: %s", s.Label(), cause.Cause).With(cause.Detail)
	if s.IsDraft() {
		return refusal.Then("git pncc forget %s", s.ID)
	}
	if s.Tombstone != nil && s.remains == nil {
		refusal.Cause = "the tombstone of " + refusal.Cause
		return refusal.Then("git pncc log --kind prune; if the prune was right, have an admin sign it again: " +
			"git pncc prune RECORD --remote REMOTE; in a shallow clone, first try git fetch --unshallow")
	}
	switch cause.Code {
	case objects.FormatTooNew:
		return refusal.Then("upgrade git-pncc")
	case objects.ObjectCorrupt:
		return refusal.Then("git pncc sync --repair, if a remote has it whole; "+
			"otherwise git pncc revoke %s --reason damaged", s.ID)
	}
	return refusal.Then("git pncc inspect %[1]s; to withdraw it: git pncc revoke %[1]s --reason TEXT", s.ID)
}

// A Judgement is the verdict on a key.
type Judgement struct {
	// Verdict is empty if no session counts.
	Verdict Verdict
	// Session is the one that the verdict is about.
	Session *Session
	// Current lists the sessions that count and that none supersedes.
	Current []*Session
	// Attempts is the number of the latest attempt that counts.
	Attempts int

	superseded map[objects.SessionID]bool
}

// Superseded reports whether a later attempt has taken the place of s.
func (j Judgement) Superseded(s *Session) bool { return j.superseded[s.ID] }

// VerdictOf is the verdict to show for s: its own, unless it is part of a conflict.
func (j Judgement) VerdictOf(s *Session) Verdict {
	switch verdict := s.Verdict(); {
	case verdict != Bound && verdict != Unbound && verdict != Approved:
		return verdict
	case s.Untrusted != nil:
		return Invalid
	case j.Verdict == Conflict && !j.Superseded(s):
		return Conflict
	default:
		return verdict
	}
}

// Judge turns a key's evidence into its verdict. It is a pure function.
func Judge(e *Evidence) Judgement {
	var drafts, others []*Session
	for _, s := range e.Sessions {
		if s.IsDraft() {
			drafts = append(drafts, s)
		} else {
			others = append(others, s)
		}
	}
	return judgeSessions(others).withDrafts(drafts)
}

func judgeSessions(sessions []*Session) Judgement {
	j := Judgement{superseded: map[objects.SessionID]bool{}}
	supersededBy := map[objects.SessionID]int{}
	for _, s := range sessions {
		if attempt, _, supersedes := s.asked(); s.countsAsAttempt() {
			j.Attempts = max(j.Attempts, attempt)
			for _, id := range supersedes {
				supersededBy[id] = max(supersededBy[id], attempt)
			}
		}
	}
	var untrusted, withdrawn *Session
	by := map[Verdict][]*Session{}
	for _, s := range sessions {
		switch verdict := s.Verdict(); {
		case supersededBy[s.ID] > s.Attempt():
			j.superseded[s.ID] = true
		case verdict == Pruned && s.isWithdrawn():
			j.Current = append(j.Current, s)
			withdrawn = s
		case s.Untrusted != nil && verdict != Revoked && verdict != Pruned:
			untrusted = cmp.Or(untrusted, s)
		default:
			j.Current = append(j.Current, s)
			by[verdict] = append(by[verdict], s)
		}
	}
	settleChecks(by)
	receipts := slices.Concat(by[Bound], by[Unbound])
	if slices.ContainsFunc(receipts, func(s *Session) bool { return !agree(receipts[0], s) }) {
		by[Conflict] = receipts
	}
	byRank := []Verdict{
		Invalid, Conflict, Active, Claimed, Queued, Interrupted, Unproven, Pruned, Unbound, Bound, Approved,
	}
	for _, verdict := range byRank {
		if len(by[verdict]) > 0 {
			j.Verdict = verdict
			j.Session = slices.MinFunc(by[verdict], earlier)
			return j
		}
	}
	// Nobody vouches for the only receipt. A check simply runs anew, but a run
	// may have had its effect.
	if untrusted != nil && untrusted.Kind() == objects.Run {
		j.Verdict = Invalid
		j.Session = untrusted
	} else if len(j.Current) > 0 {
		j.Session = cmp.Or(withdrawn, j.Current[len(j.Current)-1])
		j.Verdict = j.Session.Verdict()
	}
	return j
}

func earlier(a, b *Session) int {
	return cmp.Or(cmp.Compare(a.StartedAt(), b.StartedAt()), cmp.Compare(a.ID, b.ID))
}

// countsAsAttempt reports whether the session may supersede others. It must be
// proven, and be ours or vouched for.
func (s *Session) countsAsAttempt() bool {
	if s.Err != nil || s.Untrusted != nil {
		return false
	}
	return s.Receipt != nil || !s.InLedger() || s.Abandonment != nil || s.Claim != nil
}

// Decisive reports whether a check's session says if the content passes. It does
// not if the check was stopped or killed, or if the shell could not start a program.
func (s *Session) Decisive() bool {
	if s.Receipt == nil {
		return false
	}
	stopped := s.Receipt.Code() == objects.TimedOut || s.Receipt.Code() == objects.Cancelled
	return !stopped && !objects.WasKilled(s.Receipt.ExitCode) && !s.LackedProgram()
}

// LackedProgram reports whether a check ended as the shell does when it cannot
// find or run a program.
func (s *Session) LackedProgram() bool {
	const notExecutable, notFound = 126, 127
	return s.Receipt != nil && (s.Receipt.ExitCode == notExecutable || s.Receipt.ExitCode == notFound)
}

// settleChecks lets a check that gave an answer outrank those that gave none,
// which would otherwise hide or contradict it.
func settleChecks(by map[Verdict][]*Session) {
	gaveAnswer := func(s *Session) bool { return s.Kind() == objects.Check && s.Decisive() }
	if !slices.ContainsFunc(slices.Concat(by[Bound], by[Unbound]), gaveAnswer) {
		return
	}
	for _, verdict := range []Verdict{Interrupted, Unproven, Unbound, Bound} {
		by[verdict] = slices.DeleteFunc(by[verdict], func(s *Session) bool { return !s.Decisive() })
	}
}

func agree(a, b *Session) bool {
	x, y := a.Receipt, b.Receipt
	switch a.Kind() {
	case objects.Check:
		return x.Status == y.Status
	case objects.Capture:
		return true // several commits can have the same tree, and each has its own capture
	}
	return x.Fingerprint == y.Fingerprint && x.Status == y.Status && x.Code() == y.Code() && x.ExitCode == y.ExitCode &&
		x.Repository.Head == y.Repository.Head && x.OutputSHA256 == y.OutputSHA256
}
