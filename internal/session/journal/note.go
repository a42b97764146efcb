package journal

import (
	"context"
	"errors"
	"time"
	"unicode/utf8"

	"example.com/git-pncc/internal/sys/clock"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Note adds a note to a session that another process runs.
func Note(ctx context.Context, store *refs.Store, id objects.SessionID, text string) error {
	if text == "" || !utf8.ValidString(text) {
		return objects.Refuse(objects.BadUsage, "a note must be UTF-8 text, and not empty").Then("git pncc note TEXT")
	}
	open, err := awaitOpen(ctx, store, id)
	if err != nil {
		return err
	}
	j := Resume(store, open)
	j.guest = true
	j.Add(objects.Note, objects.EventData{Text: text})
	return j.Save()
}

// awaitOpen is Read that allows for a check, which is opened only once it has run for a moment.
func awaitOpen(ctx context.Context, store *refs.Store, id objects.SessionID) (*verify.Session, error) {
	const patience = 5 * process.Moment
	for start := time.Now(); ; {
		open, err := Read(store, id)
		if !errors.Is(err, objects.WrongState) || time.Since(start) > patience {
			return open, err
		}
		if err := clock.Pause(ctx, process.Moment/10); err != nil {
			return nil, err
		}
	}
}

// admitNote refuses a guest's note that comes too late, or would not leave room.
func (j *Journal) admitNote() error {
	if !j.guest {
		return nil
	}
	if status, _ := j.Saved.Journal.Outcome(); status != "" || !j.Saved.Journal.Has(objects.OrganActivated) {
		return objects.Refuse(objects.WrongState, "the command of session %s is not running", j.Saved.ID).
			Then("git pncc inspect %s", j.Saved.ID)
	}
	return j.NeedRoom(len(j.pending[0].Data.Text))
}
