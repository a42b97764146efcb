package hooks

import (
	"context"
	"slices"

	"example.com/git-pncc/internal/check/supply"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// supply runs what this machine can of the terms, and judges the change.
func (g *pushGate) supply(ctx context.Context, terms verify.Terms) (supply.Outcome, error) {
	machine := supply.Machine{Store: g.engine.Store, Signer: g.engine.Signer, Checks: g.engine.Checks}
	options := supply.Options{NeedKey: true, LeaveToOthers: true, Listed: g.remote.survey.TakeLedger()}
	outcome, err := machine.Supply(ctx, terms, options)
	if g.Ran != nil {
		g.Ran(outcome.Results)
	}
	return outcome, err
}

// fetchFor takes in the remote's records about the terms. A failure is only a warning.
func (g *pushGate) fetchFor(ctx context.Context, terms ...verify.Terms) {
	judge := func(store *refs.Store, ledger refs.Shards) {
		for _, t := range terms {
			_, _ = t.Assess(store, ledger) // An error is met again when the change is judged.
		}
	}
	if err := g.remote.fetchFor(ctx, terms[0].Trusted, judge); err != nil {
		g.warn("the remote's receipts are not fetched", err)
	}
}

// tagRequest asks about a tag, once it has the remote's approvals of the commit's policy.
func (g *pushGate) tagRequest(ctx context.Context, ref string, commit git.Commit) (gate.Request, error) {
	tag, err := g.receiver.Tag(g.repo, ref, commit)
	if err != nil {
		return gate.Request{}, err
	}
	judge := func(store *refs.Store, ledger refs.Shards) { _, _ = tag.Request(store, ledger) }
	if err := g.remote.fetchFor(ctx, tag.Main, judge); err != nil {
		g.warn("the remote's approvals are not fetched", err)
	}
	ledger, err := g.engine.Store.Shards()
	if err != nil {
		return gate.Request{}, err
	}
	return tag.Request(g.engine.Store, ledger)
}

// A pullRequest is what the default branch will ask of a pushed branch.
type pullRequest struct {
	terms verify.Terms
	// err says why that cannot be known.
	err error
}

// pullRequestOf returns nil unless the branch is one that is likely to be merged:
// one beside the default branch that has no rule.
func (g *pushGate) pullRequestOf(u update, tip git.Commit, pushed verify.Terms) *pullRequest {
	request, exists := g.receiver.PullRequest(u.Name, tip)
	if !exists || !u.movesBranch() || pushed.RuleMatched {
		return nil
	}
	var pull pullRequest
	pull.terms, pull.err = gate.Terms(g.repo, request)
	return &pull
}

// supplyPullRequest runs what the default branch will ask beyond what the push did.
// The push does not need it, so whatever goes wrong is a warning.
func (g *pushGate) supplyPullRequest(ctx context.Context, pull *pullRequest, said verify.Report) []verify.Finding {
	const heading = "a pull request would be refused"
	report, err := verify.Report{}, pull.err
	if err == nil {
		report, err = g.completePullRequest(ctx, pull.terms, said)
	}
	if err != nil {
		return []verify.Finding{warning(heading, err)}
	}
	var warnings []verify.Finding
	for _, finding := range unsaid(report.Problems, said) {
		finding.Refusal = warning(heading, finding.Refusal).Refusal
		warnings = append(warnings, finding)
	}
	for _, finding := range unsaid(report.Warnings, said) {
		if finding.Code == objects.CheckMissing {
			finding.Refusal = warning("a pull request needs more", finding.Refusal).Refusal
		}
		warnings = append(warnings, finding)
	}
	return warnings
}

// completePullRequest runs nothing, and so shows nothing, if the push left nothing to do.
func (g *pushGate) completePullRequest(
	ctx context.Context, terms verify.Terms, said verify.Report,
) (verify.Report, error) {
	assessment, err := supply.Machine{Store: g.engine.Store}.Assess(terms)
	if err != nil || len(unsaid(assessment.Report().Problems, said)) == 0 {
		return verify.Report{}, err
	}
	outcome, err := g.supply(ctx, terms)
	return outcome.Report(), err
}

// unsaid drops the findings that are among a report's warnings.
func unsaid(findings []verify.Finding, said verify.Report) []verify.Finding {
	return slices.DeleteFunc(findings, func(f verify.Finding) bool {
		return slices.ContainsFunc(said.Warnings, func(w verify.Finding) bool { return w.Cause == f.Cause })
	})
}
