// Package report turns proven receipts into a Markdown record, or into in-toto statements.
//
// Gathering gives plain values, which are also the JSON of a report, and both
// formats follow from those values alone. Nothing in them belongs to one
// clone, so every clone that has the same receipts gives the same bytes.
package report

import (
	"cmp"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Report describes either a publication, a session or a range.
type Report struct {
	Publication *Publication `json:"publication,omitzero"`
	Session     *Session     `json:"session,omitzero"`
	Range       *Range       `json:"range,omitzero"`
	// SignersUnknown is set if the policy that should judge the receipts cannot be read.
	SignersUnknown bool `json:"signers_unknown,omitzero"`
}

// Markdown renders the report.
func (r Report) Markdown() string {
	var p page
	if r.SignersUnknown {
		p.block("**The policy cannot be read,** so this report does not show " +
			"whose receipts count, or which checks are required.")
	}
	switch {
	case r.Publication != nil:
		r.Publication.render(&p)
	case r.Session != nil:
		r.Session.render(&p)
	case r.Range != nil:
		r.Range.render(&p)
	}
	return p.String()
}

// A Session is a proven receipt, with what its request called it.
type Session struct {
	Kind objects.Kind `json:"kind"`
	// Name is a run's id or else its program, or a check's name.
	Name      string           `json:"name"`
	Title     string           `json:"title,omitzero"`
	Attempt   int              `json:"attempt"`
	ReceiptID objects.ID       `json:"receipt_id"`
	Receipt   *objects.Receipt `json:"receipt"`
	// Signer is the fingerprint of the key that signed the receipt.
	Signer string `json:"signer,omitzero"`
	// Inconclusive marks a check that ended without a verdict, as when it was cancelled.
	Inconclusive bool `json:"inconclusive,omitzero"`

	// madeItsCommit is set if the session's commit has work that is surely the session's.
	madeItsCommit bool
}

// proven reports whether a report may rest on s. A receipt that is not yet in
// the ledger is left out, because no other clone can have it. A capture goes wherever its commit does.
func proven(s *verify.Session) bool {
	if s == nil || s.Untrusted != nil {
		return false
	}
	return s.Verdict() == verify.Bound || s.Verdict() == verify.Draft && s.Kind() == objects.Capture
}

func sessionOf(s *verify.Session) Session {
	r := s.Request
	name := cmp.Or(r.ID, r.Semantics.Name, r.Program)
	if p := s.Receipt.Publication; p != nil {
		name = string(p.ID)
	}
	return Session{
		Kind: r.Kind, Name: name, Title: r.Title, Attempt: r.Attempt,
		ReceiptID: s.Stored.Receipt.ID, Receipt: s.Receipt, Signer: s.Signer(),
		Inconclusive:  r.Kind == objects.Check && !s.Decisive(),
		madeItsCommit: s.MadeCommit() && verify.Tie{Session: s, Link: verify.LinkMade}.IsExact(),
	}
}
