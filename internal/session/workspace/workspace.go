// Package workspace owns the place where a session's work happens: the user's
// work tree or a temporary one. It commits the work, rolls it back, and lands it
// on a branch. It writes no event: its caller journals what it reports.
package workspace

import (
	"os"
	"path/filepath"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Workspace is one session's hold on the place where it works.
type Workspace struct {
	// Tree is the work tree. It is nil until one is chosen.
	Tree *git.Repo

	id objects.SessionID
	// start is the commit that the session began at, if that is known.
	start  objects.ID
	store  *refs.Store
	notice notice.Sink
	hold   *lease.Hold
	site   lease.Site
	// temporary holds the lock on a temporary tree.
	temporary *lease.Lease
	// readAhead has the small ignored files as they were at the start. It is never written down.
	readAhead git.Contents
}

// Acquire takes hold of a session, new or dead, that began at start.
func Acquire(store *refs.Store, id objects.SessionID, start objects.ID, sink notice.Sink) (*Workspace, error) {
	registry := lease.In(store.Repo)
	hold, err := registry.Acquire(id)
	if err != nil {
		return nil, err
	}
	w := &Workspace{
		id: id, start: start, store: store, notice: sink,
		hold: hold, site: registry.Site(id), temporary: registry.NewLease(),
	}
	if err := w.followMove(); err != nil {
		hold.Release()
		return nil, err
	}
	return w, nil
}

// Isolated reports whether the session works in a temporary tree.
func (w *Workspace) Isolated() bool { return w.site.Isolated }

// ShareWith notes the remote that gets the checkpoint, for whoever closes the session.
func (w *Workspace) ShareWith(remote string) { w.site.Share = remote }

// Use makes tree, which is on branch, the session's work tree.
func (w *Workspace) Use(tree *git.Repo, branch string) error {
	w.Tree = tree
	w.site.CommonDir = w.store.Repo.CommonDir
	w.site.GitDir = tree.GitDir
	w.site.Top = tree.Top
	w.site.Branch = branch
	return w.hold.Write(w.site)
}

// PIDs lists the Git processes that we keep running for the session.
func (w *Workspace) PIDs() []int {
	if w.Tree != nil && w.Tree != w.store.Repo {
		return append(w.store.PIDs(), w.Tree.Objects.PIDs()...)
	}
	return w.store.PIDs()
}

// Changed reports whether the tree is no longer as it was at the start.
func (w *Workspace) Changed(status git.Status) bool {
	return !status.IsAt(w.start) || status.Branch != w.site.Branch
}

// CleanAt proves that the tree is clean at head, and reads that commit.
func (w *Workspace) CleanAt(status git.Status, head objects.ID) (git.Commit, error) {
	if refusal := verify.CleanAt(status, head); refusal != nil {
		return git.Commit{}, refusal
	}
	return w.store.Repo.Resolve(string(head))
}

// ScratchDir is a path for a folder that goes when the session is released. It
// is named after the session, so that what a crash leaves is found again.
func (w *Workspace) ScratchDir() string {
	return filepath.Join(os.TempDir(), "pncc-readback-"+string(w.id))
}

// A Stage says how far a session has come when its workspace is released.
type Stage int

// The stages.
const (
	// NotOpen is a session that never opened, or that another process has ended.
	NotOpen Stage = iota
	// Open is a session that a later command may take up.
	Open
	// AwaitingCheckpoint is an open session whose finished work is still in its tree.
	AwaitingCheckpoint
	// Finished is a session that this process has ended.
	Finished
)

// StageOf returns the stage of an open session, or NotOpen for nil.
func StageOf(open *verify.Session) Stage {
	if open == nil {
		return NotOpen
	}
	status, _ := open.Journal.Outcome()
	if open.Kind().Commits() && status == objects.Succeeded && open.Receipt == nil {
		return AwaitingCheckpoint
	}
	return Open
}

// Release ends this process's hold. It keeps whatever a later command will need.
func (w *Workspace) Release(stage Stage) {
	if w.site.Isolated && w.isForeign() {
		if w.hasTemporary() && exists(w.site.GitDir) {
			_ = w.removeRepository() // Ours is only a copy of that one.
		}
		w.hold.Remove()
		return
	}
	process.ResultFileOf(w.id).Remove()
	_ = disk.RemoveAll(w.ScratchDir())
	treeStays := w.site.Isolated && !w.removeTemporary(stage)
	if treeStays || stage == Open || stage == AwaitingCheckpoint {
		w.hold.Release()
	} else {
		w.hold.Remove()
	}
}

// warnOf warns of some files or refs.
func (w *Workspace) warnOf(items []string, warning string) {
	w.notice.Pass(notice.Warning{Text: warning, Detail: text.List(items)})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
