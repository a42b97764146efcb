package replay

import (
	"errors"
	"slices"
	"unicode/utf8"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// add queues an event for the next write.
func (s *session) add(t objects.EventType, data objects.EventData) {
	s.pending = append(s.pending, objects.Event{Type: t, Data: data, At: now()})
}

// draft returns the session as it would be with the pending events.
func (s *session) draft() (*refs.Session, error) {
	stored, journal := &refs.Session{ID: s.id}, verify.Journal{}
	var err error
	if s.saved != nil {
		stored, journal = s.saved.Stored.Extended(), s.saved.Journal
	} else if stored.Request, err = s.blob(s.request); err != nil {
		return nil, err
	}
	journal = slices.Clip(journal)
	for _, event := range s.pending {
		event.Schema, event.Session, event.Seq, event.State = objects.EventSchema, s.id, len(journal)+1, journal.StateAfter(event.Type)
		if event.Prev = stored.Request.ID; len(journal) > 0 {
			event.Prev = stored.Journal[len(journal)-1].ID
		}
		blob, err := s.blob(&event)
		if err != nil {
			return nil, err
		}
		journal, stored.Journal = append(journal, event), append(stored.Journal, blob)
	}
	return stored, nil
}

func (e *Engine) blob(record objects.Record) (objects.Object, error) {
	data, err := objects.Encode(record)
	return e.repo().Format.Blob(data), err
}

// save makes the pending events durable. Nothing is written that does not prove.
func (s *session) save() error {
	for {
		if err := s.admit(); err != nil {
			return err
		}
		stored, err := s.draft()
		if err != nil {
			return err
		}
		proven := verify.Prove(stored)
		if proven.Err != nil {
			return proven.Err
		}
		if err = s.Store.Save(stored, s.owner != nil); errors.Is(err, refs.ErrMoved) && s.saved != nil {
			err = s.reload() // a note has come between
		} else if err == nil {
			s.saved, s.pending = proven, nil
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// reload reads the open ref again, which others may only have added to.
func (s *session) reload() error {
	latest, err := s.openSession(s.id)
	if err != nil {
		return err
	}
	known := s.saved.Stored.Journal
	if len(latest.Journal) < len(known) || latest.Stored.Journal[len(known)-1].ID != known[len(known)-1].ID {
		return objects.Refuse(objects.JournalBroken, "the journal of session %s was rewritten while it ran", s.id).Then("git pncc inspect %s", s.id)
	}
	s.saved = latest
	return nil
}

// openSession reads and proves one open session.
func (e *Engine) openSession(id objects.SessionID) (*verify.Session, error) {
	tips, err := e.Store.Tips(id.Shard())
	if err != nil {
		return nil, err
	}
	stored := e.Store.OpenSessions(tips, func(other objects.SessionID) bool { return other == id })
	if len(stored) == 0 {
		return nil, objects.Refuse(objects.WrongState, "session %s is not open in this repository", id).Then("git pncc inspect %s", id)
	}
	s := verify.Prove(stored[0])
	if s.Err != nil {
		return nil, s.Refusal()
	}
	return s, nil
}

// closingEvents is the room that a journal keeps for the events that end it.
const closingEvents = 64

// hasRoom reports whether the journal can take an event of this size and still close.
func (s *session) hasRoom(size int) bool {
	stored := s.saved.Stored
	for _, event := range stored.Journal {
		size += len(event.Data)
	}
	return len(stored.Journal) < objects.MaxEvents-closingEvents && size+len(stored.Request.Data) < objects.MaxSession-2*objects.MaxRecord
}

func (s *session) journalFull() error {
	return objects.Refuse(objects.LimitExceeded, "the journal of session %s is full: a session holds %d events and 16 MiB", s.id, objects.MaxEvents).
		Then("write fewer notes; the session can still close, or be abandoned")
}

// Note adds a NOTE event to the running session that started this process.
func (e *Engine) Note(text string) (objects.SessionID, error) {
	enclosing := e.enclosing()
	if len(enclosing) == 0 {
		return "", objects.Refuse(objects.WrongState, "no running session of this repository has started this command").
			Then("call git pncc note from inside a command under git pncc run")
	}
	if text == "" || !utf8.ValidString(text) {
		return "", objects.Refuse(objects.BadUsage, "a note must be UTF-8 text, and not empty").Then("git pncc note TEXT")
	}
	open, err := e.openSession(enclosing[len(enclosing)-1])
	if err != nil {
		return "", err
	}
	s := &session{Engine: e, id: open.ID, request: open.Request, saved: open}
	s.add(objects.Note, objects.EventData{Text: text})
	return s.id, s.save()
}

// admit refuses a note that comes too late, or that would not leave room.
func (s *session) admit() error {
	if len(s.pending) != 1 || s.pending[0].Type != objects.Note {
		return nil
	}
	if status, _ := s.saved.Journal.Outcome(); status != "" || !s.saved.Journal.Has(objects.OrganActivated) {
		return objects.Refuse(objects.WrongState, "the command of session %s is not running", s.id).Then("git pncc inspect %s", s.id)
	}
	if !s.hasRoom(len(s.pending[0].Data.Text)) {
		return s.journalFull()
	}
	return nil
}
