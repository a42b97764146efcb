package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

type checkOptions struct {
	rev, policy string
	attempts    replay.Attempts
	engine      engineOptions
}

func checkCommand() command {
	o := new(checkOptions)
	return command{
		name: "check", operands: "[NAME...]", max: unlimited, wraps: true, traps: true, action: o.run,
		summary: "run or replay the checks of .pncc.toml",
		about: "A check runs once for a commit's content, and its receipt survives a reworded or squashed commit.\n" +
			"Uncommitted edits are left alone and not checked. Exits as the first check that did not pass.",
		example: "git pncc check test --rev HEAD~1",
		flags: slices.Concat([]*option{
			stringFlag(&o.rev, "rev", "check the commit `REV` (default: HEAD)"),
			stringFlag(&o.policy, "policy", "read the checks from the commit `REV` (default: the one checked)"),
			boolFlag(&o.attempts.Retry, "retry", "run a failed check again"),
			boolFlag(&o.attempts.Force, "force", "run a check again even if it passed"),
		}, o.engine.wait.flags(), o.engine.who.flags()),
	}
}

func (o *checkOptions) run(c *call) error {
	request := replay.Checks{Attempts: o.attempts}
	var err error
	if request.Commit, err = c.resolve(cmp.Or(o.rev, "HEAD")); err != nil {
		return err
	}
	trusted, err := c.trustedCommit(o.policy, request.Commit)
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
	if len(c.args) > 0 {
		if request.Checks, err = request.Policy.Checks(c.args); err != nil {
			return err
		}
	}
	engine, err := c.engine(o.engine)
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
		documents = append(documents, document)
		switch {
		case r.Replayed:
			replayed++
			saved += r.Receipt.FinishedAt.Time().Sub(r.Receipt.StartedAt.Time())
		case r.Err == nil:
			ran++
			took += r.Took
		}
	}
	if len(results) > 0 {
		c.say("%s: %d ran in %v, %d replayed, %v saved", text.Count(len(results), "check"),
			ran, took.Round(time.Millisecond), replayed, saved.Round(time.Millisecond))
	}
	return documents
}
