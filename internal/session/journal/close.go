package journal

import (
	"cmp"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Close ends a session whose work tree is proven clean at end. The receipt is
// made durable first, and only then bound in the ledger. After an error, Saved
// tells whether there is a receipt.
func (j *Journal) Close(end git.Commit, author Author) error {
	return j.CloseIf(end, author, func(*verify.Session) bool { return true })
}

// CloseIf is Close if enters accepts the closed session. Otherwise the session
// becomes a draft.
func (j *Journal) CloseIf(end git.Commit, author Author, enters func(*verify.Session) bool) error {
	issued, err := j.issue(end, author)
	if err != nil {
		return err
	}
	if enters(issued) {
		return j.bind(issued)
	}
	if err := j.store.SaveDraft(issued.Stored); err != nil {
		return err
	}
	j.Saved = issued
	j.pending = nil
	j.finished = true
	return nil
}

func (j *Journal) bind(issued *verify.Session) error {
	stored := issued.Stored
	binding, err := blob(j.store, issued.Receipt.Binding(stored.Receipt.ID))
	if err != nil {
		return err
	}
	before := stored.Commit
	err = j.store.Bind(stored, binding, issued.Receipt.Key, Subject("Bind", j.Request))
	if receiptIsSaved := err == nil || stored.Commit != before; receiptIsSaved {
		j.Saved = issued
		j.pending = nil
	}
	j.finished = err == nil
	return err
}

// issue returns the session with its last events and its signed receipt. It stores nothing.
func (j *Journal) issue(end git.Commit, author Author) (*verify.Session, error) {
	if lease := j.find(objects.LeaseAcquired).Data.Lease; lease != "" { // A capture has taken none.
		j.Add(objects.LeaseReleased, objects.EventData{Lease: lease})
	}
	j.Add(objects.WentDormant, objects.EventData{Head: end.ID, Tree: end.Tree})
	stored, err := j.withPending()
	if err != nil {
		return nil, err
	}
	receipt, err := verify.Closure(stored)
	if err != nil {
		return nil, err
	}
	if stored.Receipt, err = blob(j.store, receipt); err != nil {
		return nil, err
	}
	if stored.Signature, err = author.sign(j.store, stored.Receipt); err != nil {
		return nil, err
	}
	issued := verify.Prove(stored)
	if issued.Err != nil {
		return nil, issued.Err
	}
	return issued, nil
}

// Drop removes every trace of a session whose command never started.
func (j *Journal) Drop() error {
	if j.Saved == nil {
		return nil
	}
	err := j.store.Drop(j.Saved.Stored)
	j.finished = err == nil
	return err
}

// Abandon enters the session in the ledger as given up.
func (j *Journal) Abandon(author Author, reason string) error {
	err := Abandon(j.store, author, j.Saved, j.Request.Key, reason)
	j.finished = err == nil
	return err
}

// Abandon enters a session as given up. Of another clone's session we may have
// only the claim, which is why the key is given apart.
func Abandon(store *refs.Store, author Author, s *verify.Session, key objects.Key, reason string) error {
	if s.IsOpen() && s.Request.StaysLocal() {
		return store.Drop(s.Stored)
	}
	mark, err := author.Mark(store, objects.Mark{Type: objects.Abandoned, Key: key, Session: s.ID, Reason: reason})
	if err != nil {
		return err
	}
	add := refs.Addition{Key: key, Marks: []*refs.Mark{mark}, Subject: objects.Message("Abandon " + s.ID)}
	if s.IsOpen() {
		add.Sessions = []*refs.Session{s.Stored}
	}
	return store.Enter(add)
}

// Bind enters a proven receipt in the ledger, byte for byte.
func Bind(store *refs.Store, s *verify.Session) error {
	bound := s.Stored.Extended()
	var err error
	if bound.Binding, err = blob(store, s.Receipt.Binding(bound.Receipt.ID)); err != nil {
		return err
	}
	add := refs.Addition{Key: s.Request.Key, Sessions: []*refs.Session{bound}, Subject: Subject("Bind", s.Request)}
	return store.Enter(add)
}

// Subject describes a session to readers of the ledger's log.
func Subject(verb string, r *objects.Request) objects.Message {
	name := cmp.Or(r.ID, r.Semantics.Name, r.Program)
	return objects.Message(verb + " " + string(r.Kind) + " " + string(r.Session) + " " + name)
}
