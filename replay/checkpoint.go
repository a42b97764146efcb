package replay

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// checkpoint ends a success in exactly one commit, if it changed anything, and
// returns the commit that the session closes at. If named is set, HEAD is
// already the session's checkpoint.
func (s *session) checkpoint(ctx context.Context, status git.Status, named bool) (git.Commit, error) {
	start := s.request.StartHead
	if verify.CleanAt(status, start) == nil {
		end, err := s.cleanAt(status, start)
		s.land(ctx, start)
		return end, err
	}
	if status.Operation != "" {
		return git.Commit{}, verify.CleanAt(status, start) // a commit now would seal conflict markers
	}
	if len(status.Hidden) > 0 {
		refusal := verify.CleanAt(git.Status{Head: start, Hidden: status.Hidden}, start)
		return git.Commit{}, refusal.With(refusal.Detail + "\nNo commit takes such an edit: undo it, or clear the flag with git update-index.")
	}
	adopted := named && status.Clean()
	if !adopted {
		if err := s.commit(named); err != nil {
			return git.Commit{}, err
		}
	}
	end, err := s.tree.Head()
	if err != nil {
		return end, err
	}
	if !slices.Contains(end.Message.Sessions(), s.id) {
		return end, objects.Refuse(objects.CheckpointFailed, "the commit %s has lost the trailers of session %s", end.ID.Short(), s.id).
			Then("make the commit-msg hook keep trailers, then git pncc checkpoint %s", s.id)
	}
	var patch *objects.Patch
	branch := status.Branch
	var group errgroup.Group
	group.Go(func() (err error) { status, err = s.tree.Status(); return err })
	group.Go(func() (err error) { patch, err = s.repo().Patch(git.Span{Base: start, Tip: end.ID}, end); return err })
	group.Go(func() error {
		if err := s.repo().SyncCommits(start, end.ID); err != nil {
			return err
		}
		if err := s.tree.SyncBranch(branch); err != nil {
			return err
		}
		return s.Store.SetSide(refs.Checkpoint, s.id, end.ID)
	})
	if err := group.Wait(); err != nil {
		return end, err
	}
	if _, err := s.cleanAt(status, end.ID); err != nil {
		return end, err
	}
	s.add(objects.CheckpointCommitted, objects.EventData{Commit: end.ID, Tree: end.Tree, Patch: patch, Adopted: adopted})
	s.land(ctx, end.ID)
	return end, nil
}

// commit makes the checkpoint commit. A refusal is journaled, and leaves the
// work in the tree.
func (s *session) commit(amend bool) error {
	r := s.request
	message := cmp.Or(strings.TrimSpace(s.site.Message), strings.TrimSpace(r.Title), strings.TrimSuffix("Run "+r.Program+": "+r.ID, ": "))
	err := s.tree.CommitAll(git.CommitOptions{
		Message: message + "\n\n" + r.Attribution.Trailers(s.id), Amend: amend,
		Author: r.Attribution.Human, Env: s.variables(),
	})
	if err == nil {
		return nil
	}
	if s.add(objects.CheckpointRefused, objects.EventData{}); s.hasRoom(0) {
		if err := s.save(); err != nil {
			return err
		}
	}
	refusal := objects.Refuse(objects.CheckpointFailed, "the command of session %s succeeded, but Git or a hook refused its checkpoint commit", s.id).
		With(objects.AsRefusal(err).Detail)
	if s.site.Isolated {
		return refusal.Then("mend the work in %s, then git pncc checkpoint %s", text.Shell(s.site.Top), s.id)
	}
	return refusal.Then("mend the work, which is still in the tree, then git pncc checkpoint %s", s.id)
}

// rollBack returns a work tree to start, and the commit that saves what was in it.
func (e *Engine) rollBack(id objects.SessionID, tree *git.Repo, now git.Status, start git.Place) (salvage objects.ID, err error) {
	head, err := e.repo().Resolve(string(cmp.Or(now.Head, start.Head)))
	if err != nil {
		return "", err
	}
	tip := now.Head // of what the rollback resets
	if start.Branch != "" && start.Branch != now.Branch {
		tip = e.repo().Objects.Resolve(start.Branch)
		if holder, err := tree.CheckedOutIn(start.Branch); err != nil || holder != "" {
			return "", cmp.Or[error](err, objects.Refuse(objects.WrongState, "a rollback would reset %s, which is checked out in %s", placeName(start.Branch), text.Shell(holder)).
				Then("switch that work tree to another branch, or git pncc abandon %s, without --rollback", id))
		}
	}
	var saved objects.ID
	err = tree.RollBack(now, start, func(files, staged objects.ID) (err error) {
		if files != saved {
			saved = files
			salvage, err = e.salvage(id, start, head, files, staged)
		}
		return err
	})
	if err == nil && tree == e.repo() {
		e.noticeMoves(now, start, tip)
	}
	if salvage != "" {
		e.noticeSalvage(id)
	}
	return salvage, err
}

// noticeMoves tells what a rollback has done to the user's HEAD and branch.
func (e *Engine) noticeMoves(was git.Status, start git.Place, tip objects.ID) {
	if was.Branch != start.Branch {
		e.notice("switched from %s back to %s", placeName(was.Branch), placeName(start.Branch))
	}
	if leftAlone := start.Branch == "" && was.Branch != ""; !leftAlone && tip != "" && tip != start.Head {
		e.notice("reset %s from %s to %s, which undoes any commits between them", placeName(start.Branch), tip.Short(), start.Head.Short())
	}
}

func placeName(branch string) string {
	if branch == "" {
		return "a detached HEAD"
	}
	return "the branch " + strings.TrimPrefix(branch, "refs/heads/")
}

// salvage saves files on top of head, with every commit that going back to
// start would orphan: an earlier salvage, and those on the starting branch.
func (e *Engine) salvage(id objects.SessionID, start git.Place, head git.Commit, files, staged objects.ID) (objects.ID, error) {
	var branch objects.ID
	if start.Branch != "" {
		branch = e.repo().Objects.Resolve(start.Branch)
	}
	earlier := e.repo().Objects.Resolve(refs.Salvage.Ref(id))
	atStart := head.ID == start.Head && cmp.Or(branch, head.ID) == head.ID
	if earlier != "" && atStart && files == head.Tree && cmp.Or(staged, files) == files {
		return earlier, nil // a repeated rollback must not bury the work under an empty commit
	}
	return e.Store.SaveSalvage(id, start.Head, head, files, staged, earlier, branch)
}

func (e *Engine) noticeSalvage(id objects.SessionID) {
	e.notice("the partial work is saved in %s", refs.Salvage.Ref(id))
}
