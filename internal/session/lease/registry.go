// Package lease decides who may work where. It owns the locks on work trees,
// keys and sessions, the waiting for them, and the note of where a session ran.
//
// All of it is local to one machine, and none of it is evidence. It reads no
// ref and no record.
package lease

import (
	"os"
	"path/filepath"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/objects"
)

// A Registry is the folder that has one repository's lock files.
type Registry struct{ dir string }

// In returns the registry that all work trees of repo share, with the repositories of its isolated runs.
func In(repo *git.Repo) Registry { return Registry{filepath.Join(repo.SourceDir(), "pncc")} }

const sitePrefix = "session-"

func (r Registry) sitePath(id objects.SessionID) string {
	return filepath.Join(r.dir, sitePrefix+string(id))
}

func (r Registry) ownerPath(id objects.SessionID) string {
	return filepath.Join(r.dir, "owner-"+string(id))
}

func (r Registry) keyPath(keyPrefix string) string { return filepath.Join(r.dir, "key-"+keyPrefix) }

func (r Registry) checksPath() string { return filepath.Join(r.dir, "checks") }

func treePath(gitDir string) string { return filepath.Join(gitDir, "pncc", "worktree") }

// WasLocked reports whether the work tree with this Git directory has ever been
// locked. A linked tree that was removed and added again has not.
func WasLocked(gitDir string) bool {
	_, err := os.Lstat(treePath(gitDir))
	return err == nil
}

// Live reports whether the session's git pncc, or anything it started, still runs.
func (r Registry) Live(id objects.SessionID) bool { return lock.Held(r.sitePath(id)) }

// Owned reports whether the session's git pncc itself still runs.
func (r Registry) Owned(id objects.SessionID) bool { return lock.Held(r.ownerPath(id)) }

// Occupied reports whether a command still runs in the session's temporary tree.
func (r Registry) Occupied(id objects.SessionID) bool {
	site := r.Site(id)
	return site.Isolated && site.GitDir != "" && lock.Held(treePath(site.GitDir))
}

// Sessions lists the sessions that have a site, live or dead.
func (r Registry) Sessions() []objects.SessionID {
	entries, _ := os.ReadDir(r.dir) // The folder is absent until something is stored.
	var sessions []objects.SessionID
	for _, entry := range entries {
		if id, ok := strings.CutPrefix(entry.Name(), sitePrefix); ok && objects.SessionID(id).Valid() {
			sessions = append(sessions, objects.SessionID(id))
		}
	}
	return sessions
}
