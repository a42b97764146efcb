package git

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A TreeStamp changes whenever HEAD moves or a tracked file is written, even if
// that is then undone.
type TreeStamp [sha256.Size]byte

// StampTree returns the work tree's stamp. It reads no file's content.
func (r *Repo) StampTree() (TreeStamp, error) {
	files, err := r.asUser("ls-files", "-z", "--recurse-submodules").fields()
	if err != nil {
		return TreeStamp{}, err
	}
	hash := sha256.New()
	stamp := func(path string) {
		var st unix.Stat_t
		_ = unix.Lstat(path, &st) // A file that is absent has a stamp too.
		fmt.Fprintln(hash, st.Ctim.Nano(), st.Mtim.Nano(), st.Size, st.Ino)
	}
	for _, file := range files {
		stamp(filepath.Join(r.Top, file))
	}
	// A switch to a branch that only adds files writes none of those above.
	stamp(filepath.Join(r.GitDir, "HEAD"))
	moves, _ := r.sealed("rev-list", "--walk-reflogs", "--count", "HEAD", "--").line() // There may be no reflog.
	fmt.Fprintln(hash, moves)
	return TreeStamp(hash.Sum(nil)), nil
}

// HidesModes reports whether a tracked file is executable and its entry is not,
// or the reverse, while core.fileMode keeps that out of the status.
func (r *Repo) HidesModes() (bool, error) {
	if noticed, isSet := ParseBool(r.Config.Get("core.filemode")); noticed || !isSet {
		return false, nil
	}
	changed, err := r.asUser("status", "--porcelain", "-z", "--untracked-files=no", "--ignore-submodules=none").
		config("core.fileMode=true").environ("GIT_OPTIONAL_LOCKS=0").fields()
	return len(changed) > 0, err
}
