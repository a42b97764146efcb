package refs

import (
	"errors"
	"maps"
	"slices"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// draftPrefix holds the drafts: closed checks that stay out of the ledger, and
// are never shared. They are filed by shard, so that a lookup lists few of them.
const draftPrefix = "refs/pncc/draft/"

// draftRef is the ref of a session that is a draft.
func draftRef(id objects.SessionID) string {
	return draftPrefix + string(id.Shard()) + "/" + string(id)
}

// Drafts reads the drafts that keep accepts, the captures among them.
func (s *Store) Drafts(tips Tips, keep func(objects.SessionID) bool) []*Session {
	captures := s.sessionsAt(tips.Captures, keep, true)
	for _, d := range captures {
		d.Capture = true
	}
	return append(s.sessionsAt(tips.Drafts, keep, true), captures...)
}

// SaveDraft makes the session d, which has its receipt, a durable draft.
func (s *Store) SaveDraft(d *Session) error {
	open := *d
	draft := *d
	draft.Draft = true
	draft.Commit = ""
	if err := s.save(&draft, nil); err != nil {
		return err
	}
	*d = draft
	if open.Commit != "" {
		_ = s.Drop(&open) // An open ref beside its draft is harmless, and goes with it.
	}
	return nil
}

// DropDrafts deletes the drafts that drop accepts, and returns their refs. It is
// given the time at which each was closed, or the zero time if that is unreadable.
func (s *Store) DropDrafts(drop func(id objects.SessionID, closed time.Time) bool) (deleted []string, err error) {
	tips, err := s.Tips()
	if err != nil {
		return nil, err
	}
	commits := s.commits(slices.Collect(maps.Values(tips.Drafts)))
	gone := git.Refs{}
	for _, id := range slices.Sorted(maps.Keys(tips.Drafts)) {
		tip := tips.Drafts[id]
		var closed time.Time
		if commit := commits[tip]; tip != "" && commit.err == nil {
			closed = time.Unix(commit.value.Time, 0)
		}
		if !drop(id, closed) {
			continue
		}
		deleted = append(deleted, draftRef(id))
		gone[draftRef(id)] = tip
		if open := tips.Open[id]; open != "" {
			gone[openRef(id)] = open
		}
	}
	err = s.Delete(gone)
	if errors.Is(err, ErrMoved) { // One of them has entered the ledger meanwhile.
		return s.DropDrafts(drop)
	}
	return deleted, err
}
