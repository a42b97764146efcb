package lease

import (
	"sync"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/objects"
)

// A Lease is the lock on a work tree and the lock on a key. Locks are only ever
// tried, and nobody waits while holding one, so they cannot deadlock.
type Lease struct {
	registry  Registry
	tree, key *lock.Lock
	treeMode  lock.Mode
	readers   sync.WaitGroup
}

// NewLease returns a lease that holds nothing yet.
func (r Registry) NewLease() *Lease { return &Lease{registry: r} }

// Held is the error that says that someone else has a lock or a claim we need.
type Held struct {
	// Session is the holder, if it is known to work on the same request.
	Session objects.SessionID
	// Claim is set if that session runs in another clone.
	Claim *objects.Mark

	path string // of the lock file, and empty for a claim
	mode lock.Mode
}

func (*Held) Error() string { return "the lease is held" }

// LockTree locks a work tree, or returns Held. With mode 0, or the mode that
// the lease has already, it does nothing.
// Inside a session that holds the tree, that session's lock serves as a shared one.
func (l *Lease) LockTree(tree *git.Repo, mode lock.Mode) (err error) {
	if mode == 0 || l.tree != nil && l.treeMode == mode {
		return nil
	}
	path := treePath(tree.GitDir)
	l.treeMode = mode
	l.tree, err = lock.Try(path, mode)
	if l.tree != nil || err != nil {
		return err
	}
	switch nested := l.registry.RefuseNested(tree); {
	case nested == nil:
		return &Held{path: path, mode: mode}
	case mode == lock.Exclusive:
		return nested
	}
	return nil
}

// LockKey locks a key for all the repository's work trees, or returns Held. It
// lets go of the key that the lease had before.
func (l *Lease) LockKey(keyPrefix string) (err error) {
	l.key.Remove()
	path := l.registry.keyPath(keyPrefix)
	l.key, err = lock.Try(path, lock.Exclusive)
	if l.key != nil || err != nil {
		return err
	}
	for _, id := range l.registry.Enclosing() {
		if id.Prefix() == keyPrefix {
			return nested(id, "this very request")
		}
	}
	return &Held{path: path, mode: lock.Exclusive}
}

// LockChecks takes the lock that each running check holds, or returns Held. A
// check that must run alone takes it exclusively. Children inherit it.
func (r Registry) LockChecks(mode lock.Mode) (*lock.Lock, error) {
	l, err := lock.Try(r.checksPath(), mode)
	if err != nil {
		return nil, err
	}
	if l == nil {
		return nil, &Held{path: r.checksPath(), mode: mode}
	}
	if err := l.Inherit(); err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}

// ReadTree starts read in the background, and keeps the tree locked until it ends.
func (l *Lease) ReadTree(read func()) { l.readers.Go(read) }

// Inherit makes our children hold the locks too, so that a command that
// survives us still keeps others out.
func (l *Lease) Inherit() error {
	if err := l.InheritTree(); err != nil || l.key == nil {
		return err
	}
	return l.key.Inherit()
}

// InheritTree is Inherit for the work tree's lock alone.
func (l *Lease) InheritTree() error {
	if l.tree == nil {
		return nil
	}
	return l.tree.Inherit()
}

// Release lets go of both locks.
func (l *Lease) Release() {
	l.key.Remove()
	l.key = nil
	l.readers.Wait()
	l.tree.Release()
	l.tree = nil
}
