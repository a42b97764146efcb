package git

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// shareFilterState lets the filters of a new linked work tree find the state
// that they keep in r's Git directory, in a folder named after them. git-crypt
// keeps its keys there, and looks for them in each work tree's own Git directory.
func (r *Repo) shareFilterState(tree *Repo) error {
	for _, s := range r.Config {
		driver, isFilter := strings.CutPrefix(strings.TrimSuffix(s.Key, ".smudge"), "filter.")
		if !isFilter || !strings.HasSuffix(s.Key, ".smudge") {
			continue
		}
		if strings.HasPrefix(driver, "git-crypt-") { // Each named key has a filter of its own.
			driver = "git-crypt"
		}
		state := filepath.Join(r.GitDir, driver)
		if info, err := os.Stat(state); err != nil || !info.IsDir() || filepath.Dir(state) != r.GitDir {
			continue
		}
		if err := os.Symlink(state, filepath.Join(tree.GitDir, driver)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// withoutUntouched drops from the changed paths of a work tree of our own each
// suspect that is exactly what Git would check out. Git calls such a file modified
// if it would store it differently today, as it would one that was committed with
// CRLF before .gitattributes said "text". That must not stop a check.
func (r *Repo) withoutUntouched(changed, suspects []string) ([]string, error) {
	if r.checkedOut.IsZero() {
		return changed, nil
	}
	suspects = slices.DeleteFunc(suspects, func(path string) bool {
		info, err := os.Lstat(filepath.Join(r.Top, path))
		return err != nil || info.ModTime().After(r.checkedOut)
	})
	if len(suspects) == 0 {
		return changed, nil
	}
	dir, err := os.MkdirTemp("", "pncc-files-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := r.asUser("checkout-index", "--prefix="+dir+"/", "-z", "--stdin").input(nulJoined(suspects)).run(); err != nil {
		return nil, err
	}
	untouched := map[string]bool{}
	for _, path := range suspects {
		untouched[path] = sameContent(filepath.Join(dir, path), filepath.Join(r.Top, path))
	}
	return slices.DeleteFunc(changed, func(path string) bool { return untouched[path] }), nil
}

func sameContent(a, b string) bool {
	first, errFirst := os.ReadFile(a)
	second, errSecond := os.ReadFile(b)
	return errFirst == nil && errSecond == nil && bytes.Equal(first, second)
}
