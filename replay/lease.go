package replay

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A lease is the locks of one pass. Only ever tried and never waited for, they
// cannot deadlock.
type lease struct {
	engine    *Engine
	tree, key *lock.Lock
	// reading is what still reads the work tree.
	reading sync.WaitGroup
}

// held says that another holds a lock or a claim that a pass needs.
type held struct {
	path    string // the lock file, if it is a lock
	mode    lock.Mode
	session *verify.Session // the holder, if it is of the same request
}

func (*held) Error() string { return "the lease is held" }

func treeLockPath(gitDir string) string { return filepath.Join(gitDir, "pncc", "worktree") }

func (e *Engine) keyLockPath(keyPrefix string) string { return e.Store.LocalPath("key-" + keyPrefix) }

// enclosingVariable lists the sessions whose commands we run inside.
const enclosingVariable = "PNCC_ENCLOSING"

// enclosing lists the live sessions of this repository that started us. They
// wait for us, so we must never wait for them.
func (e *Engine) enclosing() []objects.SessionID {
	var sessions []objects.SessionID
	for id := range strings.FieldsSeq(os.Getenv(enclosingVariable) + " " + os.Getenv("PNCC_SESSION")) {
		if s := objects.SessionID(id); s.Valid() && e.live(s) {
			sessions = append(sessions, s)
		}
	}
	return sessions
}

// enclosingIn returns the enclosing session that holds a work tree, or "".
func (e *Engine) enclosingIn(repo *git.Repo) objects.SessionID {
	for _, s := range e.enclosing() {
		if e.readSite(s).GitDir == repo.GitDir {
			return s
		}
	}
	return ""
}

func nested(s objects.SessionID, what string) error {
	return objects.Refuse(objects.NestedRun, "this was started by session %s, which holds %s", s, what).
		Then("run the command without git pncc here, or with --isolate --branch NAME")
}

// lockTree locks a work tree. An enclosing session's hold serves for a shared one.
func (l *lease) lockTree(repo *git.Repo, mode lock.Mode) (err error) {
	if mode == 0 {
		return nil
	}
	if l.tree, err = lock.Try(treeLockPath(repo.GitDir), mode); l.tree != nil || err != nil {
		return err
	}
	switch s := l.engine.enclosingIn(repo); {
	case s == "":
		return &held{path: treeLockPath(repo.GitDir), mode: mode}
	case mode == lock.Exclusive:
		return nested(s, "this work tree")
	}
	return nil
}

// lockKey locks a key for all the repository's work trees, in place of any other.
func (l *lease) lockKey(keyPrefix string) (err error) {
	l.key.Remove()
	path := l.engine.keyLockPath(keyPrefix)
	if l.key, err = lock.Try(path, lock.Exclusive); l.key != nil || err != nil {
		return err
	}
	enclosing := l.engine.enclosing()
	if i := slices.IndexFunc(enclosing, func(s objects.SessionID) bool { return s.Prefix() == keyPrefix }); i >= 0 {
		return nested(enclosing[i], "this very request")
	}
	return &held{path: path, mode: lock.Exclusive}
}

// bequeath makes the locks outlive us for as long as a child of ours does.
func (l *lease) bequeath() error {
	for _, held := range []*lock.Lock{l.tree, l.key} {
		if held != nil {
			if err := held.Bequeath(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lease) releaseTree() {
	l.reading.Wait()
	l.tree.Release()
	l.tree = nil
}

func (l *lease) release() {
	l.key.Remove()
	l.key = nil
	l.releaseTree()
}
