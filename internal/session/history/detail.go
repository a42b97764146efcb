package history

import (
	"fmt"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/explain"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Detail is all that is known of one session.
type Detail struct {
	// Verdict is what a retry would meet, so an untrusted receipt is invalid here.
	Verdict verify.Verdict `json:"verdict"`
	// Code and Message are those of the refusal that the verdict stands for.
	Code    *objects.Code     `json:"code"`
	Message *string           `json:"message"`
	Next    *string           `json:"next"`
	Session objects.SessionID `json:"session"`
	// Superseded and Untrusted are as in a Row.
	Superseded bool             `json:"superseded"`
	Untrusted  bool             `json:"untrusted"`
	Proofs     []verify.Proof   `json:"proofs"`
	Request    *objects.Request `json:"request"`
	// Arguments are there only if they were kept, and match the request.
	Arguments   []string             `json:"arguments"`
	ReceiptID   *objects.ID          `json:"receipt_id"`
	Receipt     *objects.Receipt     `json:"receipt"`
	Signer      *string              `json:"signer"`
	Publication *objects.Publication `json:"publication"`
	Marks       []*objects.Mark      `json:"marks"`
	SideRefs    git.Refs             `json:"side_refs"`
	// Attempts are the other sessions of the same request, oldest first.
	Attempts []Row          `json:"attempts"`
	Journal  verify.Journal `json:"journal"`
	// Related lists the other sessions of the commit that the user named.
	Related []Row `json:"related,omitzero"`
	// SignersUnknown is set if HEAD's policy cannot be read, so that Untrusted may be wrong.
	SignersUnknown bool `json:"signers_unknown,omitzero"`

	// Label is the session as a message names it, and Row as a log shows it.
	Label   string           `json:"-"`
	Row     Row              `json:"-"`
	Refusal *objects.Refusal `json:"-"`
}

// Inspect describes the session that ref names.
func Inspect(reader verify.Reader, ref string) (Detail, error) {
	target, others, err := Find(reader, ref)
	if err != nil {
		return Detail{}, err
	}
	s := target.Named
	row := NewRow(target.Judgement, s)
	d := Detail{
		Verdict: target.VerdictOf(s), Session: s.ID, Superseded: row.Superseded, Untrusted: row.Untrusted,
		Proofs: s.Proofs(), Request: s.Request, ReceiptID: row.ReceiptID, Receipt: s.Receipt,
		Signer: known(s.Signer()), Publication: row.Publication, Journal: s.Journal, Row: row,
		Refusal: explain.Verdict(target, ""), Next: known(Next(target)), Label: s.Label(),
	}
	if d.Refusal != nil {
		d.Code = &d.Refusal.Code
		d.Message = &d.Refusal.Cause
	}
	if s.Request != nil && s.Request.Semantics.Arguments != "" {
		d.Arguments = reader.Store.KeptArgs(s.ID, s.Request.Semantics.Arguments)
	}
	for _, mark := range []*objects.Mark{s.Approval, s.PruneRecord, s.Tombstone, s.Claim, s.Abandonment, s.Revocation} {
		if mark != nil {
			d.Marks = append(d.Marks, mark)
		}
	}
	for _, other := range target.Evidence.Sessions {
		if other != s {
			d.Attempts = append(d.Attempts, NewRow(target.Judgement, other))
		}
	}
	for _, other := range others {
		if other.Evidence.Key != target.Evidence.Key {
			d.Related = append(d.Related, NewRow(other.Judgement, other.Named))
		}
	}
	d.SideRefs, err = reader.Store.Repo.Refs(refs.Checkpoint.Ref(s.ID), refs.Kept.Ref(s.ID), refs.Salvage.Ref(s.ID))
	return d, err
}

// resolve looks again at an open session that seems dead, since it may only have
// ended between our reading its ref and our trying its lock.
func resolve(reader verify.Reader, ref string) (verify.Target, error) {
	var before objects.ID
	for {
		target, err := reader.Resolve(ref)
		if s := target.Named; err != nil || !s.IsOpen() || s.Live || s.Stored.Commit == before {
			return target, err
		}
		before = target.Named.Stored.Commit
	}
}

// Next is the step that a user would take after looking at a session, or "".
func Next(t verify.Target) string {
	s := t.Named
	verdict := t.VerdictOf(s)
	refusal := explain.Verdict(t, "")
	givenUp := verdict == verify.Abandoned || verdict == verify.Revoked
	switch {
	case s.Approval != nil || s.PruneRecord != nil:
		return ""
	case verdict != verify.Invalid && (t.Superseded(s) || givenUp) && t.Session != nil && t.Session != s:
		return fmt.Sprintf("git pncc inspect %s, the attempt that counts", t.Session.ID)
	case refusal != nil:
		return refusal.Next
	case verdict == verify.Unbound:
		return fmt.Sprintf("git pncc recover %s", s.ID)
	case givenUp && s.Kind().Observed():
		return "git commit --amend, without the trailers of this session in the message"
	case givenUp:
		return explain.Repeat(s, "")
	case s.Receipt.Error != nil:
		return explain.Repeat(s, " --retry")
	case s.Publication() != nil:
		return fmt.Sprintf("git pncc report %s", s.ID)
	}
	if moved := s.Receipt.Repository; moved.Head != moved.StartHead {
		return fmt.Sprintf("git diff %s %s, to see what it changed", moved.StartHead.Short(), moved.Head.Short())
	}
	return ""
}

// NeedsPerson reports whether an open session stays in the way until someone acts.
func NeedsPerson(t verify.Target) bool {
	switch t.VerdictOf(t.Named) {
	case verify.Invalid:
		return true
	case verify.Active, verify.Abandoned, verify.Revoked, verify.Pruned:
		return false
	}
	return !t.Superseded(t.Named) && !t.Named.Kind().Repeatable()
}
