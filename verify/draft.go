package verify

import (
	"cmp"
	"slices"

	"example.com/git-pncc/objects"
)

// IsDraft reports whether the session is a closed check or capture that has stayed out
// of the ledger. Only this repository knows of it, and no gate counts such a check.
func (s *Session) IsDraft() bool { return s.Stored != nil && s.Stored.Draft }

// proveDraft refuses what could not have been stored as a draft.
func (s *Session) proveDraft() {
	kind := objects.Check
	if s.Stored.Capture {
		kind = objects.Capture
	}
	if s.Err == nil && (s.Receipt == nil || s.Kind() != kind || s.Stored.Binding.ID != "") {
		s.Receipt = nil
		s.Err = objects.Refuse(objects.RecordInvalid, "a draft must be a %s that has a receipt and no binding", kind)
	}
}

// withDrafts lets the latest draft decide a key on which the ledger has no verdict.
func (j Judgement) withDrafts(drafts []*Session) Judgement {
	var latest, damaged *Session
	for _, s := range drafts {
		switch {
		case s.Revocation != nil:
		case s.Err != nil:
			damaged = s
		// An earlier draft must not come back when a later pass is revoked.
		case s.Decisive() && s.Attempt() > j.Attempts:
			latest = s
		}
	}
	if decider := cmp.Or(damaged, latest); decider != nil && !j.hasVerdict() {
		j.Verdict = decider.Verdict()
		j.Session = decider
		j.Current = append(j.Current, decider)
	}
	for _, s := range drafts {
		j.Attempts = max(j.Attempts, s.Attempt())
		j.superseded[s.ID] = s != j.Session && s.Err == nil && s.Kind() == objects.Check &&
			(j.Verdict == Draft || j.hasVerdict())
	}
	return j
}

// hasVerdict reports whether the judgement stands whatever the drafts say.
func (j Judgement) hasVerdict() bool {
	if j.Verdict == Bound || j.Verdict == Unbound {
		return j.Session.Decisive()
	}
	return slices.Contains([]Verdict{Invalid, Conflict, Active, Pruned}, j.Verdict)
}
