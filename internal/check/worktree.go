package check

import (
	"context"
	"errors"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/internal/sys/notice"
)

// worktree is the place of a check whose policy has no version: the user's own
// work tree if that is exactly the commit, and otherwise a temporary one.
type worktree struct {
	repo   *git.Repo
	check  policy.Check
	commit git.Commit
	notice notice.Sink

	// apart is set once it is known that the user's tree will not do.
	apart bool
	// before is the stamp of the user's tree, if the check runs there.
	before git.TreeStamp
	// left is the state that the check left its tree in.
	left git.Status
}

// errDisturbed says that a check in the user's tree may have seen other files
// than the commit's. Its next attempt runs apart.
var errDisturbed = errors.New("the work tree changed during the check")

func newWorktree(repo *git.Repo, check policy.Check, commit git.Commit, sink notice.Sink) *worktree {
	head, _ := repo.Head() // Without one, the check runs apart.
	// What setup once left in the user's tree may be out of date.
	apart := repo.Top == "" || head.ID != commit.ID || check.Setup != ""
	return &worktree{repo: repo, check: check, commit: commit, notice: sink, apart: apart}
}

func (p *worktree) treeLock() lock.Mode {
	if p.apart {
		return 0
	}
	return lock.Shared
}

func (p *worktree) prepare(ctx context.Context, tree *workspace.UserTree, s *session.Session) error {
	inPlace, err := p.fitsInPlace(tree)
	if err != nil {
		return err
	}
	p.apart = !inPlace
	commands := CommandsOf(s, p.check)
	if inPlace {
		p.notice.Say("check %s: running", p.check.Name)
		err = s.Workspace.UseInPlace(tree)
	} else {
		p.notice.Say("check %s: running in a temporary checkout of %s", p.check.Name, p.commit.ID.Short())
		tree.Unlock()
		err = s.Workspace.Isolate(ctx, func(dir string) error { return commands.Setup(ctx, dir) })
	}
	if err != nil {
		return err
	}
	return commands.RequireTools(ctx, s.Workspace.Tree.Top)
}

// fitsInPlace reports whether the user's tree holds the commit, whole and unchanged.
func (p *worktree) fitsInPlace(tree *workspace.UserTree) (fits bool, err error) {
	if p.apart {
		return false, nil
	}
	// The stamp comes first, so that no edit can fall between it and the status.
	if p.before, err = p.repo.StampTree(); err != nil {
		return false, err
	}
	status, err := tree.Status()
	if err != nil || !status.IsAt(p.commit.ID) || status.Incomplete {
		return false, err
	}
	hidden, err := p.repo.HidesModes()
	return !hidden, err
}

func (p *worktree) run(ctx context.Context, s *session.Session) (session.Outcome, error) {
	outcome, err := CommandsOf(s, p.check).Run(ctx, s.Workspace.Tree.Top)
	if err != nil || p.apart || outcome.End.Stopped {
		return outcome, err
	}
	after, err := p.repo.StampTree()
	if err == nil && after != p.before {
		p.apart = true
		err = errDisturbed
	}
	return outcome, err
}

func (p *worktree) observe(w *workspace.Workspace) (err error) {
	p.left, err = w.Tree.Status()
	return err
}

func (p *worktree) settle(w *workspace.Workspace) (git.Commit, error) {
	return w.CleanAt(p.left, p.commit.ID)
}

func (*worktree) release() {}
