package workspace

import (
	"context"
	"os"
	"path/filepath"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

func temporaryName(id objects.SessionID) string { return git.TemporaryPrefix + string(id) }

// Isolate gives the session a temporary linked work tree of its starting commit,
// and calls setup there. Until HoldsWork is called, the tree may be removed
// with all that is in it.
func (w *Workspace) Isolate(ctx context.Context, setup func(dir string) error) error {
	Sweep(w.store, w.notice)
	dir, err := filepath.Abs(filepath.Join(os.TempDir(), temporaryName(w.id)))
	if err != nil {
		return err
	}
	// The site comes first, so that a crash at any later point can be tidied up.
	w.site.CommonDir = w.store.Repo.CommonDir
	w.site.Top = dir
	w.site.Isolated = true
	w.site.Disposable = true
	if err := w.hold.Write(w.site); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return objects.Refuse(objects.WriteFailed, "a temporary work tree cannot be made: %w", err).Then("set TMPDIR to a writable directory")
	}
	tree, err := w.store.Repo.AddWorktree(ctx, dir, w.start)
	if err != nil {
		return err
	}
	if err := w.Use(tree, ""); err != nil {
		return err
	}
	if err := w.temporary.LockTree(tree, lock.Exclusive); err != nil {
		return err
	}
	if err := w.temporary.InheritTree(); err != nil {
		return err
	}
	if err := setup(tree.Top); err != nil {
		return err
	}
	status, err := tree.Status()
	if err != nil {
		return err
	}
	if refusal := verify.CleanAt(status, w.start); refusal != nil {
		return objects.Refuse(objects.SetupFailed, "after checkout and setup, the temporary tree is not clean at %s", w.start.Short()).
			With(refusal.Detail).About(refusal.Paths()...).Then("make setup write only files that Git ignores")
	}
	return nil
}

// HoldsWork says that from now on, what is in the temporary tree must be saved
// before the tree is removed.
func (w *Workspace) HoldsWork() error {
	w.site.Disposable = false
	return w.hold.Write(w.site)
}

// WarnOfMissingHooks tells of hooks that are ignored files, as husky's are. The
// temporary tree lacks them, and Git skips a missing hook without a word.
func (w *Workspace) WarnOfMissingHooks() {
	repo := w.store.Repo
	hooks := repo.Config.Get("core.hookspath")
	if hooks != "" && !filepath.IsAbs(hooks) && exists(filepath.Join(repo.Top, hooks)) && !exists(filepath.Join(w.Tree.Top, hooks)) {
		w.notice.Warnf("core.hooksPath is %q, which the temporary tree lacks, so no commit hook will run; install the hooks with --setup", hooks)
	}
}
