// Package history reads sessions for people: as the rows of a log, as sums over
// those rows, and one session in full. It writes nothing and prints nothing.
package history

import (
	"cmp"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Row is what a log says of one session. It holds none of the session's
// records, so that a whole ledger's rows fit in memory. What is unknown is nil.
type Row struct {
	Session objects.SessionID `json:"session"`
	ID      *string           `json:"id"`
	Kind    objects.Kind      `json:"kind"`
	Verdict verify.Verdict    `json:"verdict"`
	Status  *objects.Status   `json:"status"`
	// Code is that of the failure, of the failed proof, or of what holds a publication up.
	Code      *objects.Code `json:"code"`
	ExitCode  *int          `json:"exit_code"`
	Retryable bool          `json:"retryable"`
	Attempt   *int          `json:"attempt"`
	// Superseded is set once a later attempt has taken the session's place.
	Superseded bool `json:"superseded"`
	// Untrusted is set if no signer of the policy vouches for the receipt.
	Untrusted bool `json:"untrusted"`
	// Name is a check's name, the ref that a publication is for, or the check that an approval waives.
	Name          *string              `json:"name"`
	Program       *string              `json:"program"`
	Title         *string              `json:"title"`
	Persona       *objects.Identity    `json:"persona"`
	Human         *objects.Identity    `json:"human"`
	Model         *string              `json:"model"`
	DevelopmentID *string              `json:"development_id"`
	StartedAt     *objects.Time        `json:"started_at"`
	FinishedAt    *objects.Time        `json:"finished_at"`
	Usage         *objects.Usage       `json:"usage"`
	Publication   *objects.Publication `json:"publication"`
	ReceiptID     *objects.ID          `json:"receipt_id"`
}

// NewRow describes a session of the key that j judges.
func NewRow(j verify.Judgement, s *verify.Session) Row {
	row := Row{
		Session: s.ID, Kind: s.Kind(), Verdict: j.VerdictOf(s), Attempt: known(s.Attempt()),
		Superseded: j.Superseded(s), Untrusted: s.Untrusted != nil, StartedAt: known(s.StartedAt()),
	}
	if row.Untrusted {
		row.Verdict = s.Verdict() // It counts for nothing now, but it did happen.
	}
	if r := s.Request; r != nil {
		row.ID = known(r.ID)
		row.Name = known(cmp.Or(r.Semantics.Name, r.Semantics.Ref))
		row.Program = known(r.Program)
		row.Title = known(r.Title)
		row.DevelopmentID = known(r.Attribution.DevelopmentID)
		row.Persona = known(r.Attribution.Persona)
		row.Human = known(r.Attribution.Human)
	} else if s.Claim != nil {
		row.Human = known(s.Claim.By)
	} else if a := s.Approval; a != nil {
		row.Human = known(a.By)
		row.Name = known(a.Approval.Waive)
		row.Title = known(a.Reason)
	} else if record := s.PruneRecord; record != nil {
		row.Human = known(record.By)
		row.Title = known(record.Reason)
	}
	if s.Err != nil {
		row.Code = known(s.Err.Code)
		return row // What it says of its outcome cannot be believed.
	}
	row.Publication = s.Publication()
	if status, outcome := s.Journal.Outcome(); status != "" {
		row.Status = &status
		row.ExitCode = new(outcome.Data.ExitCode)
		row.Usage = outcome.Data.Usage
		row.Model = known(outcome.Ext.Agent().Model)
		if work := s.Journal.AgentWork(); len(work) > 0 && s.Receipt != nil {
			// A capture shows the model that wrote most, and what all its agents used.
			row.Model = known(work[0].Model)
			row.Usage = s.Receipt.Usage
		}
		row.FinishedAt = known(cmp.Or(s.Journal.Find(objects.WentDormant).At, outcome.At))
		if failure := outcome.Data.Error; failure != nil {
			row.Code = known(failure.Code)
			row.Retryable = failure.Retryable
		}
	} else if row.Verdict == verify.Queued {
		row.Code = known(s.Journal.Last().Data.Code)
	}
	if s.Receipt != nil {
		row.ReceiptID = known(s.Stored.Receipt.ID)
	}
	return row
}

// newestFirst orders rows by their start. A session whose start is unknown comes
// first, because it is damaged and must not drop off the end of a short log.
func newestFirst(a, b Row) int {
	const unknown = "~"
	return cmp.Or(cmp.Compare(cmp.Or(Value(b.StartedAt), unknown), cmp.Or(Value(a.StartedAt), unknown)),
		cmp.Compare(Value(b.Attempt), Value(a.Attempt)), cmp.Compare(b.Session, a.Session))
}

func known[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// Value gives a field of a row, or the zero value if it is unknown.
func Value[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}
