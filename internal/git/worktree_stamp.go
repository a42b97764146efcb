package git

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"example.com/git-pncc/objects"
)

// WorktreeStamp returns a digest that changes when HEAD's files or those of the work tree
// do, in submodules too. If Git cannot tell, the stamp is like no other.
func (r *Repo) WorktreeStamp() objects.Digest {
	head, _ := r.Head() // A branch without commits has no files.
	parts := []string{string(head.Tree)}
	entries, err := r.asUser("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--no-branch",
		"--ignore-submodules=none").noticingEdits().environ("GIT_OPTIONAL_LOCKS=0").fields()
	if err != nil {
		parts = append(parts, time.Now().String())
	}
	for _, entry := range entries {
		path := filepath.Join(r.Top, entry[len("XY "):])
		var stat unix.Stat_t
		_ = unix.Lstat(path, &stat) // That of a deleted file is zero.
		stamp := fmt.Sprint(stat.Size, stat.Mode, stat.Mtim, stat.Ctim)
		if _, err := os.Lstat(filepath.Join(path, ".git")); err == nil {
			if inner, err := OpenAt(path); err == nil && inner.Top != r.Top {
				stamp = string(inner.WorktreeStamp())
				inner.Close()
			}
		}
		parts = append(parts, path, stamp)
	}
	return objects.Sum("work tree", parts...)
}
