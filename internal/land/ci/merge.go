package ci

import (
	"context"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A trialMerge is a change merged with the branch that it is behind.
type trialMerge struct {
	// terms are those of the merge. They are nil if it conflicts.
	terms *verify.Terms
	// tip is the change's own commit, and target is the branch's short name.
	tip    objects.ID
	target string
}

// tryMerge returns nil if merging the change would give the files that it has, or
// if its target has it already.
func (c *clone) tryMerge(ctx context.Context, request gate.Request) (*trialMerge, error) {
	tip := request.Tip
	if tip.ID == request.Trusted || slices.Contains(tip.Parents, request.Trusted) {
		return nil, nil
	}
	if c.repo.Shallow {
		if err := c.deepen(ctx, verify.Change{Tip: tip, Known: []objects.ID{request.Trusted}}); err != nil {
			return nil, err
		}
	}
	forks, err := c.repo.MergeBases(request.Trusted, tip.ID)
	if err != nil || slices.Contains(forks, request.Trusted) || slices.Contains(forks, tip.ID) {
		return nil, err
	}
	m := &trialMerge{tip: tip.ID, target: strings.TrimPrefix(request.Ref, git.BranchPrefix)}
	if len(forks) == 0 {
		// Histories that are unrelated cannot be merged, but these may only be cut short.
		_, err := verify.Range(c.repo, tip.ID, request.Trusted)
		return m, err
	}
	base, err := c.repo.Resolve(string(request.Trusted))
	if err != nil {
		return nil, err
	}
	var merged git.Commit
	if merged, err = c.repo.TrialMerge(base, tip); err != nil || merged.ID == "" {
		return m, err
	}
	if merged.Tree == tip.Tree {
		return nil, nil
	}
	request.Tip = merged
	terms, err := gate.Terms(c.repo, request)
	if err != nil {
		return nil, m.explain(objects.AsRefusal(err))
	}
	// The change's own commits are judged with its tip.
	terms.Change.TipOnly = true
	terms.Rule.Attribution = policy.Off
	m.terms = &terms
	return m, nil
}

func (m *trialMerge) conflict() verify.Finding {
	const cause = "commit %s cannot be merged with %q as it is, so only the commit itself is checked"
	warning := objects.Refuse(objects.MergeConflict, cause, m.tip.Short(), m.target).
		Then("merge %q into the change or rebase it, and push", m.target)
	return verify.Finding{Refusal: warning}
}

// explain rewords a refusal of the merge, which is a commit that only this job has.
func (m *trialMerge) explain(r *objects.Refusal) *objects.Refusal {
	explained := r.Then("merge %q into the change or rebase it, see that it passes, and push", m.target)
	explained.Cause = "once " + m.tip.Short() + " is merged with " + m.target + ", " + r.Cause
	return explained
}

// applyWaivers lets the waivers of the tip's checks stand for the merge, and returns the other demands.
func (m *trialMerge) applyWaivers(tip []verify.Standing) (waived []verify.Standing, rest []verify.Demand) {
	var waivers []*verify.Session
	for _, s := range tip {
		if s.Waiver != nil && !slices.Contains(waivers, s.Waiver) {
			waivers = append(waivers, s.Waiver)
		}
	}
	for _, d := range m.terms.Demands {
		covers := func(waiver *verify.Session) bool { return d.IsWaivedBy(waiver.Approval.Approval.Waive) }
		if i := slices.IndexFunc(waivers, covers); i >= 0 {
			waived = append(waived, verify.Standing{Demand: d, Waiver: waivers[i]})
		} else {
			rest = append(rest, d)
		}
	}
	return waived, rest
}

// A demandName is what a demand on the tip shares with the same demand on the merge.
type demandName struct {
	check    string
	platform objects.Platform
	trusted  bool
}

func nameOf(d verify.Demand, terms verify.Terms) demandName {
	return demandName{d.Check.Name, d.Platform, d.Policy == terms.Trusted}
}
