package cli

import (
	"cmp"

	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/verify"
)

// applyGate judges the change that the flags name, by this repository's ledger.
func (o *verifyOptions) applyGate(c *call) (report verify.Report, terms verify.Terms, err error) {
	request, err := o.gateRequest(c)
	if err != nil {
		return report, terms, err
	}
	needs, err := gate.Decide(c.repo, request)
	if err != nil {
		return report, terms, orAnotherPolicy(err)
	}
	if o.strict {
		if report, err = c.proveLedger(needs.Policy, verify.Options{Strict: true, AllowEmpty: true}); err != nil {
			return report, terms, err
		}
	}
	if request.Trusted == request.Tip.ID && cmp.Or(needs.Policy.Commit, request.Trusted) == request.Trusted {
		c.say("the policy is that of the commit under test; a gate should name a trusted one with --policy")
	} else if needs.FirstPolicy {
		c.say("the trusted commit has no .pncc.toml, so the change's own policy applies")
	}
	tips, err := c.store.Tips()
	if err != nil {
		return report, terms, err
	}
	judged, assessment, err := needs.Judge(c.store, tips.Ledger)
	if err != nil {
		return report, terms, err
	}
	terms = assessment.Terms
	isOpenBranch := terms.RuleMatched && len(terms.Rule.Require) == 0
	if len(tips.Ledger) == 0 && !o.allowEmpty && !isOpenBranch {
		report.Add(failed(verify.NoReceipts()))
	}
	report.Add(judged)
	report.Warnings = append(report.Warnings, lenientTerms(terms, true)...)
	return report, terms, nil
}

// gateRequest describes the change that the flags name.
func (o *verifyOptions) gateRequest(c *call) (gate.Request, error) {
	var request gate.Request
	if o.commits == "" {
		tip, err := c.resolve(cmp.Or(o.rev, "HEAD"))
		if err != nil {
			return request, err
		}
		request = gate.Commit(tip)
	} else {
		base, tip, err := c.parseRange(o.commits)
		if err != nil {
			return request, err
		}
		request = gate.Range(base, tip)
	}
	request.Require = o.require
	err := c.refine(&request, o.policy, o.branch)
	return request, err
}
