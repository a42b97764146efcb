package cli

import (
	"cmp"
	"context"
	"slices"

	"example.com/git-pncc/internal/check/supply"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

// runForGate is check --base: it runs what the gate will ask of BASE..HEAD. What no
// check on this machine can give the change, such as an approval, is a warning.
func (o *checkOptions) runForGate(c *call) error {
	if o.worktree || o.staged || o.span != "" || len(c.args) > 0 {
		return c.usage("--base picks the checks of one commit, so it takes no NAME, --worktree, --staged or --range")
	}
	terms, err := o.gateTerms(c)
	if err != nil {
		return err
	}
	engine, err := c.engine(o.engine)
	if err != nil {
		return err
	}
	sharePasses := func() {}
	if o.sharesUnder(terms.Trusted) {
		if sharePasses, err = o.fetchKeys(c, terms.Keys()); err != nil {
			return err
		}
	}
	run := func(ctx context.Context, checks replay.Checks) []replay.CheckResult {
		checks.Attempts = o.attempts
		checks.FailFast = o.failFast
		return engine.Checks(ctx, checks)
	}
	machine := supply.Machine{Store: c.store, Signer: engine.Signer, Checks: run}
	outcome, err := machine.Supply(c.ctx, terms, supply.Options{})
	sharePasses()
	c.summarize(outcome.Results)
	rows := c.checkRows(outcome.Results)
	if checksStatus(rows) == 0 && err != nil {
		return err
	}
	// A check that has no files gets no turn, and still cannot pass.
	for _, s := range outcome.Standings {
		if s.Key == "" && s.Problem != nil {
			row := c.resultDocument(replay.Result{}, s.Problem.Refusal)
			row.Name = s.Check.Name
			rows = append(rows, row)
		}
	}
	report := outcome.Report()
	c.findings("warning:", slices.Concat(report.Warnings, report.Problems))
	if len(terms.Demands) == 0 {
		c.say("the gate requires no check of this change")
	}
	if o.isPlain() {
		c.warnOfUncommitted()
	}
	return c.finishChecks(rows)
}

func (o *checkOptions) gateTerms(c *call) (verify.Terms, error) {
	base, err := c.trustedCommit(o.base, git.Commit{})
	if err != nil {
		return verify.Terms{}, err
	}
	tip, err := c.resolve(cmp.Or(o.rev, "HEAD"))
	if err != nil {
		return verify.Terms{}, err
	}
	request := gate.Range(base, tip)
	if err := c.refine(&request, o.policy, o.branch); err != nil {
		return verify.Terms{}, err
	}
	terms, err := gate.Terms(c.repo, request)
	return terms, orAnotherPolicy(err)
}
