package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/git-pncc/objects"
)

// noHooks keeps the user's hooks out of work that is not the user's own.
const noHooks = "core.hooksPath=" + os.DevNull

// AddWorktree checks commit out whole, with its submodules, in a new linked
// work tree at dir.
func (r *Repo) AddWorktree(ctx context.Context, dir string, commit objects.ID) (*Repo, error) {
	// "worktree add" would copy the patterns of a sparse checkout.
	err := r.git("worktree", "add", "--quiet", "--detach", dir, string(commit)).attended(ctx).
		config(noHooks, "core.sparseCheckout=false").run()
	if err != nil {
		return nil, err
	}
	tree, err := OpenAt(dir)
	if err != nil {
		return nil, err
	}
	if err := tree.initSubmodules(ctx); err != nil {
		tree.Close()
		return nil, err
	}
	return tree, nil
}

func (r *Repo) initSubmodules(ctx context.Context, settings ...string) error {
	if _, err := os.Lstat(filepath.Join(r.Top, ".gitmodules")); os.IsNotExist(err) {
		return nil
	}
	return r.git("submodule", "--quiet", "update", "--init", "--recursive").attended(ctx).config(settings...).run()
}

// RemoveWorktree deletes the linked work tree at dir with all that is in it,
// however far its making or an earlier removal got. Its last component must be
// a name that no other work tree has had.
func (r *Repo) RemoveWorktree(dir string) error {
	if err := RemoveAll(dir); err != nil {
		return err
	}
	// "worktree prune" would also forget the user's own trees that are unmounted.
	return RemoveAll(filepath.Join(r.CommonDir, "worktrees", filepath.Base(dir)))
}

// RemoveAll deletes dir, read-only directories included: build tools leave them.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
