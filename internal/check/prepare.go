package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/objects"
)

// Checkout takes a private checkout from the cache, and readies it for a
// check of repo's tree root. With fresh it starts from nothing. The caller
// releases it.
func (c Commands) Checkout(ctx context.Context, repo *git.Repo, dir cache.Dir, root objects.ID, fresh bool) (*checkout.Checkout, error) {
	spec := checkout.Spec{
		Check: c.check.Name, Root: root, Force: fresh,
		Paths: policy.Patterns(c.check.Paths), SetupPaths: policy.Patterns(c.check.SetupPaths), Keep: policy.Patterns(c.check.Keep),
		Pool: []string{c.check.Setup, fmt.Sprintf("%q", c.env)},
	}
	for _, tool := range c.check.Tools {
		spec.Pool = append(spec.Pool, tool.Command, tool.Pattern.String())
	}
	co, err := checkout.Acquire(repo, dir, spec)
	if keep, isKeep := errors.AsType[*checkout.KeepError](err); isKeep {
		keep.Refusal.Cause = c.check.Keep[keep.Index].Place + ": " + keep.Refusal.Cause
		return nil, keep.Refusal
	}
	if err != nil {
		return nil, err
	}
	c = c.inheriting(co.SearchPaths())
	var steps checkout.Steps
	if c.check.Setup != "" {
		steps.Setup = func(ctx context.Context) error { return c.with(co.SetupEnv()).setup(ctx, co.Dir) }
	}
	if len(c.check.Tools) > 0 {
		steps.Tools = func(ctx context.Context) (string, error) { return c.with(co.Env()).askTools(ctx, co.Dir) }
	}
	if err := co.Prepare(ctx, steps); err != nil {
		co.Release()
		return nil, err
	}
	return co, nil
}

// RunIn runs the check in a checkout that Checkout has readied.
func (c Commands) RunIn(ctx context.Context, co *checkout.Checkout) (session.Outcome, error) {
	leave, err := co.Occupy()
	if err != nil {
		return session.Outcome{}, err
	}
	outcome, err := c.inheriting(co.SearchPaths()).with(co.Env()).run(ctx, co.Dir)
	leave()
	if err != nil {
		return outcome, err
	}
	failure := outcome.End.Failure
	killed := outcome.End.Stopped || failure != nil && failure.Code == objects.CommandKilled
	return outcome, co.Finish(killed)
}

// inheriting returns the commands with variables that the check's own outrank.
func (c Commands) inheriting(env []string) Commands {
	c.env = slices.Concat(env, c.env)
	return c
}

// with returns the commands with more variables.
func (c Commands) with(env []string) Commands {
	c.env = slices.Concat(c.env, env)
	return c
}
