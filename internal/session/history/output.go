package history

import (
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/objects"
)

// OutputEnd returns as much of the end of a session's log as explains a failure, and
// whether there is more. It fails if this machine has no such log.
func OutputEnd(repo *git.Repo, id objects.SessionID) (end []byte, more bool, err error) {
	const lines, size = 40, 16 << 10
	dir, err := settings.Cache(repo)
	if err != nil {
		return nil, false, err
	}
	return dir.Tail(id, lines, size)
}
