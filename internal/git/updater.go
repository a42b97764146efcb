package git

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/git-pncc/internal/crash"
	"example.com/git-pncc/objects"
)

// An Update moves a ref from Old to New. An empty id means that there is no ref.
type Update struct {
	Name     string
	Old, New objects.ID
}

// lockPatience is how long Git waits for a ref's .lock before it gives up.
const lockPatience = time.Second

// An Updater changes refs through one "git update-ref".
type Updater struct {
	repo    *Repo
	inherit *os.File
	process *process
}

// NewUpdater returns an updater whose process keeps inherit open, so that a
// lock on that file lasts until an update under way has ended.
func (r *Repo) NewUpdater(inherit *os.File) *Updater { return &Updater{repo: r, inherit: inherit} }

// Start starts the process ahead of the first update.
func (u *Updater) Start() (err error) {
	if u.process = u.process.ifAlive(); u.process == nil {
		u.process, err = u.repo.git("update-ref", "--no-deref", "--stdin").durable().
			config(fmt.Sprint("core.filesRefLockTimeout=", lockPatience.Milliseconds()),
				fmt.Sprint("reftable.lockTimeout=", 5*lockPatience.Milliseconds())).start(u.inherit)
	}
	return err
}

// Apply makes the updates durably, or none if a ref is not at its old value.
// A crash can leave some made, so each must be safe alone.
func (u *Updater) Apply(updates ...Update) error {
	if err := u.Start(); err != nil {
		return err
	}
	zero := objects.ID(strings.Repeat("0", len(u.repo.Format.Tree(nil).ID)))
	// After "start", Git rolls back if we die before "commit" is sent.
	request := []byte("start\n")
	var written []string
	for _, up := range updates {
		request = fmt.Appendf(request, "update %s %s %s\n", up.Name, cmp.Or(up.New, zero), cmp.Or(up.Old, zero))
		if up.New != "" {
			written = append(written, up.Name)
		}
	}
	crash.Point()
	_, _ = u.process.in.Write(append(request, "commit\n"...)) // if Git has died, there is no answer
	const success = "start: ok\ncommit: ok\n"
	answer := make([]byte, len(success))
	if _, err := io.ReadFull(u.process.out, answer); err != nil || string(answer) != success {
		return writeFailed("Git could not update "+updates[0].Name, u.Close())
	}
	return u.repo.syncRefs(written...)
}

// Close ends the process. The next update starts another.
func (u *Updater) Close() error {
	process := u.process
	u.process = nil
	return process.finish()
}

// PIDs lists the process that u keeps running, if any.
func (u *Updater) PIDs() []int { return u.process.pids() }

// ClearStaleLocks removes the .lock files of the refs that match a pattern, and
// reports whether there were any. The caller must know that none of our own
// writers holds them; Git's, such as a gc, never keep one as long as this.
func (r *Repo) ClearStaleLocks(pattern string) (cleared bool) {
	dir := filepath.Join(r.CommonDir, filepath.Dir(pattern))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if matched, _ := filepath.Match(filepath.Base(pattern)+".lock", entry.Name()); matched && outstays(path) {
			cleared = os.Remove(path) == nil || cleared
		}
	}
	return cleared
}

// outstays reports whether a lock file is still there once it is old enough to
// be stale. It waits for that if the file is younger.
func outstays(path string) bool {
	before, err := os.Lstat(path)
	if err != nil {
		return false
	}
	time.Sleep(lockPatience/2 - time.Since(before.ModTime()).Abs())
	after, err := os.Lstat(path)
	return err == nil && after.ModTime().Equal(before.ModTime())
}
