package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/objects"
)

// whole makes Git disregard the patterns of a sparse checkout.
const whole = "core.sparseCheckout=false"

// AddWorktree checks commit out whole, with its submodules, in a new linked
// work tree at dir.
func (r *Repo) AddWorktree(ctx context.Context, dir string, commit objects.ID) (*Repo, error) {
	err := r.changeWorktrees(r.asUser("worktree", "add", "--quiet", "--detach", "--no-checkout", dir, string(commit)).withoutHooks().config(whole).run)
	if err != nil {
		return nil, err
	}
	tree, err := OpenAt(dir)
	if err != nil {
		return nil, err
	}
	err = r.shareFilterState(tree)
	if err == nil {
		err = tree.asUser("read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD").attended(ctx).withoutHooks().config(whole).run()
	}
	if err == nil {
		err = adviseOnSubmodules(tree.initSubmodules(ctx))
	}
	if err != nil {
		tree.Close()
		return nil, err
	}
	tree.checkedOut = time.Now()
	return tree, nil
}

// adviseOnSubmodules gives the likely reason why a new work tree got no submodules.
func adviseOnSubmodules(err error) error {
	if !errors.Is(err, objects.GitFailed) {
		return err
	}
	return objects.AsRefusal(err).Then("a temporary work tree fetches each submodule from its remote, so commit and push your work in it")
}

// TemporaryPrefix starts the name of each temporary work tree.
const TemporaryPrefix = "pncc-"

// scratchRoot is where r's short-lived folders go, or "" for the system's place.
// Those of a temporary work tree are removed with it, so a crash leaves none.
func (r *Repo) scratchRoot() string {
	if r.GitDir != r.CommonDir && strings.HasPrefix(filepath.Base(r.GitDir), TemporaryPrefix) {
		return r.GitDir
	}
	return ""
}

// changeWorktrees changes the list of work trees under a lock, because "git
// worktree add" dies if it meets an entry that is half made or half removed.
func (r *Repo) changeWorktrees(change func() error) error {
	turn, err := lock.Open(filepath.Join(r.CommonDir, "pncc", "worktrees"))
	if err != nil {
		return err
	}
	defer turn.Release()
	if err := turn.Wait(); err != nil {
		return err
	}
	return change()
}

// Worktrees lists the top folders of the repository's work trees.
func (r *Repo) Worktrees() (tops []string, err error) {
	fields, err := r.asUser("worktree", "list", "--porcelain", "-z").fields()
	for _, field := range fields {
		if top, found := strings.CutPrefix(field, "worktree "); found {
			tops = append(tops, top)
		}
	}
	return tops, err
}

// WorktreeHead returns the HEAD of the linked work tree at dir, even if dir
// is gone. It returns "" if there is none.
func (r *Repo) WorktreeHead(dir string) objects.ID {
	return r.Objects.Resolve("worktrees/" + filepath.Base(dir) + "/HEAD")
}

// ReconnectWorktree mends the linked work tree at dir after r has been moved.
// Its Git directory was at oldGitDir.
func (r *Repo) ReconnectWorktree(dir, oldGitDir string) error {
	if err := r.changeWorktrees(r.asUser("worktree", "repair", dir).run); err != nil {
		return err
	}
	tree, err := OpenAt(dir)
	if err != nil {
		return err
	}
	defer tree.Close()
	entries, err := os.ReadDir(tree.GitDir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(tree.GitDir, entry.Name())
		if _, err := os.Stat(path); entry.Type() == fs.ModeSymlink && err != nil {
			_ = os.Remove(path) // It led to a filter's state, and is made again below.
		}
	}
	if err := r.shareFilterState(tree); err != nil {
		return err
	}
	return tree.reconnectSubmodules(oldGitDir, tree.GitDir)
}

// reconnectSubmodules does for submodules what "git worktree repair" leaves undone.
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
			if err := r.asUser("config", "--file", filepath.Join(sub.GitDir, "config"), "core.worktree", sub.Top).run(); err != nil {
				return err
			}
			if err := os.WriteFile(sub.path(".git"), []byte("gitdir: "+sub.GitDir+"\n"), 0o666); err != nil {
				return err
			}
		}
		if err := sub.reconnectSubmodules(from, to); err != nil {
			return err
		}
	}
	return nil
}

// CheckedOutIn returns the work tree that has branch checked out, or "".
func (r *Repo) CheckedOutIn(branch string) (string, error) {
	return r.sealed("for-each-ref", "--format=%(worktreepath)", branch).line()
}

func (r *Repo) initSubmodules(ctx context.Context, settings ...string) error {
	if _, err := os.Lstat(filepath.Join(r.Top, ".gitmodules")); os.IsNotExist(err) {
		return nil
	}
	return r.asUser("submodule", "--quiet", "update", "--init", "--recursive").attended(ctx).withoutHooks().config(settings...).run()
}

// RemoveWorktree deletes the linked work tree at dir with all that is in it,
// however far its making or an earlier removal got. Its last component must be
// a name that no other work tree has had.
func (r *Repo) RemoveWorktree(dir string) error {
	if err := disk.RemoveAll(dir); err != nil {
		return err
	}
	// "worktree prune" would also forget the user's own trees that are unmounted.
	return r.changeWorktrees(func() error { return disk.RemoveAll(filepath.Join(r.CommonDir, "worktrees", filepath.Base(dir))) })
}
