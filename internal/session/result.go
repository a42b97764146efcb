package session

import (
	"cmp"

	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Result is how a request ended. It may come with a refusal, such as
// HEAD_MOVED, so that the caller still learns what happened.
type Result struct {
	Session  objects.SessionID
	Status   objects.Status
	ExitCode int
	Error    *objects.Failure
	Replayed bool
	// Draft is set if the receipt has stayed out of the ledger.
	Draft bool

	// Receipt is nil for a failure whose session could not close. Unproven then says why.
	Receipt   *objects.Receipt
	ReceiptID objects.ID
	Unproven  *objects.Refusal
	// Output is the kept output of a replay, and nil if there is none.
	Output []byte
}

// ResultOf returns what the receipt of s says.
func ResultOf(s *verify.Session) Result {
	r := s.Receipt
	return Result{
		Session: s.ID, Status: r.Status, ExitCode: r.ExitCode, Error: r.Error,
		Receipt: r, ReceiptID: s.Stored.Receipt.ID, Draft: s.IsDraft(),
	}
}

// An Outcome is how a session's work ended.
type Outcome struct {
	End   process.End
	Usage *objects.Usage
	// Agent is what an agent reported about itself.
	Agent objects.AgentExt
	// SaysIdle is the command's own word, in its result file, that it is safe to repeat.
	SaysIdle bool
	// Check is what a check says about its circumstances.
	Check objects.CheckExt
	// Output is the digest of the output, if that was kept.
	Output objects.Digest
}

// AddOutcome queues the event that records o.
func (s *Session) AddOutcome(o Outcome) {
	ext := cmp.Or(o.Agent.Ext(), o.Check.Ext())
	if o.End.Failure == nil {
		s.Journal.AddWithExt(objects.OrganSucceeded, objects.EventData{OutputSHA256: o.Output, Usage: o.Usage}, ext)
	} else {
		failure := objects.EventData{Error: o.End.Failure, ExitCode: o.End.ExitCode, Usage: o.Usage}
		s.Journal.AddWithExt(objects.OrganFailed, failure, ext)
	}
}

// SavedOutcome returns the outcome that the journal has, if it has one.
func (s *Session) SavedOutcome() (Outcome, bool) {
	if s.Journal.Saved == nil {
		return Outcome{}, false
	}
	status, event := s.Journal.Saved.Journal.Outcome()
	return Outcome{End: process.End{ExitCode: event.Data.ExitCode, Failure: event.Data.Error}}, status != ""
}
