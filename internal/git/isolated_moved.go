package git

import (
	"errors"
	"path/filepath"
	"strings"
)

// Reconnect mends the temporary tree at top after r has been moved, which has taken
// that tree's Git directory from one path to another.
func (r *Repo) Reconnect(top, from, to string) error {
	if err := r.connect(top, to); err != nil {
		return err
	}
	tree, err := OpenAt(top)
	if err != nil {
		return err
	}
	defer tree.Close()
	return tree.reconnectSubmodules(from, to)
}

func (r *Repo) reconnectSubmodules(from, to string) error {
	flags, err := r.readIndexFlags(true)
	if err != nil {
		return err
	}
	for _, dir := range flags.submodules {
		sub, checkedOut := r.submodule(dir)
		if !checkedOut {
			continue
		}
		if below, moved := strings.CutPrefix(sub.GitDir, from+"/"); moved {
			sub.GitDir = filepath.Join(to, below)
			setTop := r.asUser("config", "--file", filepath.Join(sub.GitDir, "config"), "core.worktree", sub.Top)
			if err := errors.Join(setTop.run(), writeGitFile(sub.Top, sub.GitDir)); err != nil {
				return err
			}
		}
		if err := sub.reconnectSubmodules(from, to); err != nil {
			return err
		}
	}
	return nil
}
