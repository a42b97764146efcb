package cli

import (
	"cmp"
	"context"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// applyGate judges the change that the flags name, by this repository's ledger.
func (o *verifyOptions) applyGate(
	ctx context.Context, out *output, store *refs.Store,
) (report verify.Report, terms verify.Terms, err error) {
	request, err := o.gateRequest(store.Repo)
	if err != nil {
		return report, terms, err
	}
	needs, err := gate.Decide(store.Repo, request)
	if err != nil {
		return report, terms, orAnotherPolicy(err)
	}
	if o.strict {
		strict := verify.Options{Strict: true, AllowEmpty: true}
		if report, err = proveLedger(ctx, out, store, needs.Policy, strict); err != nil {
			return report, terms, err
		}
	}
	if request.Trusted == request.Tip.ID && cmp.Or(needs.Policy.Commit, request.Trusted) == request.Trusted {
		out.say("the policy is that of the commit under test; a gate should name a trusted one with --policy")
	} else if needs.FirstPolicy {
		out.say("the trusted commit has no .pncc.toml, so the change's own policy applies")
	}
	exchange.UndoSetback(store, out.notices())
	tips, err := store.Tips()
	if err != nil {
		return report, terms, err
	}
	judged, assessment, err := needs.Judge(store, tips.Ledger)
	if err != nil {
		return report, terms, err
	}
	terms = assessment.Terms
	isOpenBranch := terms.RuleMatched && len(terms.Rule.Require) == 0
	if len(tips.Ledger)+len(tips.Captures) == 0 && !o.allowEmpty && !isOpenBranch {
		report.Add(failed(verify.NoReceipts()))
	}
	report.Add(judged)
	report.Warnings = append(report.Warnings, gate.Leniency(terms, true)...)
	return report, terms, nil
}

// gateRequest describes the change that the flags name.
func (o *verifyOptions) gateRequest(repo *git.Repo) (gate.Request, error) {
	var request gate.Request
	if o.commits == "" {
		tip, err := resolve(repo, cmp.Or(o.rev, "HEAD"))
		if err != nil {
			return request, err
		}
		request = gate.Commit(tip)
	} else {
		base, tip, err := parseRange(repo, o.commits)
		if err != nil {
			return request, err
		}
		request = gate.Range(base, tip)
	}
	request.Require = o.require
	err := refine(repo, &request, o.policy, o.branch)
	return request, err
}

// describeTerms says whose policy a gate applied, and which checks it required.
func describeTerms(terms verify.Terms) string {
	names := lists.Map(terms.Demands, func(d verify.Demand) string { return d.Check.Definition.Name })
	required := "; checks required: " + cmp.Or(strings.Join(lists.Set(names), ", "), "none")
	if terms.Trusted.Commit == "" {
		return "without a policy" + required
	}
	return "by the policy of " + terms.Trusted.Commit.Short() + required
}
