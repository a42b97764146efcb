// Package journal writes an open session: it appends events, makes them durable,
// closes the session with a receipt, and enters it in the ledger. It writes
// nothing that verify does not prove. It knows no work tree and no lock.
package journal

import (
	"errors"
	"slices"

	"example.com/git-pncc/internal/sys/clock"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Journal is a session that is being written.
type Journal struct {
	Request *objects.Request
	// Saved is the session as its open ref has it. It is nil before the first Save.
	Saved *verify.Session

	store *refs.Store
	// pending holds the events that go with the next write.
	pending []objects.Event
	// guest is set if we only add a note to another process's session.
	guest    bool
	finished bool
}

// New starts the journal of a request. Nothing is stored until Save.
func New(store *refs.Store, request *objects.Request) *Journal {
	return &Journal{store: store, Request: request}
}

// Resume continues the journal of an open session.
func Resume(store *refs.Store, open *verify.Session) *Journal {
	return &Journal{store: store, Request: open.Request, Saved: open}
}

// Read reads and proves one open session.
func Read(store *refs.Store, id objects.SessionID) (*verify.Session, error) {
	tips, err := store.Tips(id.Shard())
	if err != nil {
		return nil, err
	}
	stored := store.OpenSessions(tips, func(other objects.SessionID) bool { return other == id })
	if len(stored) == 0 {
		return nil, objects.Refuse(objects.WrongState, "session %s is not open in this repository", id).
			Then("git pncc inspect %s", id)
	}
	s := verify.Prove(stored[0])
	if s.Err != nil {
		return nil, s.Refusal()
	}
	return s, nil
}

// Finished reports whether this process has ended the session, so that it is no longer open.
func (j *Journal) Finished() bool { return j.finished }

// Add queues an event for the next write.
func (j *Journal) Add(t objects.EventType, data objects.EventData) {
	j.AddWithExt(t, data, "")
}

// AddWithExt is Add for an event that also carries what older readers may ignore.
func (j *Journal) AddWithExt(t objects.EventType, data objects.EventData, ext objects.Ext) {
	j.pending = append(j.pending, objects.Event{Type: t, Data: data, Ext: ext, At: clock.Now()})
}

// Reopen begins a journal that replaces an earlier one, at the time when that began.
func (j *Journal) Reopen(earlier *verify.Session, data objects.EventData) {
	j.pending = append(j.pending, objects.Event{Type: objects.SessionOpened, Data: data, At: earlier.StartedAt()})
}

// find returns the event of that type, saved or pending.
func (j *Journal) find(t objects.EventType) objects.Event {
	events := verify.Journal(j.pending)
	if j.Saved != nil {
		events = slices.Concat(j.Saved.Journal, events)
	}
	return events.Find(t)
}

// Discard forgets the events that are not saved yet.
func (j *Journal) Discard() { j.pending = nil }

// Save makes the pending events durable.
func (j *Journal) Save() error { return j.save(!j.guest) }

// SaveMeanwhile is Save while the session's command runs. It starts no process
// for the next write, since that would be taken for one of the command's.
func (j *Journal) SaveMeanwhile() error { return j.save(false) }

func (j *Journal) save(more bool) error {
	for {
		err := j.saveOnce(more)
		if !errors.Is(err, refs.ErrMoved) || j.Saved == nil {
			return err
		}
		// The session's command has added a note meanwhile.
		if err := j.reload(); err != nil {
			return err
		}
	}
}

func (j *Journal) saveOnce(more bool) error {
	if err := j.admitNote(); err != nil {
		return err
	}
	stored, err := j.withPending()
	if err != nil {
		return err
	}
	proven := verify.Prove(stored)
	if proven.Err != nil {
		return proven.Err
	}
	if err := j.store.Save(stored, more); err != nil {
		return err
	}
	j.Saved = proven
	j.pending = nil
	return nil
}

// withPending returns the session as it would be with the pending events.
func (j *Journal) withPending() (*refs.Session, error) {
	stored := &refs.Session{ID: j.Request.Session}
	var events verify.Journal
	var err error
	if j.Saved != nil {
		stored = j.Saved.Stored.Extended()
		events = slices.Clip(j.Saved.Journal)
	} else if stored.Request, err = blob(j.store, j.Request); err != nil {
		return nil, err
	}
	for _, event := range j.pending {
		event.Schema = objects.SchemaOf(&event)
		event.Session = stored.ID
		event.Seq = len(events) + 1
		event.State = events.StateAfter(event.Type)
		event.Prev = stored.Request.ID
		if len(events) > 0 {
			event.Prev = stored.Journal[len(events)-1].ID
		}
		encoded, err := blob(j.store, &event)
		if err != nil {
			return nil, err
		}
		events = append(events, event)
		stored.Journal = append(stored.Journal, encoded)
	}
	return stored, nil
}

func blob(store *refs.Store, record objects.Record) (objects.Object, error) {
	data, err := objects.Encode(record)
	return store.Repo.Format.Blob(data), err
}

// CatchUp takes in the notes that the session's command has added, and writes nothing.
func (j *Journal) CatchUp() error {
	if j.Saved == nil || j.store.IsCurrent(j.Saved.Stored) {
		return nil
	}
	return j.reload()
}

// reload reads the open ref again. Others may only have added to it.
func (j *Journal) reload() error {
	id := j.Request.Session
	latest, err := Read(j.store, id)
	if err != nil {
		return err
	}
	known := j.Saved.Stored.Journal
	last := len(known) - 1
	if len(latest.Journal) < len(known) || latest.Stored.Journal[last].ID != known[last].ID {
		return objects.Refuse(objects.JournalBroken, "the journal of session %s was rewritten while it ran", id).
			Then("git pncc inspect %s", id)
	}
	j.Saved = latest
	return nil
}

// closingEvents is the room that a journal keeps for the events that end it.
const closingEvents = 64

// NeedRoom refuses an event of this size if the session could then not close.
func (j *Journal) NeedRoom(size int) error {
	stored := j.Saved.Stored
	size += len(stored.Request.Data)
	for _, event := range stored.Journal {
		size += len(event.Data)
	}
	if len(stored.Journal) < objects.MaxEvents-closingEvents && size < objects.MaxSession-2*objects.MaxRecord {
		return nil
	}
	return objects.Refuse(objects.LimitExceeded,
		"the journal of session %s is full: a session holds %d events and 16 MiB", stored.ID, objects.MaxEvents).
		Then("write fewer notes; the session can still close, or be abandoned")
}
