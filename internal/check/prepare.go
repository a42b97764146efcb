package check

import (
	"cmp"
	"context"
	"fmt"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/sys/cache"
)

// A Site is where the checks of one commit get their checkouts.
type Site struct {
	Repo   *git.Repo
	Commit git.Commit
	Cache  cache.Dir
	Redo   checkout.Redo
}

// site has no Cache yet, since a replay needs none.
func (r Request) site(repo *git.Repo) Site {
	return Site{Repo: repo, Commit: r.Commit, Redo: checkout.Redo{Setup: r.Retry, All: r.Force, Request: r.id}}
}

// spec says what a check needs of a checkout.
func (s Site) spec(check *plan.Check) (spec checkout.Spec, err error) {
	spec = checkout.Spec{
		Check: check.Name, Root: s.Commit.Tree, Keep: policy.Patterns(check.Keep),
		Member: check.Folder != "", Pool: poolOf(check.Check), Redo: s.Redo,
	}
	if check.History {
		spec.History = s.Commit
	}
	if err := checkout.RequireIgnored(s.Repo, spec.Root, "keep", check.Keep); err != nil {
		return spec, err
	}
	if spec.Files, err = check.Files(); err != nil {
		return spec, err
	}
	spec.SetupFiles, err = check.SetupFiles()
	return spec, err
}

// poolOf lists what checks must have in common to share checkouts.
func poolOf(check policy.Check) []string {
	pool := []string{check.Setup, fmt.Sprintf("%q %q %q", check.Env, check.PassEnv, policy.Patterns(check.SetupPaths))}
	for _, tool := range check.Tools {
		pool = append(pool, tool.Command, tool.Pattern.String())
	}
	if len(check.SetupPaths) == 0 {
		// Sharing would save nothing, since each would undo the other's files and setup.
		pool = append(pool, fmt.Sprintf("%q %t", policy.Patterns(check.Paths), check.History))
	}
	return pool
}

// Checkout takes a private checkout from the cache, and readies it. The caller releases it.
func (c Commands) Checkout(ctx context.Context, site Site) (*checkout.Checkout, error) {
	if err := cmp.Or(RequireScripts(c.check.Check), requireVariables(c.check.Check)); err != nil {
		return nil, err
	}
	spec, err := site.spec(c.check)
	if err != nil {
		return nil, err
	}
	co, err := checkout.Acquire(site.Repo, site.Cache, spec, c.host.Notice)
	if err != nil {
		return nil, err
	}
	if err := co.Prepare(ctx, c.steps(co)); err != nil {
		co.Release()
		return nil, err
	}
	return co, nil
}

// RunIn runs the check in a checkout that Checkout has readied. It also returns
// what the check did to its files, of which the outcome takes no account.
func (c Commands) RunIn(ctx context.Context, co *checkout.Checkout) (session.Outcome, checkout.Changes, error) {
	leave, err := co.Occupy()
	if err != nil {
		return session.Outcome{}, checkout.Changes{}, err
	}
	outcome, err := c.run(ctx, co)
	leave()
	if err != nil {
		return outcome, checkout.Changes{}, err
	}
	changes := co.Changes(context.WithoutCancel(ctx))
	return outcome, changes, co.Finish(outcome.End.WasKilled())
}
