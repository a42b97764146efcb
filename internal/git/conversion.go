package git

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// This file makes the files of a work tree of ours come out as they do in the
// user's: with the same line endings, and through the same filters.

// conversionSettings are those that decide what a blob looks like as a file.
func (r *Repo) conversionSettings() Config {
	return r.Config.only(func(s Setting) bool {
		return s.isAmong("filter.", "core.autocrlf", "core.eol", "core.symlinks", "core.attributesfile",
			"core.ignorecase", "core.precomposeunicode", "lfs.fetchinclude", "lfs.fetchexclude")
	})
}

// Conversion digests all that is outside a tree and decides what its files look like.
func (r *Repo) Conversion() [sha256.Size]byte {
	home := os.Getenv("HOME")
	global := cmp.Or(r.Config.Get("core.attributesfile"),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config"), "git", "attributes"))
	if rest, ok := strings.CutPrefix(global, "~/"); ok {
		global = filepath.Join(home, rest)
	}
	globalRules, _ := os.ReadFile(global)
	localRules, _ := os.ReadFile(filepath.Join(r.CommonDir, "info", "attributes"))
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", r.conversionSettings(), globalRules, localRules, os.Getenv("GIT_LFS_SKIP_SMUDGE")))
}

// filtersAtHome makes each filter start in the user's work tree, where a
// relative path finds its script or its key. Git LFS needs neither, and looks
// at the very file that it is asked about.
func (r *Repo) filtersAtHome() []Setting {
	const goHome = `cd "$PNCC_WORKTREE" || exit; GIT_WORK_TREE=$PWD; unset GIT_INDEX_FILE; `
	if r.Top == "" {
		return nil
	}
	var filters []Setting
	for _, s := range r.Config {
		isCommand := slices.Contains([]string{".clean", ".smudge", ".process"}, path.Ext(s.Key))
		if isCommand && s.isAmong("filter.") && !s.isAmong("filter.lfs.") && r.Config.Get(s.Key) != "" {
			filters = append(filters, Setting{s.Key, goHome + r.Config.Get(s.Key)})
		}
	}
	return filters
}

// gitCrypt names both a filter and the folder that has its keys. It looks for
// that folder in each work tree's own Git directory.
const gitCrypt = "git-crypt"

// shareFilterState lets the filters of a new linked work tree find the state
// that they keep in r's Git directory, in a folder named after them.
func (r *Repo) shareFilterState(tree *Repo) error {
	for _, s := range r.Config {
		driver, isFilter := strings.CutPrefix(strings.TrimSuffix(s.Key, ".smudge"), "filter.")
		if !isFilter || !strings.HasSuffix(s.Key, ".smudge") {
			continue
		}
		if strings.HasPrefix(driver, gitCrypt+"-") { // Each named key has a filter of its own.
			driver = gitCrypt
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

// copyFilterFiles is shareFilterState for a private work tree, which also lacks the
// source's attributes. A check may ruin what it finds in .git, so it gets a copy,
// and only of the keys: another filter's folder may hold every large file.
func (p Private) copyFilterFiles() error {
	err := copyFile(filepath.Join(p.Source.CommonDir, "info", "attributes"), filepath.Join(p.gitDir(), "info", "attributes"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	keys := filepath.Join(p.Source.GitDir, gitCrypt)
	if _, err := os.Stat(keys); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.CopyFS(filepath.Join(p.gitDir(), gitCrypt), os.DirFS(keys))
}
