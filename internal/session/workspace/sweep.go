package workspace

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/sys/disk"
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
	if !w.hasTemporary() {
		return true
	}
	if stage == AwaitingCheckpoint && exists(w.site.Top) {
		return false
	}
	if err := w.salvageTemporary(); err != nil {
		w.warnOfKeptTree(objects.AsRefusal(err))
		return false
	}
	// The tree goes last, since we may have been called in it.
	err := errors.Join(w.removeRepository(), disk.RemoveAll(w.site.Top))
	if err != nil {
		w.notice.Warn("the temporary repository of session "+string(w.id)+" stays until git pncc recover", err)
	}
	return err == nil
}

// warnOfKeptTree adds a way out to Git's own words. Some faults cannot be mended, as when
// the user has pruned an object that the command's Git took for stored.
func (w *Workspace) warnOfKeptTree(why *objects.Refusal) {
	if why.Code != objects.DirtyWorktree { // That one has its own advice.
		why = why.With(strings.TrimSpace(why.Detail + "\nMend that, and git pncc recover saves the work. " +
			"Or take what you need, then delete the tree and its repository " + text.Shell(w.site.GitDir)))
	}
	w.notice.Warn("the temporary work tree "+text.Shell(w.site.Top)+" is kept, so that no work is lost", why)
}

// hasTemporary checks the tree's path, which comes from a file and is about to be deleted with all in it.
func (w *Workspace) hasTemporary() bool { return filepath.Base(w.site.Top) == temporaryName(w.id) }

// removeRepository deletes the temporary tree's Git directory, and lets go of what that has borrowed.
func (w *Workspace) removeRepository() error {
	return errors.Join(w.store.SetSide(refs.Pin, w.id, ""), w.store.Repo.RemoveTemporaryGitDir(w.site.Top))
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
			return tree.SourceDir() != ours
		}
	}
	return exists(w.site.CommonDir) // A tree that is half made cannot tell us.
}

// salvageTemporary makes sure that removing the temporary tree and its repository loses nothing.
func (w *Workspace) salvageTemporary() error {
	if w.site.Disposable || w.start == "" {
		return nil
	}
	end := cmp.Or(w.store.Repo.Objects.Resolve(refs.Checkpoint.Ref(w.id)), w.start)
	salvage := w.salvageTree
	if !exists(filepath.Join(w.site.Top, ".git")) {
		salvage = w.salvageRemains
	}
	if err := salvage(end); err != nil {
		return err
	}
	// From here on, a half-removed tree must not be taken for work.
	w.site.Disposable = true
	return w.hold.Write(w.site)
}

// salvageTree saves whatever the temporary tree has beyond end.
func (w *Workspace) salvageTree(end objects.ID) (err error) {
	isReopened := w.Tree == nil
	if isReopened {
		if w.Tree, err = git.OpenAt(w.site.Top); err != nil {
			return err
		}
		defer w.Tree.Close()
	}
	// A command may have put a repository of its own in the place of ours.
	if !w.site.IsIn(w.Tree) {
		return objects.Refuse(objects.DirtyWorktree,
			"its .git was replaced; take what you need from it, then delete it")
	}
	if isReopened { // The user may have mended the setting that kept the tree.
		if err := w.store.Repo.Refresh(w.Tree); err != nil {
			return err
		}
	}
	status, err := w.Tree.Status()
	if err == nil && !status.IsAt(end) {
		_, status, err = w.rollBack(status, git.Position{Head: end})
	}
	if err != nil {
		return err
	}
	if _, err := w.CleanAt(status, end); err != nil {
		return err
	}
	if err := w.needAllHeld(end, status.Ignored); err != nil {
		return err
	}
	if err := w.salvageRefs(end); err != nil {
		return err
	}
	if tops := w.Tree.AddedWorktrees(); len(tops) > 0 {
		w.warnOf(tops, "the command added these work trees, whose files stay without a repository; "+
			"take what it has not committed, then delete them")
	}
	return w.keepWritten(status.Ignored)
}

// needAllHeld refuses a tree that is clean at end, and still has more than end holds.
func (w *Workspace) needAllHeld(end objects.ID, ignored git.Ignored) error {
	unheld, err := w.Tree.Unheld(func(path string) bool { return ignored[path] })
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
		return objects.Refuse(objects.DirtyWorktree,
			"it has files or commits that may exist nowhere else; take what you need from it, then delete it").
			With(text.List(unheld))
	}
	return nil
}

// salvageRemains saves the commits and the index of a temporary tree that a reboot has taken.
// Files that are no longer a work tree cannot be saved, and so must stay.
func (w *Workspace) salvageRemains(end objects.ID) error {
	if files, _ := os.ReadDir(w.site.Top); len(files) > 0 {
		return objects.Refuse(objects.DirtyWorktree,
			"it has lost its .git file; take what you need from it, then delete it")
	}
	remains, err := w.store.Repo.OpenRemains(w.site.Top)
	if remains == nil {
		return err
	}
	defer remains.Close()
	if dirs := remains.DetachUnpushedModules(); len(dirs) > 0 {
		return objects.Refuse(objects.DirtyWorktree, "its files are gone, but these repositories of its submodules "+
			"have commits that may exist nowhere else; git fetch what you need from them, then delete them").
			With(text.List(dirs))
	}
	w.Tree = remains
	head, unborn := remains.Head()
	if unborn != nil { // As after git switch --orphan.
		head, err = remains.Resolve(string(end))
	}
	if err == nil {
		err = w.salvageStaged(head, end)
	}
	if err != nil {
		return err
	}
	return w.salvageRefs(end)
}

// salvageStaged saves the temporary repository's index on top of head, if either has more than end.
func (w *Workspace) salvageStaged(head git.Commit, end objects.ID) error {
	staged, err := w.Tree.StagedTree(w.withheld(), end)
	if err != nil || head.ID == end && staged == head.Tree {
		return err
	}
	if _, err := w.salvage(git.Position{Head: end}, head.ID, staged, ""); err != nil {
		return err
	}
	w.noticeSalvage()
	return nil
}
