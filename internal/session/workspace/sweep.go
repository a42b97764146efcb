package workspace

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Sweep tidies up after dead sessions. It saves and removes their temporary
// trees, and forgets the sites of those that are no longer open.
func Sweep(store *refs.Store, sink notice.Sink) {
	registry := lease.In(store.Repo)
	for _, id := range registry.Sessions() {
		if registry.Live(id) || registry.Owned(id) || registry.Occupied(id) {
			continue
		}
		if w, err := Acquire(store, id, "", sink); err == nil {
			w.releaseDead()
		}
	}
}

// releaseDead releases a workspace at the stage that the store shows.
func (w *Workspace) releaseDead() {
	target, err := verify.Reader{Store: w.store}.Resolve(string(w.id))
	switch s := target.Named; {
	case errors.Is(err, objects.NotFound):
		w.Release(NotOpen)
	case err != nil || s.Err != nil:
		w.hold.Release() // What is damaged is not ours to tidy.
	case s.Stored == nil:
		w.Release(NotOpen)
	case s.InLedger():
		w.start = s.Request.StartHead
		w.Release(NotOpen)
	default:
		w.start = s.Request.StartHead
		w.Release(StageOf(s))
	}
}

// removeTemporary removes the temporary tree, unless it is still needed or
// holds work that no commit can. It reports whether the tree is gone.
func (w *Workspace) removeTemporary(stage Stage) bool {
	defer w.temporary.Release()
	if w.Tree != nil {
		defer w.Tree.Close()
	}
	// The path comes from a file, and is about to be deleted with all in it.
	if filepath.Base(w.site.Top) != temporaryName(w.id) {
		return true
	}
	if stage == AwaitingCheckpoint && exists(w.site.Top) {
		return false
	}
	err := w.salvageTemporary()
	if err == nil {
		err = w.store.Repo.RemoveWorktree(w.site.Top)
	}
	if err != nil {
		w.notice.Warn("the temporary work tree "+text.Shell(w.site.Top)+" is kept, so that no work is lost", err)
	}
	return err == nil
}

// isForeign reports whether the temporary tree belongs to another repository,
// of which this one is a copy. A command may be running in it.
func (w *Workspace) isForeign() bool {
	ours := w.store.Repo.CommonDir
	if w.site.CommonDir == ours {
		return false
	}
	if exists(filepath.Join(w.site.Top, ".git")) {
		if tree, err := git.OpenAt(w.site.Top); err == nil {
			defer tree.Close()
			return tree.CommonDir != ours
		}
	}
	return exists(w.site.CommonDir) // A tree that is half made cannot tell us.
}

// salvageTemporary makes sure that removing the temporary tree loses nothing
// but files that Git ignores.
func (w *Workspace) salvageTemporary() (err error) {
	if w.site.Disposable || w.start == "" {
		return nil
	}
	repo := w.store.Repo
	end := cmp.Or(repo.Objects.Resolve(refs.Checkpoint.Ref(w.id)), w.start)
	if !exists(filepath.Join(w.site.Top, ".git")) {
		return w.salvageRemains(end)
	}
	if w.Tree == nil {
		if w.Tree, err = git.OpenAt(w.site.Top); err != nil {
			return err
		}
		defer w.Tree.Close()
	}
	if err := w.returnTo(end); err != nil {
		return err
	}
	if err := w.needAllHeld(end); err != nil {
		return err
	}
	// From here on, a half-removed tree must not be taken for work.
	w.site.Disposable = true
	return w.hold.Write(w.site)
}

// needAllHeld refuses a tree that is clean at end, and still has more than end holds.
func (w *Workspace) needAllHeld(end objects.ID) error {
	unheld, err := w.Tree.Unheld()
	if err != nil {
		return err
	}
	if end != w.start {
		links, err := w.Tree.LinksSince(w.start, git.Status{Head: end})
		if err != nil {
			return err
		}
		unheld = slices.Concat(unheld, links.Undeclared, links.Unpushed)
	}
	if len(unheld) > 0 {
		return objects.Refuse(objects.DirtyWorktree, "it has files or commits that may exist nowhere else; take what you need from it, then delete it").
			With(text.List(unheld))
	}
	return nil
}

// returnTo saves whatever the tree has beyond commit, and proves it clean there.
func (w *Workspace) returnTo(commit objects.ID) error {
	status, err := w.Tree.Status()
	if err != nil || status.IsAt(commit) {
		return err
	}
	if _, err := w.rollBack(status, git.Position{Head: commit}); err != nil {
		return err
	}
	if status, err = w.Tree.Status(); err != nil {
		return err
	}
	_, err = w.CleanAt(status, commit)
	return err
}

// salvageRemains saves the commits of a temporary tree that a reboot has taken.
// Files that are no longer a work tree cannot be saved, and so must stay.
func (w *Workspace) salvageRemains(end objects.ID) error {
	if files, _ := os.ReadDir(w.site.Top); len(files) > 0 {
		return objects.Refuse(objects.DirtyWorktree, "it has lost its .git file; take what you need from it, then delete it")
	}
	repo := w.store.Repo
	head, gone := repo.Resolve(string(cmp.Or(repo.WorktreeHead(w.site.Top), end)))
	if gone == nil && head.ID != end {
		if _, err := w.salvage(git.Position{Head: end}, head, head.Tree, ""); err != nil {
			return err
		}
		w.noticeSalvage()
	}
	return nil
}
