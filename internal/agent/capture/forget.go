package capture

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"example.com/git-pncc/refs"
)

// Forget deletes what has waited for a commit for more than age, in all work trees.
// An age of zero leaves nothing behind. Commits that are already made get their
// captures first. It reports whether there was anything to look through.
func Forget(store *refs.Store, age time.Duration) (found bool, err error) {
	repo := store.Repo
	// Without its promise, a commit that names a capture could never be pushed.
	if err := Finish(store); err != nil && len(promiseFiles(repo)) > 0 {
		return false, err
	}
	cutoff := time.Now().Add(-age)
	removePromises(repo, cutoff)
	linked, _ := fs.Glob(os.DirFS(repo.CommonDir), "worktrees/*")
	for _, gitDir := range append(linked, ".") {
		dir := dirIn(filepath.Join(repo.CommonDir, gitDir))
		if _, absent := os.Stat(dir); absent != nil {
			continue
		}
		found = true
		if age == 0 {
			err = errors.Join(err, os.RemoveAll(dir))
			continue
		}
		err = errors.Join(err, update(repo, dir, func(s *state) error {
			s.expire(cutoff)
			return nil
		}))
	}
	return found, err
}
