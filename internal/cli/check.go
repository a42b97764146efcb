package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

func checkCommand() command {
	return command{
		name: "check", operands: "[NAME...]", max: unlimited, wraps: true, traps: true, action: (*call).check,
		summary: "run or replay the checks of .pncc.toml",
		about: "A check runs once for a commit's content, and its receipt survives a reworded or squashed commit.\n" +
			"Uncommitted edits are left alone and not checked. Exits as the first check that did not pass.",
		example: "git pncc check test --rev HEAD~1",
		flags: slices.Concat([]cli.Flag{
			stringFlag("rev", "check the commit `REV` (default: HEAD)"),
			stringFlag("policy", "read the checks from the commit `REV` (default: the one checked)"),
			boolFlag("retry", "run a failed check again"),
			boolFlag("force", "run a check again even if it passed"),
		}, waitFlags(), attributionFlags()),
	}
}

func (c *call) check() error {
	request := replay.Checks{Attempts: replay.Attempts{Retry: c.Bool("retry"), Force: c.Bool("force")}}
	var err error
	if request.Commit, err = c.resolve(cmp.Or(c.String("rev"), "HEAD")); err != nil {
		return err
	}
	trusted, err := c.trustedCommit(request.Commit)
	if err != nil {
		return err
	}
	if request.Policy, err = verify.LoadPolicy(c.repo, trusted); err != nil {
		return err
	}
	if request.Checks = request.Policy.Rules.Checks; len(request.Checks) == 0 {
		return objects.Refuse(objects.PolicyInvalid, "that commit has no %s that defines a check", policy.File).
			Then(`commit a %s with [check.test] and run = "COMMAND"`, policy.File)
	}
	if c.Args().Present() {
		if request.Checks, err = request.Policy.Checks(c.Args().Slice()); err != nil {
			return err
		}
	}
	engine, err := c.engine()
	if err != nil {
		return err
	}
	documents := c.summarize(engine.Checks(c.ctx, request))
	status := 0
	for _, document := range documents {
		status = cmp.Or(status, document.ExitCode)
	}
	if emit(&c.output, struct {
		Checks []resultDocument `json:"checks"`
	}{documents}, "") != nil && status == 0 {
		return c.outputLost()
	}
	if status == 0 && len(documents) < len(request.Checks) {
		return context.Cause(c.ctx)
	}
	return exitStatus(status)
}

// summarize says how each check ended, what ran, and what replaying saved.
func (c *call) summarize(results []replay.CheckResult) []resultDocument {
	var documents []resultDocument
	var ran, replayed int
	var took, saved time.Duration
	for _, r := range results {
		document := c.report("check "+r.Name+": ", r.Result, r.Err)
		document.Name = r.Name
		switch documents = append(documents, document); {
		case r.Replayed:
			replayed, saved = replayed+1, saved+r.Receipt.FinishedAt.Time().Sub(r.Receipt.StartedAt.Time())
		case r.Err == nil:
			ran, took = ran+1, took+r.Took
		}
	}
	if len(results) > 0 {
		c.say("%s: %d ran in %v, %d replayed, %v saved", text.Count(len(results), "check"),
			ran, took.Round(time.Millisecond), replayed, saved.Round(time.Millisecond))
	}
	return documents
}
