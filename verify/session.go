// Package verify checks what is stored: one session, all the sessions of a key,
// the whole ledger, or whether a commit passes a policy's gate. It writes
// nothing, and runs nothing from the repository.
//
// Later releases keep these names, and the fields that the example uses:
//
//   - [Prove], and the ID, Err, Request and Receipt of its [Session];
//   - [Reader.Key] and [Judge], the Verdict and Session of a [Judgement], and each [Verdict];
//   - [LoadPolicy] and [Reader.Gate], with [Change], [Report] and [Finding].
//
// The other names are exported for git pncc's own packages, and may change.
//
// Of the top-level packages it imports objects and refs.
package verify

import (
	"bytes"
	"cmp"

	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A Session is one attempt at a request, as far as it is proven.
type Session struct {
	ID objects.SessionID
	// Stored is nil for a session that is known only from marks, such as another
	// clone's claim.
	Stored *refs.Session
	// Err is the first proof that failed. If it is set, the fields below are incomplete.
	Err *objects.Refusal

	Request *objects.Request
	Journal Journal
	// Receipt is set only if every proof holds. A capture's has the commit and tree that its alias stands for.
	Receipt *objects.Receipt

	// Claim, Abandonment and Revocation are the marks on it that count.
	Claim, Abandonment, Revocation *objects.Mark
	// Approval is set if the session is an approval. It then has nothing but marks.
	Approval *objects.Mark
	// PruneRecord is set if the session is the record of a prune, which is a mark too.
	PruneRecord *objects.Mark
	// Tombstone is set if the session was pruned. It then has no other records.
	Tombstone *objects.Mark
	// Untrusted says why the policy's signers do not accept the receipt, or the mark in its place.
	Untrusted *objects.Refusal
	// Live is set while a process holds the session's lock.
	Live bool

	receipt   *objects.Receipt
	signature *trust.Signature
	remains   *objects.Remains // the tombstone's, if a pruner signed it
	approvals []provenMark     // all that have this session id
	proven    int              // how many of the proofs hold
}

// A proof is one step of Prove. It applies only if the session has the records
// that it checks.
type proof struct {
	name    string
	applies func(*Session) bool
	prove   func(*Session) error
}

func proofs() [8]proof {
	always := func(*Session) bool { return true }
	closed := func(s *Session) bool {
		return s.Stored.Receipt.ID != "" || s.Journal.Last().Type == objects.WentDormant
	}
	bound := func(s *Session) bool { return s.Stored.Binding.ID != "" || s.InLedger() && s.receipt != nil }
	return [...]proof{
		{"objects", always, (*Session).proveObjects},
		{"fingerprint", always, (*Session).proveRequest},
		{"event chain", always, (*Session).proveJournal},
		{"terminal state", closed, func(s *Session) error { return s.Journal.proveTerminal(s.Request) }},
		{"lease", closed, func(s *Session) error { return s.Journal.proveLease() }},
		{"receipt", func(s *Session) bool { return s.Stored.Receipt.ID != "" }, (*Session).proveReceipt},
		{"signature", func(s *Session) bool { return s.Stored.Signature.ID != "" }, (*Session).proveSignature},
		{"binding", bound, (*Session).proveBinding},
	}
}

// Prove checks the records of a session, and stops at the first fault. Every
// command that writes or believes a session calls it, so they all agree.
func Prove(stored *refs.Session) *Session {
	s := &Session{ID: stored.ID, Stored: stored}
	for _, p := range proofs() {
		if p.applies(s) {
			s.Err = objects.AsRefusal(p.prove(s))
			if s.Err != nil {
				return s
			}
		}
		s.proven++
	}
	s.Receipt = s.Journal.withoutAlias(s.receipt)
	return s
}

// A Result is how one proof came out.
type Result string

// The results of a proof. One that follows a failure is skipped.
const (
	Passed  Result = "passed"
	Failed  Result = "failed"
	Absent  Result = "absent"
	Skipped Result = "skipped"
)

// A Proof is a named step of Prove and its result.
type Proof struct {
	Name   string `json:"name"`
	Result Result `json:"result"`
}

// Proofs tells how each step of Prove came out.
func (s *Session) Proofs() []Proof {
	var results []Proof
	for i, p := range proofs() {
		result := Passed
		switch {
		case s.Stored == nil:
			result = Absent
		case i > s.proven:
			result = Skipped
		case i == s.proven:
			result = Failed
		case !p.applies(s):
			result = Absent
		}
		results = append(results, Proof{p.name, result})
	}
	return results
}

// InLedger reports whether the session's directory has entered its shard.
func (s *Session) InLedger() bool { return s.Stored != nil && s.Stored.Key != "" }

// IsOpen reports whether the session is under an open ref, and not in its shard.
func (s *Session) IsOpen() bool { return s.Stored != nil && s.Stored.Key == "" && !s.Stored.Draft }

// Isolated reports whether the journal says that the session worked in a
// temporary work tree.
func (s *Session) Isolated() bool { return s.Journal.Find(objects.LeaseAcquired).Data.Isolated }

// Signer is the fingerprint of the key that signed the receipt or the approval, or "".
func (s *Session) Signer() string { return fingerprintOf(s.signature) }

func fingerprintOf(signature *trust.Signature) string {
	if signature == nil {
		return ""
	}
	return signature.Fingerprint()
}

func (s *Session) proveObjects() error {
	if s.Stored.Err == nil {
		return nil
	}
	// A later format may have other files. If the request is of such a format,
	// that is the cause to report.
	err := objects.AsRefusal(objects.Decode(s.Stored.Request.Data, new(objects.Request)))
	if err != nil && err.Code == objects.FormatTooNew {
		return err
	}
	return s.Stored.Err
}

// proveRequest sets s.Request only if the request is valid. Its key says where a
// mark on the session is written, so a wrong key must not be used.
func (s *Session) proveRequest() error {
	if s.Stored.Request.ID == "" {
		return objects.Refuse(objects.RecordInvalid, "request.json is missing")
	}
	r := new(objects.Request)
	if err := objects.Decode(s.Stored.Request.Data, r); err != nil {
		return err
	}
	if r.Session != s.ID || s.InLedger() && r.Key != s.Stored.Key {
		return objects.Refuse(objects.RecordInvalid, "its request belongs to %s of key %s", r.Session, r.Key)
	}
	if fingerprint, _ := r.Semantics.Fingerprint(r.Kind); fingerprint != r.Fingerprint {
		return objects.Refuse(objects.RecordInvalid, "the request's fingerprint is not that of its semantics")
	}
	if !agreesWithSemantics(r) {
		return objects.Refuse(objects.RecordInvalid, "the request contradicts its semantics")
	}
	if r.StartHead.Format() != s.Stored.Request.ID.Format() {
		return objects.Refuse(objects.RepositoryMismatch,
			"the request comes from a repository of another object format")
	}
	if !s.keyFollows(r) {
		return objects.Refuse(objects.RecordInvalid, "the key does not follow from the request")
	}
	s.Request = r
	return nil
}

// agreesWithSemantics compares the values that a request has both inside and
// outside its semantics.
func agreesWithSemantics(r *objects.Request) bool {
	switch r.Kind {
	case objects.Run:
		return r.Semantics.Persona == r.Attribution.Persona.ID &&
			r.Semantics.AuthorizationScope == r.Attribution.AuthorizationScope
	case objects.Check:
		return r.Semantics.Platform == "" || r.Semantics.Platform == r.Platform
	case objects.Publish:
		return r.Semantics.Commit == r.StartHead
	}
	return true
}

func (s *Session) keyFollows(r *objects.Request) bool {
	if objects.DeriveKey(r.Kind, r.ID, r.Fingerprint, r.StartHead) == r.Key {
		return true
	}
	var opened objects.Event
	return len(s.Stored.Journal) > 0 && objects.Decode(s.Stored.Journal[0].Data, &opened) == nil &&
		opened.Data.KeyHead != "" && objects.DeriveKey(r.Kind, r.ID, r.Fingerprint, opened.Data.KeyHead) == r.Key
}

func (s *Session) proveJournal() error {
	r := s.Request
	if err := s.Journal.read(s.Stored, r.Kind); err != nil {
		return err
	}
	if s.Journal[0].Data.KeyHead != "" && objects.DeriveKey(r.Kind, r.ID, r.Fingerprint, r.StartHead) == r.Key {
		return objects.Refuse(objects.JournalBroken, "event 1 has a key_head, which the key is not derived from")
	}
	return nil
}

// KeyHead is the commit that is part of the key of a run without an id. It is the
// starting head, except in a later attempt that started from another commit.
func (s *Session) KeyHead() objects.ID {
	return cmp.Or(s.Journal.Find(objects.SessionOpened).Data.KeyHead, s.Request.StartHead)
}

// encodes reports whether blob is exactly this record. It nearly always is, and
// then there is no need to decode it.
func encodes(blob objects.Object, record objects.Record) bool {
	data, err := objects.Encode(record)
	return err == nil && bytes.Equal(data, blob.Data)
}

func (s *Session) proveReceipt() error {
	expected := s.expectedReceipt()
	if !encodes(s.Stored.Receipt, expected) {
		var stored objects.Receipt
		if err := objects.Decode(s.Stored.Receipt.Data, &stored); err != nil {
			return err
		}
		expected.Ext = stored.Ext
		if !encodes(s.Stored.Receipt, expected) {
			return objects.Refuse(objects.ReceiptMismatch,
				"the receipt does not follow from the request and the journal")
		}
	}
	s.receipt = expected
	return nil
}

func (s *Session) proveSignature() (err error) {
	if s.receipt == nil {
		return objects.Refuse(objects.RecordInvalid, "it has a signature and no receipt")
	}
	s.signature, err = trust.Verify(s.Stored.Receipt.Data, s.Stored.Signature.Data)
	return err
}

func (s *Session) proveBinding() error {
	if s.receipt == nil || s.Stored.Binding.ID == "" {
		return objects.Refuse(objects.BindingPartial, "it has only one of receipt and binding")
	}
	expected := s.receipt.Binding(s.Stored.Receipt.ID)
	if encodes(s.Stored.Binding, expected) {
		return nil
	}
	var stored objects.Binding
	if err := objects.AsRefusal(objects.Decode(s.Stored.Binding.Data, &stored)); err != nil {
		if err.Code == objects.RecordInvalid {
			return objects.Refuse(objects.BindingPartial, "%s", err.Cause).Because(err)
		}
		return err
	}
	expected.Ext = stored.Ext
	if stored != *expected {
		return objects.Refuse(objects.BindingPartial, "its binding does not fit its receipt")
	}
	return nil
}
