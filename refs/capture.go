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
