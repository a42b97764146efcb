package cache

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/internal/sys/lock"
)

const (
	lockName = "lock"
	// occupantsName is the lock that a command and all that it starts hold.
	occupantsName = "occupants"
	// takenName marks a slot from Take to Release.
	takenName = "taken"
	// secretsName is a folder that must not outlast the slot's holder.
	secretsName    = "secrets"
	slotNameLength = 6
	// A slot's name starts as its pool's does, so that Take need not open every slot.
	poolPrefixLength = 2
)

// A Slot is a folder that one process uses at a time. No two ever have the
// same path, so a process whose slot was deleted cannot stray into another's.
type Slot struct {
	// Path has no symbolic link in it.
	Path string
	// Lock is the hold on the slot.
	Lock *lock.Lock
}

// Take takes a free slot of the pool that these values name, or makes one. It
// prefers the one that user had last, and never waits.
func (d Dir) Take(pool []string, user string) (Slot, error) {
	slot, err := d.take(hash(pool...), "used-by-"+hash(user))
	if err != nil {
		return Slot{}, Unusable(err)
	}
	return slot, nil
}

func (d Dir) take(pool, note string) (Slot, error) {
	dir, err := d.make(".")
	if err != nil {
		return Slot{}, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return Slot{}, err
	}
	paths := slices.DeleteFunc(list(dir), func(path string) bool {
		return !strings.HasPrefix(filepath.Base(path), pool[:poolPrefixLength]) || poolOf(path) != pool
	})
	slices.SortStableFunc(paths, func(a, b string) int {
		return modified(filepath.Join(b, note)).Compare(modified(filepath.Join(a, note)))
	})
	for _, path := range paths {
		// A slot that cannot be locked is passed over like one that is in use.
		held, _ := tryLock(path)
		if held != nil && poolOf(path) == pool && !wasAbandoned(path) {
			return Slot{path, held}.noteUse(note)
		}
		held.Release()
	}
	slot, err := newSlot(dir, pool)
	if err != nil {
		return Slot{}, err
	}
	return slot.noteUse(note)
}

// newSlot gives a slot a short name, since the path of a socket in it may have only 103 bytes.
func newSlot(dir, pool string) (Slot, error) {
	for {
		name := pool[:poolPrefixLength] + strings.ToLower(rand.Text())
		path := filepath.Join(dir, name[:slotNameLength])
		if err := os.Mkdir(path, 0o700); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return Slot{}, err
		}
		held, err := tryLock(path)
		if err != nil {
			return Slot{}, err
		}
		if held == nil {
			continue // Another process is tidying it away.
		}
		if _, err := held.File.WriteString(pool); err != nil {
			held.Release()
			return Slot{}, err
		}
		return Slot{path, held}, nil
	}
}

func slotsIn(dir string) []string {
	others := []string{markerName, logsName, outputsName, setupsName}
	return slices.DeleteFunc(list(dir), func(path string) bool {
		return slices.Contains(others, filepath.Base(path)) || !isOwnFolder(path)
	})
}

// poolOf reads a slot's pool from its lock. So a slot whose lock was deleted,
// and in which a check may still be at work, is in no pool.
func poolOf(slot string) string {
	pool, _ := os.ReadFile(filepath.Join(slot, lockName))
	return string(pool)
}

// wasAbandoned reports whether the last holder of a free slot died. Nobody has then ended
// what its commands left running, and a daemon could write there during a later check.
func wasAbandoned(slot string) bool { return !modified(filepath.Join(slot, takenName)).IsZero() }

// tryLock returns nil for a slot that is taken, or that still has occupants.
func tryLock(slot string) (*lock.Lock, error) {
	held, err := lock.Try(filepath.Join(slot, lockName), lock.Exclusive)
	if held != nil && lock.Held(filepath.Join(slot, occupantsName)) {
		held.Release()
		return nil, nil
	}
	return held, err
}

// Occupy makes each process that is started before leave is called keep the slot
// from being taken again, for as long as that process lives.
func (s Slot) Occupy() (leave func(), err error) {
	occupants, err := lock.Try(filepath.Join(s.Path, occupantsName), lock.Exclusive)
	if occupants == nil {
		return nil, Unusable(cmp.Or(err, errors.New("a process of an earlier check is still at work there")))
	}
	if err := occupants.Inherit(); err != nil {
		occupants.Release()
		return nil, err
	}
	return occupants.Close, nil
}

// noteUse dates the slot for Tidy, and the note for the same user's next Take.
func (s Slot) noteUse(note string) (Slot, error) {
	for _, name := range []string{lockName, note, takenName} {
		if err := touch(filepath.Join(s.Path, name), time.Now()); err != nil {
			s.Lock.Release()
			return Slot{}, err
		}
	}
	return s, nil
}

// SecretsDir is a path for files that may hold a token. Release removes them.
func (s Slot) SecretsDir() string { return filepath.Join(s.Path, secretsName) }

// removeSecrets stands in for the Release of each holder that was killed.
func (d Dir) removeSecrets() {
	for _, slot := range slotsIn(d.path) {
		if _, err := os.Lstat(filepath.Join(slot, secretsName)); err != nil {
			continue
		}
		if held, _ := lock.Try(filepath.Join(slot, lockName), lock.Exclusive); held != nil {
			_ = disk.RemoveAll(filepath.Join(slot, secretsName))
			held.Release()
		}
	}
}

// Release gives the slot up.
func (s Slot) Release() {
	_ = disk.RemoveAll(s.SecretsDir()) // If this fails, only the user can read it.
	now := time.Now()
	_ = os.Chtimes(filepath.Join(s.Path, lockName), now, now) // Its size may have changed until now.
	_ = os.Remove(filepath.Join(s.Path, takenName))           // If this fails, it is only not used again.
	s.Lock.Release()
}

// Exists reports whether the slot is still there.
func (s Slot) Exists() bool {
	ours, err := s.Lock.File.Stat()
	there, pathErr := os.Stat(filepath.Join(s.Path, lockName))
	return err == nil && pathErr == nil && os.SameFile(ours, there)
}

func touch(path string, now time.Time) error {
	if os.Chtimes(path, now, now) == nil {
		return nil
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return os.Chtimes(path, now, now)
}

// modified returns the zero time for a file that is absent.
func modified(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
