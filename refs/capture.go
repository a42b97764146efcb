package refs

import (
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// CapturePrefix holds the captures whose commits have not been pushed. They are drafts
// with refs of their own, because no age may delete them: a commit names each.
const CapturePrefix = "refs/pncc/capture/"

func captureRef(id objects.SessionID) string {
	return CapturePrefix + string(id.Shard()) + "/" + string(id)
}

// CapturesOf picks the captures out of a list of refs.
func CapturesOf(listed git.Refs) map[objects.SessionID]objects.ID {
	return sessionsAmong(listed, captureRef)
}

// SaveCapture makes a closed capture a durable draft.
func (s *Store) SaveCapture(d *Session) error {
	d.Draft, d.Capture = true, true
	return s.save(d, nil)
}

// DropCaptures deletes the captures that drop accepts, and returns their refs.
func (s *Store) DropCaptures(drop func(objects.SessionID) bool) (deleted []string, err error) {
	listed, err := s.Repo.Refs(CapturePrefix)
	if err != nil {
		return nil, err
	}
	gone := git.Refs{}
	for id, tip := range CapturesOf(listed) {
		if drop(id) {
			gone[captureRef(id)] = tip
		}
	}
	return slices.Sorted(maps.Keys(gone)), s.Delete(gone)
}
