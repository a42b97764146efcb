package replay

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/objects"
)

// A site is what only this machine needs to know of a session that has not
// entered the ledger. It is no evidence, and no proof rests on it. But without
// it a temporary tree cannot be found again, and checkpoint and abandon take the
// work tree and branch that they are run in for the session's.
type site struct {
	// CommonDir is where the repository was. It may since have been moved or
	// copied, and this file with it.
	CommonDir string
	// GitDir and Top are those of the work tree that the session holds.
	GitDir, Top string
	// Branch was checked out there at the start.
	Branch string
	// Isolated is set if that work tree is a temporary one, and Disposable if
	// nothing in it can be work.
	Isolated, Disposable bool
	// Home is the work tree that an isolated run was asked in, and LandOn the
	// branch there that its checkpoint is for. NewBranch is set if it is new.
	Home, LandOn string
	NewBranch    bool
	// Message is for the checkpoint.
	Message string
}

// worktree names the session's work tree within its repository: "." for the
// main one, and "" if that is unknown.
func (at site) worktree() string {
	if at.GitDir == "" {
		return ""
	}
	name, _ := filepath.Rel(at.CommonDir, at.GitDir)
	return name
}

// isIn reports whether tree is the session's work tree, wherever the repository is now.
func (at site) isIn(tree *git.Repo) bool {
	return at.worktree() != "" && filepath.Join(tree.CommonDir, at.worktree()) == tree.GitDir
}

// A sitting is a hold on a session's site file. Children inherit its lock,
// which is what makes a session live. The owner's lock is ours alone, and
// tells a running git pncc from an orphaned command.
type sitting struct{ live, owner *lock.Lock }

const sitePrefix = "session-"

func (e *Engine) sitePath(s objects.SessionID) string {
	return e.Store.LocalPath(sitePrefix + string(s))
}
func (e *Engine) ownerPath(s objects.SessionID) string {
	return e.Store.LocalPath("owner-" + string(s))
}

func (e *Engine) live(s objects.SessionID) bool { return lock.Held(e.sitePath(s)) }

// sites lists the sessions that have a site file, live or dead.
func (e *Engine) sites() []objects.SessionID {
	entries, _ := os.ReadDir(filepath.Dir(e.Store.LocalPath(sitePrefix))) // absent until something is stored
	var sessions []objects.SessionID
	for _, entry := range entries {
		if id, ok := strings.CutPrefix(entry.Name(), sitePrefix); ok && objects.SessionID(id).Valid() {
			sessions = append(sessions, objects.SessionID(id))
		}
	}
	return sessions
}

// readSite returns the zero site if there is none.
func (e *Engine) readSite(s objects.SessionID) site {
	var at site
	data, _ := os.ReadFile(e.sitePath(s))
	if json.Unmarshal(data, &at) != nil {
		return site{}
	}
	return at
}

// sit takes a session's locks. A probe by another process holds one for an
// instant, so only a longer wait means that the session is live.
func (e *Engine) sit(s objects.SessionID) (seat sitting, err error) {
	take := func(path string) (*lock.Lock, error) {
		for start := time.Now(); time.Since(start) < time.Second; time.Sleep(time.Millisecond) {
			if l, err := lock.Try(path, lock.Exclusive); l != nil || err != nil {
				return l, err
			}
		}
		return nil, objects.Refuse(objects.LeaseHeld, "session %s is running", s).Then("git pncc inspect %s", s)
	}
	if seat.owner, err = take(e.ownerPath(s)); err == nil {
		seat.live, err = take(e.sitePath(s))
	}
	if err == nil {
		err = seat.live.Bequeath()
	}
	if err != nil {
		seat.leave(true)
	}
	return seat, err
}

func (seat sitting) write(at site) error {
	data, err := json.Marshal(at, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = seat.live.File.WriteAt(data, 0)
	}
	if err == nil {
		err = seat.live.File.Truncate(int64(len(data)))
	}
	if err != nil {
		return objects.Refuse(objects.WriteFailed, "the session cannot be opened: %v", err).Then("free some space, and try again")
	}
	return nil
}

// leave lets go of the session, and keeps its site only if asked to.
func (seat sitting) leave(keepSite bool) {
	if keepSite {
		seat.live.Release()
	} else {
		seat.live.Remove()
	}
	seat.owner.Remove()
}
