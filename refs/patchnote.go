package refs

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"example.com/git-pncc/objects"
)

// A patch's notes wait in a file, one a line, until a commit with that patch is pushed.
// The file is not made durable: without it a commit is only not found by its patch.
func (s *Store) notePath(patch objects.ID) string {
	return s.LocalPath(filepath.Join("patches", string(patch)))
}

// KeepNote keeps a note on a patch in this repository.
func (s *Store) KeepNote(note objects.PatchNote) error {
	line, err := json.Marshal(note)
	path := s.notePath(note.ID)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	// The newline comes first, so that it ends a line which a crash has cut short.
	_, err = file.Write(append([]byte("\n"), line...))
	return errors.Join(err, file.Close())
}

// KeepsNotes reports whether this repository may have kept any note.
func (s *Store) KeepsNotes() bool {
	_, err := os.Stat(s.notePath(""))
	return err == nil
}

// KeptNotes returns the notes on a patch that this repository keeps, oldest first.
func (s *Store) KeptNotes(patch objects.ID) (notes []objects.PatchNote) {
	data, _ := os.ReadFile(s.notePath(patch)) // Most patches have none.
	for line := range bytes.Lines(data) {
		var note objects.PatchNote
		if json.Unmarshal(line, &note) == nil && note.ID == patch && note.Valid() {
			notes = append(notes, note)
		}
	}
	return notes
}
