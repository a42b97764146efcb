package refs

import (
	"path"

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
	captures := map[objects.SessionID]objects.ID{}
	for name, id := range listed {
		if session := objects.SessionID(path.Base(name)); session.Valid() && name == captureRef(session) {
			captures[session] = id
		}
	}
	return captures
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
	var updates []git.Update
	for id, tip := range CapturesOf(listed) {
		if !drop(id) {
			continue
		}
		deleted = append(deleted, captureRef(id))
		if tip != "" {
			updates = append(updates, git.Update{Name: captureRef(id), Old: tip})
		} else if err := s.Repo.RemoveBrokenRef(captureRef(id)); err != nil {
			return nil, err
		}
	}
	return deleted, s.Update(updates...)
}
