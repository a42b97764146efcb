package verify

import (
	"cmp"
	"slices"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A StoredNote is a note on a patch, as the ledger has it.
type StoredNote struct {
	objects.PatchNote
	// Entry is the id under which a prune record lists it.
	Entry objects.SessionID
	// Signed is set if the policy accepts its signer.
	Signed bool

	// isValid is unset if it has a signature that does not fit it.
	isValid bool
	at      objects.Time
}

// MayHaveNotes reports whether the session, be it pruned or not, may have made a patch.
func (s *Session) MayHaveNotes() bool {
	switch {
	case s.Kind() != objects.Run && s.Kind() != objects.Capture:
		return false
	case s.remains != nil:
		return s.remains.Checkpoint != nil || s.remains.Withdrawn || s.remains.FinishedAt == ""
	}
	return s.Receipt == nil || s.Journal.Has(objects.CheckpointCommitted)
}

// NotesNaming reads a whole shard for the notes that name one of the sessions.
func (sh Shard) NotesNaming(isWanted func(objects.SessionID) bool, policy *Policy) ([]StoredNote, error) {
	namesOne := func(note *objects.PatchNote) bool { return slices.ContainsFunc(note.Sessions, isWanted) }
	return Reader{Store: sh.Store, Policy: policy}.notes(refs.Shards{sh.Name: sh.Tip}, namesOne, string(sh.Name))
}

// PatchNotes returns the ledger's notes on some patches, oldest first. A note that says who
// wrote which lines must be a signer's. Any other is checked against the session that it names.
func (r Reader) PatchNotes(ledger refs.Shards, patches []objects.ID) (map[objects.ID][]objects.PatchNote, error) {
	keys := lists.Map(patches, func(id objects.ID) string { return string(objects.PatchKey(id)) })
	found, err := r.notes(ledger, func(*objects.PatchNote) bool { return true }, keys...)
	slices.SortStableFunc(found, func(a, b StoredNote) int { return cmp.Compare(a.at, b.at) })
	notes := map[objects.ID][]objects.PatchNote{}
	for _, note := range found {
		if note.Signed || note.isValid && note.Files == nil {
			notes[note.ID] = append(notes[note.ID], note.PatchNote)
		}
	}
	return notes, err
}

// notes reads the wanted notes under the keys that start with the prefixes.
func (r Reader) notes(
	ledger refs.Shards, isWanted func(*objects.PatchNote) bool, prefixes ...string,
) (notes []StoredNote, _ error) {
	dirs, errs := r.Store.Find(ledger, prefixes...)
	for batch := range r.Store.ReadInBatches(dirs) {
		for _, dir := range batch {
			errs = append(errs, dir.Err)
			for _, stored := range dir.Marks {
				mark, invalid := decodeMark(dir.Key, stored)
				if invalid != nil {
					continue // verify reports an invalid mark, and it credits nobody.
				}
				if note := mark.PatchNote(); note != nil && isWanted(note) {
					signature, err := signatureOf(mark, stored)
					signed := err == nil && r.Policy.anySigner().refuse(signature, mark.At) == nil
					notes = append(notes, StoredNote{*note, stored.ID, signed, err == nil, mark.At})
				}
			}
		}
	}
	return notes, cmp.Or(errs...)
}
