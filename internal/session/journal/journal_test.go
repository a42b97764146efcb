package journal

import (
	"testing"

	"example.com/git-pncc/internal/e2e/gittest"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

var someone = Author{Human: objects.Identity{ID: "dev@example.com"}}

// running returns the journal of a run whose command has started.
func running(t *testing.T) (*refs.Store, *Journal, git.Commit) {
	t.Helper()
	return started(t, func(r *objects.Request) {
		r.Kind, r.ID = objects.Run, "job"
		r.Semantics = objects.Semantics{Arguments: objects.Sum(objects.LabelArguments, "true"), Persona: "true"}
	})
}

// started is running for a request whose kind and semantics describe sets.
func started(t *testing.T, describe func(*objects.Request)) (*refs.Store, *Journal, git.Commit) {
	t.Helper()
	store := gittest.New(t)
	head, err := store.Repo.Head()
	gittest.Must(t, err)
	r := &objects.Request{
		Program: "true", Attempt: 1, StartHead: head.ID,
		Attribution: objects.Attribution{Human: someone.Human, Persona: objects.Identity{ID: "true"}},
	}
	describe(r)
	r.SetSchema()
	r.Fingerprint, err = r.Semantics.Fingerprint(r.Kind)
	gittest.Must(t, err)
	r.Key = objects.DeriveKey(r.Kind, r.ID, r.Fingerprint, head.ID)
	r.Session = objects.NewSessionID(r.Key)
	j := New(store, r)
	j.Add(objects.SessionOpened, objects.EventData{Repository: head.ID})
	j.Add(objects.LeaseAcquired, objects.EventData{Lease: objects.NewLeaseID()})
	j.Add(objects.OrganActivated, objects.EventData{})
	gittest.Must(t, j.Save())
	return store, j, head
}

func TestANoteFromAnotherWriterIsKept(t *testing.T) {
	store, j, head := running(t)
	gittest.Must(t, Note(t.Context(), store, j.Request.Session, "half way"))
	j.Add(objects.OrganSucceeded, objects.EventData{})
	gittest.Must(t, j.Save())
	if Note(t.Context(), store, j.Request.Session, "too late") == nil {
		t.Error("a note was taken after the outcome")
	}
	gittest.Must(t, j.Close(head, someone))
	if note := j.Saved.Journal.Find(objects.Note).Data.Text; note != "half way" || !j.Finished() || j.Saved.Receipt.Status != objects.Succeeded {
		t.Errorf("the note is %q, and the receipt %+v", note, j.Saved.Receipt)
	}
	if _, err := Read(store, j.Request.Session); err == nil {
		t.Error("a closed session is still open")
	}
}

func TestASessionWithoutAnOutcomeGetsNoReceipt(t *testing.T) {
	store, j, head := running(t)
	if j.Close(head, someone) == nil {
		t.Fatal("it was closed")
	}
	stored, err := Read(store, j.Request.Session)
	gittest.Must(t, err)
	if stored.Receipt != nil || len(stored.Journal) != 3 || j.Finished() {
		t.Errorf("a refused close stored something: %+v", stored.Journal)
	}
}
