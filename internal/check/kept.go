package check

import (
	"context"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/internal/sys/notice"
)

// kept is the place of a version 2 check: a private checkout that is kept between runs.
type kept struct {
	repo   *git.Repo
	check  policy.Check
	commit git.Commit
	// fresh starts the checkout from nothing.
	fresh  bool
	notice notice.Sink

	checkout *checkout.Checkout
}

func (*kept) treeLock() lock.Mode { return 0 }

func (p *kept) prepare(ctx context.Context, _ *workspace.UserTree, s *session.Session) error {
	dir, err := settings.Cache(p.repo)
	if err != nil {
		return err
	}
	p.notice.Say("check %s: running", p.check.Name)
	if p.checkout, err = CommandsOf(s, p.check).Checkout(ctx, p.repo, dir, p.commit.Tree, p.fresh); err != nil {
		return err
	}
	return s.Workspace.UseCheckout(p.checkout.Dir)
}

func (p *kept) run(ctx context.Context, s *session.Session) (session.Outcome, error) {
	return CommandsOf(s, p.check).RunIn(ctx, p.checkout)
}

// observe has nothing to read. A check may do what it likes to its own checkout,
// which is put right before the next one starts.
func (*kept) observe(*workspace.Workspace) error { return nil }

func (p *kept) settle(*workspace.Workspace) (git.Commit, error) { return p.commit, nil }

func (p *kept) release() {
	if p.checkout != nil {
		p.checkout.Release()
		p.checkout = nil
	}
}
