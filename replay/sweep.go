package replay

import (
	"cmp"
	"os"
	"path/filepath"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// leaveIsolation removes the session's temporary tree, unless it is still
// needed or holds work that no commit can. It reports whether the tree is gone.
func (s *session) leaveIsolation(needed bool) bool {
	defer s.isolated.release()
	if s.tree != nil {
		defer s.tree.Close()
	}
	// The path comes from a file, and is about to be deleted with all in it.
	if filepath.Base(s.site.Top) != isolatedName(s.id) {
		return true
	}
	if needed && exists(s.site.Top) {
		return false
	}
	err := s.salvageIsolated()
	if err == nil {
		err = s.repo().RemoveWorktree(s.site.Top)
	}
	if err != nil {
		s.warn("the temporary work tree "+text.Shell(s.site.Top)+" is kept, so that no work is lost", err)
	}
	return err == nil
}

// treeIsForeign reports whether the temporary tree belongs to another
// repository, of which this one is a copy. A command may be running in it.
func (s *session) treeIsForeign() bool {
	if s.site.CommonDir == s.repo().CommonDir {
		return false
	}
	if exists(filepath.Join(s.site.Top, ".git")) {
		if tree, err := git.OpenAt(s.site.Top); err == nil {
			defer tree.Close()
			return tree.CommonDir != s.repo().CommonDir
		}
	}
	return exists(s.site.CommonDir) // a tree that is half made cannot tell
}

// salvageIsolated makes sure that removing the temporary tree loses nothing.
func (s *session) salvageIsolated() (err error) {
	if s.site.Disposable || s.request == nil {
		return nil
	}
	start := s.request.StartHead
	end := cmp.Or(s.repo().Objects.Resolve(refs.Checkpoint.Ref(s.id)), start)
	if !exists(filepath.Join(s.site.Top, ".git")) {
		return s.salvageRemains(end)
	}
	if s.tree == nil {
		if s.tree, err = git.OpenAt(s.site.Top); err != nil {
			return err
		}
		defer s.tree.Close()
	}
	if !s.finished {
		status, err := s.tree.Status()
		if err == nil && verify.CleanAt(status, end) != nil {
			if _, err = s.rollBack(s.id, s.tree, status, git.Place{Head: end}); err == nil {
				status, err = s.tree.Status()
			}
		}
		if err == nil {
			_, err = s.cleanAt(status, end)
		}
		if err != nil {
			return err
		}
	}
	if end != start {
		if moved, err := s.repo().ChangesSubmodule(git.Span{Base: start, Tip: end}); moved || err != nil {
			return cmp.Or[error](err, objects.Refuse(objects.DirtyWorktree,
				"repositories inside it may hold commits that exist nowhere else; push them, then git worktree remove --force it"))
		}
	}
	// From here on a half-removed tree must not be taken for work.
	s.site.Disposable = true
	return s.write(s.site)
}

// salvageRemains saves the commits of a temporary tree that a reboot has taken.
// Files that are no longer a work tree cannot be saved, and so must stay.
func (s *session) salvageRemains(end objects.ID) error {
	if files, _ := os.ReadDir(s.site.Top); len(files) > 0 {
		return objects.Refuse(objects.DirtyWorktree, "it has lost its .git file; take what you need from it, then delete it")
	}
	head, gone := s.repo().Resolve(string(cmp.Or(s.repo().WorktreeHead(s.site.Top), end)))
	if gone == nil && head.ID != end {
		if _, err := s.salvage(s.id, git.Place{Head: end}, head, head.Tree, ""); err != nil {
			return err
		}
		s.noticeSalvage(s.id)
	}
	return nil
}

// sweep tidies up after dead sessions: it salvages and removes their temporary
// trees, and forgets the sites of those that are no longer open.
func (e *Engine) sweep() {
	for _, id := range e.sites() {
		if e.live(id) || lock.Held(e.ownerPath(id)) {
			continue
		}
		s := &session{Engine: e, id: id}
		if s.takeSeat() != nil {
			continue
		}
		s.site = e.readSite(id)
		target, err := e.Reader(nil).Resolve(string(id))
		if err != nil && objects.AsRefusal(err).Code != objects.NotFound || err == nil && target.Named.Err != nil {
			s.leave(true) // what is damaged is not ours to tidy
			continue
		}
		if err == nil && target.Named.Stored != nil {
			if s.request = target.Named.Request; !target.Named.InLedger() {
				s.saved = target.Named
			}
		}
		s.release()
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
