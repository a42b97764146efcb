// Package lock provides the kernel's file locks. A lock belongs to an open
// file, not to a process id or a clock: it ends when its last holder does.
package lock

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/git-pncc/objects"
)

// A Mode says whether others may hold a lock at the same time.
type Mode int

// The modes of a lock.
const (
	Shared    Mode = unix.LOCK_SH
	Exclusive Mode = unix.LOCK_EX
)

// A Lock is an open lock file.
type Lock struct {
	File      *os.File
	inherited *os.File
}

// Open opens the lock file at path, creating it if need be, without locking it.
func Open(path string) (*Lock, error) {
	file, err := openExisting(path)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = create(path)
	}
	if err != nil {
		return nil, objects.Refuse(objects.WriteFailed, "%w: %w", ErrUnwritable, err).
			Then("make the repository writable and free some space; " +
				"a replay, inspect, log and verify work without writing")
	}
	return &Lock{File: file}, nil
}

// ErrUnwritable means that a lock's file cannot be made, as in a repository that
// is read-only or on a disk that is full.
var ErrUnwritable = errors.New("the repository cannot be locked")

// openExisting opens a lock file for writing, without which NFS grants no
// exclusive lock. If that is not allowed it opens the file for reading, which is
// enough on a local disk.
func openExisting(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return os.Open(path)
	}
	return file, err
}

// create makes a lock file that all who may write to its directory may write too,
// whatever the umask. The members of a shared repository need that on NFS.
func create(path string) (*os.File, error) {
	dir, err := os.Stat(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		if err := makeDir(filepath.Dir(path)); err != nil {
			return nil, err
		}
		dir, err = os.Stat(filepath.Dir(path))
	}
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if errors.Is(err, fs.ErrPermission) {
		// Another member may have made it just now.
		if theirs, err := openExisting(path); err == nil {
			return theirs, nil
		}
	}
	if err == nil {
		_ = file.Chmod(dir.Mode().Perm() & 0o666) // Only its maker may, and has.
	}
	return file, err
}

// makeDir gives a new directory its parent's mode, as core.sharedRepository needs.
func makeDir(dir string) error {
	parent, err := os.Stat(filepath.Dir(dir))
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return os.Chmod(dir, parent.Mode())
}

// Try takes the lock at path. It returns nil if someone else holds it.
func Try(path string, mode Mode) (*Lock, error) {
	for {
		l, err := Open(path)
		if err != nil {
			return nil, err
		}
		err = flock(l.File, int(mode)|unix.LOCK_NB)
		if err == nil && l.isAtPath() {
			return l, nil
		}
		_ = l.File.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		// The last holder removed the file between our opening and locking it.
	}
}

// Held reports whether anyone holds the lock at path exclusively. It changes
// nothing. A lock that cannot be probed counts as held.
func Held(path string) bool { return Blocks(path, Shared) }

// Blocks reports whether the lock at path could not be taken now in this mode.
func Blocks(path string, mode Mode) bool {
	file, err := openExisting(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	probe := Lock{File: file}
	defer probe.Release()
	return flock(file, int(mode)|unix.LOCK_NB) != nil
}

// Wait blocks until it holds l exclusively.
func (l *Lock) Wait() error { return flock(l.File, unix.LOCK_EX) }

// Inherit makes every child started from now on hold l too, so that the lock
// outlives a killed parent. The descriptor is high to stay clear of the ones
// that shell scripts redirect.
func (l *Lock) Inherit() error {
	fd, err := unix.FcntlInt(l.File.Fd(), unix.F_DUPFD, 100)
	if err != nil {
		return &fs.PathError{Op: "dup", Path: l.File.Name(), Err: err}
	}
	l.inherited = os.NewFile(uintptr(fd), l.File.Name())
	return nil
}

// Unlock ends the hold for this process and for every child that shares it.
func (l *Lock) Unlock() { _ = flock(l.File, unix.LOCK_UN) }

// Release unlocks and closes l. It does nothing to a nil lock.
func (l *Lock) Release() {
	if l == nil {
		return
	}
	l.Unlock()
	l.Close()
}

// Close ends this process's hold alone. The lock lasts while a child shares it.
func (l *Lock) Close() {
	_ = l.File.Close()
	_ = l.inherited.Close()
}

// Remove releases an exclusive lock and deletes its file.
func (l *Lock) Remove() {
	if l != nil && l.isAtPath() {
		_ = os.Remove(l.File.Name())
	}
	l.Release()
}

func (l *Lock) isAtPath() bool {
	ours, err := l.File.Stat()
	there, pathErr := os.Stat(l.File.Name())
	return err == nil && pathErr == nil && os.SameFile(ours, there)
}

func flock(file *os.File, how int) error {
	for {
		switch err := unix.Flock(int(file.Fd()), how); {
		case err == nil:
			return nil
		case errors.Is(err, syscall.EBADF) || errors.Is(err, syscall.ENOLCK):
			return objects.Refuse(objects.WriteFailed, "%w: the file system grants no lock on %q: %w",
				ErrUnwritable, file.Name(), err).
				Then("on NFS, make that file writable for you, and mount with locking on")
		case !errors.Is(err, syscall.EINTR):
			return &fs.PathError{Op: "flock", Path: file.Name(), Err: err}
		}
	}
}
