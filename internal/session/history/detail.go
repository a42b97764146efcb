package history

import (
	"fmt"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/explain"
	"example.com/git-pncc/internal/sys/text"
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

	// Row is the session as a log shows it.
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
		Verdict: target.VerdictOf(s), Session: s.ID, Superseded: row.Superseded, Untrusted: row.Untrusted, Proofs: s.Proofs(),
		Request: s.Request, ReceiptID: row.ReceiptID, Receipt: s.Receipt, Signer: known(s.Signer()), Publication: row.Publication,
		Journal: s.Journal, Row: row, Refusal: explain.Verdict(target, ""), Next: known(Next(target)),
	}
	if d.Refusal != nil {
		d.Code = &d.Refusal.Code
		d.Message = &d.Refusal.Cause
	}
	if s.Request != nil && s.Request.Kind == objects.Run {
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
	again := howToRepeat(s.Kind())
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
	case givenUp && s.Kind() == objects.Capture:
		return "git commit --amend, without the trailers of this session in the message"
	case givenUp:
		return again + ", which starts a new attempt"
	case s.Receipt.Error != nil && s.Kind() == objects.Check:
		const advice = "git pncc check %s --retry, with --worktree, --staged or --rev if you checked that"
		return fmt.Sprintf(advice, text.Shell(s.Request.Semantics.Name))
	case s.Receipt.Error != nil && s.Kind() == objects.Publish:
		return again + " --retry, which starts a new attempt"
	case s.Receipt.Error != nil:
		return again + " with --retry, which starts a new attempt"
	case s.Kind() == objects.Publish:
		return fmt.Sprintf("git pncc report %s", s.ID)
	case s.Receipt.Repository.Head != s.Receipt.Repository.StartHead:
		return fmt.Sprintf("git diff %s %s, to see what it changed", s.Receipt.Repository.StartHead.Short(), s.Receipt.Repository.Head.Short())
	}
	return ""
}

// howToRepeat says how a user makes a request of this kind again.
func howToRepeat(kind objects.Kind) string {
	switch kind {
	case objects.Check:
		return "git pncc check"
	case objects.Publish:
		return "git pncc publish"
	}
	return "repeat the request"
}
