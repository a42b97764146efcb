package replay

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Checkpoint closes a session whose command succeeded, after a refused commit
// or a crash. It commits the tree as it is now, or adopts a HEAD that names the
// session. A message replaces the one that the run was given.
func (e *Engine) Checkpoint(ctx context.Context, ref, message string) (result Result, err error) {
	if err := checkMessage(message); err != nil {
		return result, err
	}
	human, err := e.human()
	if err != nil {
		return result, err
	}
	var open *verify.Session
	err = e.withSession(ctx, ref, func(l *lease, target verify.Target, policy *verify.Policy) error {
		open = target.Named
		if open.Verdict() == verify.Bound && open.Receipt.Status == objects.Succeeded {
			result = resultOf(open, true)
			return nil
		}
		if open.Verdict() != verify.Unproven || open.Kind() != objects.Run || open.InLedger() ||
			!open.Journal.Has(objects.OrganSucceeded) || open.Journal.Has(objects.LeaseReleased, objects.WentDormant, objects.CheckpointCommitted) {
			return wrongState(open, "only a run whose command succeeded, and that has not closed, takes a checkpoint")
		}
		if e.repo().Objects.Resolve(refs.Salvage.Ref(open.ID)) != "" {
			return objects.Refuse(objects.WrongState, "the work of session %s has been rolled back to %s", open.ID, refs.Salvage.Ref(open.ID)).
				Then("git pncc abandon --rollback %s", open.ID)
		}
		if err := e.checkSigner(policy, true); err != nil {
			return err
		}
		if err := l.bequeath(); err != nil {
			return err
		}
		s, err := e.resume(open)
		if err != nil {
			return err
		}
		defer s.release()
		s.site.Message = cmp.Or(message, s.site.Message)
		s.add(objects.SessionResumed, objects.EventData{By: human})
		result, err = s.finishCheckpoint(ctx, l)
		return err
	})
	if result.Receipt != nil {
		e.tellRemote(ctx, open)
	}
	return result, err
}

func (s *session) finishCheckpoint(ctx context.Context, l *lease) (Result, error) {
	if err := s.reenter(l); err != nil {
		return Result{}, err
	}
	status, err := s.tree.Status()
	if err != nil {
		return Result{}, err
	}
	named, err := s.headIsCheckpoint(status.Head)
	if err != nil {
		return Result{}, err
	}
	if !named {
		if err := s.checkOwnWork(status); err != nil {
			return Result{}, err
		}
	}
	end, err := s.checkpoint(ctx, status, named)
	var result Result
	if err == nil {
		result, err = s.close(end)
	}
	if err != nil {
		return s.unclosed(outcome{}, err)
	}
	return result, s.unlanded
}

// checkOwnWork refuses a tree that lacks the session's work, or has another's.
func (s *session) checkOwnWork(status git.Status) error {
	start := s.request.StartHead
	if verify.CleanAt(status, start) == nil {
		if s.saved.Journal.Has(objects.CheckpointRefused) || s.stashedSince() {
			return objects.Refuse(objects.WrongState, "session %s left work to commit, and the tree no longer has it", s.id).
				Then("bring it back, as with git stash pop, then git pncc checkpoint %[1]s; or git pncc abandon %[1]s", s.id)
		}
		s.notice("the tree is as session %s found it, so there is nothing to commit", s.id)
	}
	commit, other, err := s.laterCheckpoint(status.Head)
	if other != "" {
		return objects.Refuse(objects.HeadMoved, "a checkpoint here would also claim %s, the checkpoint of session %s", commit.Short(), other).
			Then("take the work to a branch at %s, then git pncc checkpoint %[2]s; or git pncc abandon %[2]s", start.Short(), s.id)
	}
	return err
}

