package git

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// How long we wait for a lock that another Git holds. An editor that refreshes
// its view of the repository holds the index for a moment.
const (
	refLockPatience   = time.Second
	indexLockPatience = 3 * time.Second
)

// metIndexLock reports whether the command failed because the index was locked.
// Git's wording depends on its version and language, but the file's name does not.
func (c *command) metIndexLock(err error) bool {
	return err != nil && strings.Contains(c.stderr.String(), c.repo.indexLock())
}

func (r *Repo) indexLock() string { return filepath.Join(r.GitDir, "index.lock") }

// awaitIndex waits until the index is not locked, and reports whether that was
// before the deadline. It never removes the lock, which is someone else's.
func (r *Repo) awaitIndex(deadline time.Time) bool {
	for time.Now().Before(deadline) {
		time.Sleep(25 * time.Millisecond)
		if _, err := os.Lstat(r.indexLock()); err != nil {
			return true
		}
	}
	return false
}

// ClearStaleLocks removes the .lock files of the refs that match a pattern, and
// reports whether there were any. The caller must know that none of our own
// writers holds them. Git's, such as a gc, never keep one as long as we wait.
func (r *Repo) ClearStaleLocks(pattern string) (cleared bool) {
	dir := filepath.Join(r.CommonDir, filepath.Dir(pattern))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		matched, _ := filepath.Match(filepath.Base(pattern)+".lock", entry.Name())
		if matched && isStale(path) && os.Remove(path) == nil {
			cleared = true
		}
	}
	return cleared
}

// isStale reports whether a lock file is still there once it is old enough to
// be stale. It waits for that if the file is younger.
func isStale(path string) bool {
	before, err := os.Lstat(path)
	if err != nil {
		return false
	}
	time.Sleep(refLockPatience/2 - time.Since(before.ModTime()).Abs())
	after, err := os.Lstat(path)
	return err == nil && after.ModTime().Equal(before.ModTime())
}
