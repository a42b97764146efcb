package cli

import (
	"cmp"
	"context"
	"slices"

	"example.com/git-pncc/internal/check/supply"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

// runForGate is check --base: it runs what the gate will ask of BASE..HEAD. What no
// check on this machine can give the change, such as an approval, is a warning.
func (o *checkOptions) runForGate(ctx context.Context, out *output, store *refs.Store, args operands) error {
	if o.worktree || o.staged || o.span != "" || len(args) > 0 {
		return usage("--base picks the checks of one commit, so it takes no NAME, --worktree, --staged or --range")
	}
	terms, err := o.gateTerms(store.Repo)
	if err != nil {
		return err
	}
	engine, err := newEngine(out, store, o.engine)
	if err != nil {
		return err
	}
	sharePasses := func() {}
	if o.remote != "" {
		if sharePasses, err = o.fetchKeys(ctx, out, store, terms.Keys()); err != nil {
			return err
		}
	}
	run := func(ctx context.Context, checks replay.Checks) []replay.CheckResult {
		checks.Attempts = o.attempts
		checks.FailFast = o.failFast
		checks.AskRemotes = o.remote == ""
		return engine.Checks(ctx, checks)
	}
	machine := supply.Machine{Store: store, Signer: engine.Signer, Checks: run}
	outcome, err := machine.Supply(ctx, terms, supply.Options{})
	sharePasses()
	summarize(out, outcome.Results)
	rows := checkRows(out, outcome.Results)
	if checksStatus(rows) == 0 && err != nil {
		return err
	}
	// A check that has no files gets no turn, and still cannot pass.
	for _, s := range outcome.Standings {
		if s.Key == "" && s.Problem != nil {
			row := out.resultDocument(replay.Result{}, s.Problem.Refusal)
			row.Name = s.Check.Name
			rows = append(rows, row)
		}
	}
	report := outcome.Report()
	out.findings("warning:", slices.Concat(report.Warnings, report.Problems))
	if len(terms.Demands) == 0 {
		out.say("the gate requires no check of this change")
	}
	if o.isPlain() {
		warnOfUncommitted(ctx, out, store.Repo)
	}
	return finishChecks(ctx, out, rows)
}

func (o *checkOptions) gateTerms(repo *git.Repo) (verify.Terms, error) {
	base, err := trustedCommit(repo, o.base, git.Commit{})
	if err != nil {
		return verify.Terms{}, err
	}
	tip, err := resolve(repo, cmp.Or(o.rev, "HEAD"))
	if err != nil {
		return verify.Terms{}, err
	}
	request := gate.Range(base, tip)
	if err := refine(repo, &request, o.policy, o.branch); err != nil {
		return verify.Terms{}, err
	}
	terms, err := gate.Terms(repo, request)
	return terms, orAnotherPolicy(err)
}
