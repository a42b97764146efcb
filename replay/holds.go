package replay

import (
	"cmp"
	"context"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

func (r *run) holds(ctx context.Context, p *pass, s *verify.Session, result *Result) (err error) {
	if !r.Isolate {
		if _, err := p.requireClean(); err != nil {
			return err
		}
	}
	// An isolated failure left nothing anywhere, so there is no state to prove.
	if !r.Isolate || !s.Isolated() || s.Receipt.Status == objects.Succeeded {
		if err := r.holdsAtHead(ctx, p, s); err != nil {
			return err
		}
	}
	result.Output, err = r.keptOutput(ctx, p, s)
	return err
}

// holdsAtHead proves that HEAD, or the run's own branch, is the receipt's head.
func (r *run) holdsAtHead(ctx context.Context, p *pass, s *verify.Session) error {
	repo, recorded := p.repo(), s.Receipt.Repository
	where, tip := "HEAD", p.head
	failed := s.Receipt.Status != objects.Succeeded
	if r.Branch != "" && !failed { // a failure makes no branch
		where = "the branch " + r.Branch
		tip, _ = repo.Resolve("refs/heads/" + r.Branch) // an absent one is at no commit
	}
	if tip.ID == "" && r.AllowDescendant && !r.Restore {
		if merged, _ := repo.IsAncestor(recorded.Head, p.head.ID); merged { // an absent checkpoint is not
			tip = p.head
		}
	}
	matches := tip.ID == recorded.Head
	if !matches && r.AllowDescendant && tip.ID != "" {
		var err error
		if matches, err = repo.IsAncestor(recorded.Head, tip.ID); err != nil {
			return err
		}
	}
	restorable := tip.ID == recorded.StartHead && r.Branch == "" || tip.ID == ""
	switch {
	case matches:
		_, err := p.recordedHead(s)
		return err
	case r.Isolate && r.Branch == "" && p.headHasMoved():
		return errAgain // we hold no lock on the tree, and the checkpoint may just have landed
	case restorable && r.Restore:
		return r.restore(ctx, p, s)
	}
	if root, err := repo.Root(p.head, p.Store.LocalPath("root")); err == nil && root != "" && recorded.ID != "" && root != recorded.ID {
		return objects.Refuse(objects.RepositoryMismatch, "session %s ran in a history that began with %s, and this one begins with %s",
			s.ID, recorded.ID.Short(), root.Short()).Then("give this request its own --id, or add --force to run it here")
	}
	refusal := objects.Refuse(objects.HeadMoved, "session %s %s at %s, but %s is at %s", s.ID,
		Describe(s.Receipt.Status, s.Receipt.ExitCode, s.Receipt.Error), recorded.Head.Short(), where, cmp.Or(tip.ID.Short(), "no commit"))
	again := "--force"
	if failed {
		again = "--retry"
	}
	if restorable {
		return refusal.Then("add --restore to fast-forward to its checkpoint, or %s to run the command again", again)
	}
	if descends, _ := repo.IsAncestor(recorded.Head, tip.ID); descends {
		return refusal.Then("add --allow-descendant if later commits are fine, or %s to run the command again", again)
	}
	if _, present := repo.Lookup(string(recorded.Head)); present && recorded.Head != recorded.StartHead {
		return refusal.Then("git merge %s and add --allow-descendant, or add %s to run the command again", recorded.Head.Short(), again)
	}
	return refusal.Then("check out a history that holds %s, or add %s to run the command again", recorded.Head.Short(), again)
}

func (p *pass) headHasMoved() bool {
	now, err := p.repo().Head()
	return err == nil && now.ID != p.head.ID
}

// recordedHead reads a receipt's head, which must have the receipt's tree.
func (p *pass) recordedHead(s *verify.Session) (git.Commit, error) {
	head := p.head
	if recorded := s.Receipt.Repository.Head; head.ID != recorded {
		var err error
		if head, err = p.repo().Resolve(string(recorded)); err != nil {
			return head, objects.Refuse(objects.HeadMoved, "the checkpoint %s of session %s is not in this repository", recorded.Short(), s.ID).
				Then("repeat the request with --remote and --share where it ran, and with --remote here")
		}
	}
	if head.Tree != s.Receipt.Repository.Tree {
		return head, verify.WrongTree(s)
	}
	return head, nil
}

// restore fast-forwards from a session's starting head to its checkpoint.
func (r *run) restore(ctx context.Context, p *pass, s *verify.Session) error {
	if _, present := p.repo().Lookup(string(s.Receipt.Repository.Head)); !present && p.Remote != nil {
		if err := p.Remote.FetchSide(ctx, refs.Checkpoint, s.ID); err != nil {
			return err
		}
	}
	checkpoint, err := p.recordedHead(s)
	if err != nil {
		return err
	}
	if r.Branch != "" {
		return p.createBranch("refs/heads/"+r.Branch, checkpoint.ID)
	}
	if r.Isolate {
		if err := p.lockTree(p.repo(), lock.Exclusive); err != nil {
			return err
		}
	}
	if err := p.repo().FastForward(checkpoint.ID); err != nil {
		return objects.Refuse(objects.HeadMoved, "HEAD cannot be fast-forwarded to the checkpoint %s", checkpoint.ID.Short()).
			With(objects.AsRefusal(err).Detail).Then("git merge %s", checkpoint.ID.Short())
	}
	p.notice("restored checkpoint %s", checkpoint.ID.Short())
	return errAgain // the replay proves the new state
}

// keptOutput returns what the first run printed, if it was kept. A caller who
// asks for output that was kept and is gone must not take silence for it.
func (r *run) keptOutput(ctx context.Context, p *pass, s *verify.Session) ([]byte, error) {
	digest := s.Receipt.OutputSHA256
	if digest == "" {
		return nil, nil
	}
	output, err := p.Store.KeptOutput(s.ID, digest)
	if output == nil && p.Remote != nil {
		if err := p.Remote.FetchSide(ctx, refs.Kept, s.ID); err != nil {
			return nil, err
		}
		output, err = p.Store.KeptOutput(s.ID, digest)
	}
	switch {
	case err != nil:
		return nil, objects.Refuse(objects.OutputUnavailable, "the kept output of session %s is damaged: %s", s.ID, objects.AsRefusal(err).Cause).
			Then("git pncc forget %s, then replay without --keep-output; or add --force to run the command again", s.ID)
	case output == nil && r.KeepOutput:
		return nil, objects.Refuse(objects.OutputUnavailable, "the output of session %s was kept, but has been forgotten or was never shared", s.ID).
			Then("leave out --keep-output to replay the result alone, or add --force to run the command again")
	}
	return output, nil
}
