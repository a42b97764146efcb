package check

import (
	"cmp"
	"context"
	"fmt"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/check/outputs"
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
	// Branches lists the names that the default branch may have.
	Branches func() ([]string, error)
}

// site has no Cache yet, since a replay needs none.
func (r Request) site(repo *git.Repo) Site {
	redo := checkout.Redo{Setup: r.Retry, All: r.Force, Request: r.id}
	return Site{Repo: repo, Commit: r.Commit, Redo: redo, Branches: r.branches}
}

// spec says what a check needs of a checkout, in which it will be given these outputs.
func (s Site) spec(check *plan.Check, given []outputs.Share) (spec checkout.Spec, err error) {
	spec = checkout.Spec{Check: check.Name, Member: check.Folder != "", Pool: poolOf(check.Check), Redo: s.Redo}
	if check.History {
		spec.History = s.Commit
	}
	if spec.Keep, err = s.untracked(check, "keep", check.Keep); err != nil {
		return spec, err
	}
	if spec.Outputs, err = s.untracked(check, "outputs", check.Outputs); err != nil {
		return spec, err
	}
	for _, share := range given {
		spec.Outputs = append(spec.Outputs, share.Paths...)
	}
	if spec.Branches, err = s.Branches(); err != nil {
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

// checkout takes a private checkout from the cache, and readies it. The caller releases it.
func (c Commands) checkout(ctx context.Context, site Site) (*heldCheckout, error) {
	needs := newHandover(site, c.host)
	defer needs.close()
	return c.checkoutBy(ctx, needs)
}

func (c Commands) checkoutBy(ctx context.Context, needs handover) (*heldCheckout, error) {
	if err := cmp.Or(RequireScripts(c.check.Check), requireVariables(c.check.Check)); err != nil {
		return nil, err
	}
	given, err := needs.given(ctx, c.check)
	if err != nil {
		return nil, err
	}
	site := needs.site
	spec, err := site.spec(c.check, given)
	if err != nil {
		return nil, err
	}
	rules, err := rulesOf(site.Repo, c.check.Check)
	if err != nil {
		return nil, err
	}
	acquired, err := checkout.Acquire(site.Repo, site.Cache, spec, c.host.Notice)
	if err != nil {
		return nil, err
	}
	co := withVariables(acquired, c.check, rules)
	steps := c.steps(co)
	if setup := steps.Setup; setup != nil {
		steps.Setup = func(ctx context.Context) error {
			return site.Cache.FirstAlone(ctx, c.check.Setup, spec.SetupFiles.Tree, func() error { return setup(ctx) })
		}
	}
	if err = co.Prepare(ctx, steps); err == nil {
		err = cmp.Or(co.refuseSteering(), outputs.Extract(ctx, co.Dir, given))
	}
	if err != nil {
		co.Release()
		return nil, err
	}
	return co, nil
}

// RunAt runs the check in a checkout of its own, and gives it no receipt.
func (c Commands) RunAt(ctx context.Context, site Site) (session.Outcome, error) {
	needs := newHandover(site, c.host)
	defer needs.close()
	return c.runBy(ctx, needs)
}

func (c Commands) runBy(ctx context.Context, needs handover) (session.Outcome, error) {
	co, err := c.checkoutBy(ctx, needs)
	if err != nil {
		return session.Outcome{}, err
	}
	defer co.Release()
	return c.runIn(ctx, needs.site, co)
}

// runIn runs the check in a checkout that is ready, looks at its files, and saves its outputs.
func (c Commands) runIn(ctx context.Context, site Site, co *heldCheckout) (session.Outcome, error) {
	leave, err := co.Occupy()
	if err != nil {
		return session.Outcome{}, err
	}
	outcome, err := c.run(ctx, co)
	leave()
	if err != nil {
		return outcome, err
	}
	changes := co.Changes(context.WithoutCancel(ctx))
	if err := co.Finish(outcome.End.WasKilled()); err != nil {
		return outcome, err
	}
	if len(changes.Paths) > 0 {
		c.showChanges(changes)
		c.keepChanges(site.Cache, co.Checkout, changes, outcome)
		outcome = failedByChanges(outcome)
	}
	if ctx.Err() != nil {
		return outcome, nil //nolint:nilerr // The outcome says that it was cancelled.
	}
	err = site.saveOutputs(c.check, co.Checkout, statusOf(outcome))
	if err != nil && outcome.End.Failure != nil { // The failure is the news.
		c.host.Notice.Warn("the outputs of the check "+c.check.Name+" are not saved", err)
		return outcome, nil
	}
	return outcome, err
}
