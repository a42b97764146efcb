package git

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// This file decides what the files of a work tree of ours look like. Those of a
// private one follow the commit's own attributes, and use the user's filter programs.

// strangersSettings undo those of the user's settings that would make a private
// work tree differ from a stranger's clone.
func strangersSettings() Config {
	return Config{
		{"attr.tree", "refs/none"}, // Git ignores a tree that does not exist.
		{"core.attributesfile", os.DevNull},
		{"core.autocrlf", "false"},
		{"core.eol", "lf"},
		{"core.excludesfile", os.DevNull},
		{"core.filemode", "true"},
		{"core.safecrlf", "false"},
		{"core.symlinks", "true"},
	}
}

// conversionSettings are those of the user's that still apply in a private work tree.
func (r *Repo) conversionSettings() Config {
	return r.Config.only(func(s Setting) bool {
		return s.isAmong("filter.", "core.ignorecase", "core.precomposeunicode", "lfs.fetchinclude", "lfs.fetchexclude")
	})
}

// Conversion digests all that is outside a tree and decides what its files look like.
func (r *Repo) Conversion() [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q", r.conversionSettings(), os.Getenv("GIT_LFS_SKIP_SMUDGE")))
}

// filtersAtHome makes each filter start in the user's repository, where it finds
// its store, and in the work tree, where a relative path finds its script or its
// key. Git LFS stays where it is, and looks at the very file that it is asked about.
func (r *Repo) filtersAtHome() []Setting {
	const (
		toRepository = `GIT_DIR=$PNCC_GIT_DIR; `
		toWorktree   = `cd "$PNCC_WORKTREE" || exit; GIT_WORK_TREE=$PWD; unset GIT_INDEX_FILE; `
	)
	var filters []Setting
	for _, s := range r.Config {
		isCommand := slices.Contains([]string{".clean", ".smudge", ".process"}, path.Ext(s.Key))
		command := r.Config.Get(s.Key)
		if !isCommand || !s.isAmong("filter.") || command == "" {
			continue
		}
		if r.Top != "" && !s.isAmong("filter.lfs.") {
			command = toWorktree + command
		}
		filters = append(filters, Setting{s.Key, toRepository + command})
	}
	return filters
}

// gitCrypt names both a filter and the folder that has its keys. It looks for
// that folder in each work tree's own Git directory.
const gitCrypt = "git-crypt"

// copyFilterKeys gives another Git directory a copy of r's keys, which it may then ruin.
func (r *Repo) copyFilterKeys(gitDir string) error {
	keys := filepath.Join(r.GitDir, gitCrypt)
	if _, err := os.Stat(keys); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.CopyFS(filepath.Join(gitDir, gitCrypt), os.DirFS(keys))
}