// stashedSince reports whether changes to the session's start were stashed after
// its command ended. A crash leaves no other sign that there was work.
func (s *session) stashedSince() bool {
	stash, none := s.repo().Resolve("refs/stash")
	_, outcome := s.saved.Journal.Outcome()
	return none == nil && !s.saved.Isolated() && slices.Index(stash.Parents, s.request.StartHead) == 0 && stash.Time >= outcome.At.Time().Unix()
}

// laterCheckpoint finds another session's checkpoint between the start and head.
func (s *session) laterCheckpoint(head objects.ID) (objects.ID, objects.SessionID, error) {
	commits, err := s.commitsUpTo(head)
	for _, commit := range commits {
		for _, other := range commit.Message.Sessions() {
			if other != s.id {
				return commit.ID, other, nil
			}
		}
	}
	return "", "", err
}

// reenter locks the work tree that a dead session worked in.
func (s *session) reenter(l *lease) (err error) {
	if s.saved.Isolated() {
		err, l = s.reopenIsolated(), &s.isolated
	} else {
		err = s.reopenInPlace()
	}
	if err != nil {
		return err
	}
	if err := l.lockTree(s.tree, lock.Exclusive); err != nil {
		return err
	}
	return l.tree.Bequeath()
}

func (s *session) reopenIsolated() error {
	if tree, err := git.OpenAt(s.site.Top); err == nil {
		if tree.CommonDir == s.repo().CommonDir && s.site.isIn(tree) {
			s.tree = tree
			return nil
		}
		tree.Close()
	}
	return objects.Refuse(objects.WrongState, "the temporary work tree of session %s is gone, or is another repository's", s.id).
		Then("git pncc abandon %s", s.id)
}

func (s *session) reopenInPlace() error {
	if name := s.site.worktree(); name != "" {
		// A linked tree that was removed and added again lacks the session's lock file.
		stands := name == "." || exists(treeLockPath(filepath.Join(s.repo().CommonDir, name)))
		switch here := s.site.isIn(s.repo()); {
		case stands && !here && exists(s.site.Top):
			return objects.Refuse(objects.WrongState, "session %s ran in another work tree", s.id).Then("repeat this in %s", text.Shell(s.site.Top))
		case !stands || !here:
			return objects.Refuse(objects.WrongState, "session %s ran in the work tree %s, which is gone", s.id, text.Shell(s.site.Top)).
				Then("git pncc abandon %s, without --rollback; if that tree was only moved, repeat this there", s.id)
		}
	}
	if err := s.repo().NeedWorktree(); err != nil {
		return err
	}
	return s.workIn(s.repo(), s.site.Branch)
}

// headIsCheckpoint reports whether HEAD already names the session. It refuses a
// HEAD at which a commit would not be the session's one checkpoint.
func (s *session) headIsCheckpoint(head objects.ID) (bool, error) {
	start := s.request.StartHead
	if descends, err := s.repo().IsAncestor(start, head); err != nil || !descends {
		return false, objects.Refuse(objects.HeadMoved, "HEAD does not descend from %s, where session %s began", start.Short(), s.id).
			Then("check out its work, then git pncc checkpoint %s", s.id)
	}
	commits, err := s.commitsUpTo(head)
	for _, commit := range commits {
		if !slices.Contains(commit.Message.Sessions(), s.id) {
			continue
		} else if commit.ID == head {
			return true, nil
		}
		return false, objects.Refuse(objects.HeadMoved, "the checkpoint of session %s is %s, and HEAD has moved on", s.id, commit.ID.Short()).
			Then("git switch --detach %s && git pncc checkpoint %s && git switch -", commit.ID.Short(), s.id)
	}
	return false, err
}

// commitsUpTo reads the commits that head has and the session's start lacks.
func (s *session) commitsUpTo(head objects.ID) ([]git.Commit, error) {
	if head == "" {
		return nil, nil
	}
	ids, err := s.repo().RevList([]string{string(head), "^" + string(s.request.StartHead)})
	if err != nil {
		return nil, err
	}
	return s.repo().Commits(ids)
}
