package ci

import (
	"context"
	"maps"
	"slices"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/check/supply"
	"example.com/git-pncc/internal/land/report"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A judge runs and judges the checks of one job.
type judge struct {
	machine supply.Machine
	// noRun is set if the job only verifies, and inCI if its receipts say that a job made them.
	noRun, inCI bool
	clone       *clone
	canRun      func(verify.Demand) bool
	scrutiny    scrutiny
	shard       Shard
	// waived has the checks that count as met where others need them, though meet is not asked about them.
	waived []verify.Standing
	found  report.Job
}

// tip judges a change by its own commit.
func (j *judge) tip(ctx context.Context, terms verify.Terms) (err error) {
	if j.shard != (Shard{}) {
		whole, err := j.machine.Assess(terms)
		if err != nil {
			return err
		}
		j.waived = slices.DeleteFunc(whole.Standings, func(s verify.Standing) bool { return s.Waiver == nil })
		terms.Demands = j.shard.share(terms.Demands)
	}
	j.found.Assessment, err = j.meet(ctx, terms)
	return err
}

// merged judges a change's checks by its merge, and all else by its own commit.
func (j *judge) merged(ctx context.Context, terms verify.Terms, m *trialMerge) error {
	j.found.Merge = m.terms.Change.Tip.ID
	tip, err := j.lookUp(terms)
	if err != nil {
		return err
	}
	var demands []verify.Demand
	j.waived, demands = m.applyWaivers(tip.Standings)
	runnable, foreign := *m.terms, *m.terms
	runnable.Demands, foreign.Demands = nil, nil
	for _, d := range j.shard.share(demands) {
		if j.canRun(d) {
			runnable.Demands = append(runnable.Demands, d)
		} else {
			foreign.Demands = append(foreign.Demands, d)
		}
	}
	merge, err := j.meet(ctx, runnable)
	if err != nil {
		return err
	}
	rest, err := j.lookUp(foreign)
	if err != nil {
		return err
	}
	ofTip := map[demandName]verify.Standing{}
	for _, s := range tip.Standings {
		ofTip[nameOf(s.Demand, terms)] = s
	}
	standings := slices.Clone(j.waived)
	for _, s := range slices.Concat(merge.Standings, rest.Standings) {
		own, tipHasIt := ofTip[nameOf(s.Demand, *m.terms)]
		switch {
		case s.Missing && tipHasIt && !j.canRun(s.Demand):
			s = own
			j.found.Unconfirmed[s.Key] = true
		case s.Problem != nil:
			s.Problem.Refusal = m.explain(s.Problem.Refusal)
		}
		standings = append(standings, s)
	}
	// The target may have changed the policy too, and then nobody has approved the two together.
	if tip.Unapproved == nil && merge.Unapproved != nil {
		tip.Unapproved = m.explain(merge.Unapproved)
	}
	tip.Standings = standings
	j.found.Assessment = tip
	return nil
}

// lookUp judges the terms by the ledger as it is.
func (j *judge) lookUp(terms verify.Terms) (verify.Assessment, error) {
	assessment, err := j.machine.Assess(terms)
	j.settle(assessment.Standings, j.scrutiny.doubtsAbout(assessment.Standings, j.canRun), nil)
	return assessment, err
}

// meet runs the checks that have no pass or a doubted one, and then judges the terms.
func (j *judge) meet(ctx context.Context, terms verify.Terms) (verify.Assessment, error) {
	if j.noRun {
		return j.lookUp(terms)
	}
	before, err := j.machine.Assess(terms)
	if err != nil {
		return before, err
	}
	doubts := j.scrutiny.doubtsAbout(before.Standings, j.canRun)
	again := doubts.keysWith(needsRun)
	if needsHistory(before.Standings, again) {
		if err := j.clone.unshallow(ctx, terms.Change.Tip); err != nil {
			return before, err
		}
	}
	machine := j.machine
	machine.Checks = j.runChecks
	outcome, err := machine.Supply(ctx, terms, supply.Options{CountUnsigned: true, Again: again})
	j.found.Results = outcome.Results
	for _, s := range before.Standings {
		j.found.Earlier[s.Key] = s.Answer.LatestPass()
	}
	j.settle(outcome.Standings, doubts, j.found.Ran())
	return outcome.Assessment, err
}

func (j *judge) runChecks(ctx context.Context, request check.Request) []check.Result {
	// A runner may keep its clone, and whoever starts a job again wants a new try.
	request.Retry = true
	request.Job = j.inCI
	for _, s := range j.waived {
		if s.Policy == request.Policy {
			request.Waived = append(request.Waived, s.Check.Name)
		}
	}
	return j.machine.Checks(ctx, request)
}

// needsHistory reports whether a check that may have to run has history = true.
func needsHistory(standings []verify.Standing, again map[objects.Key]bool) bool {
	var lacking []*plan.Check
	for _, s := range standings {
		if s.Problem != nil || again[s.Key] {
			lacking = append(lacking, s.Check)
		}
	}
	return slices.ContainsFunc(plan.WithNeeds(lacking, nil), func(c *plan.Check) bool { return c.History })
}

// settle takes away the passes that are still in doubt, and explains those that a run has disproved.
func (j *judge) settle(standings []verify.Standing, doubts doubts, ran map[objects.Key]check.Result) {
	maps.Copy(j.found.Unconfirmed, doubts.keysWith(unconfirmable))
	for i := range standings {
		s := &standings[i]
		result, ranHere := ran[s.Key]
		isDoubted := doubts[s.Key] >= needsRun && !ranHere && !s.Answer.IsConfirmed()
		switch earlier := j.found.Earlier[s.Key]; {
		case s.Pass != nil && isDoubted:
			s.Problem, s.Pass = unconfirmed(*s), nil
		case s.Problem != nil && ranHere && earlier != nil && hasFailed(result):
			s.Problem.Refusal = disproof(s.Problem.Refusal, earlier, result)
		case s.Problem != nil && ranHere && earlier != nil && result.Receipt != nil:
			// The pass stands, so a run on a laptop would change nothing.
			s.Problem.Refusal = s.Problem.Then(
				"it did not run to its end here, so its pass is not confirmed: " +
					"give it more time or memory, or fix it, and start this job again")
		}
	}
}

// hasFailed reports whether a run says that the content does not pass, as one that timed out does not.
func hasFailed(r check.Result) bool {
	return (&verify.Session{Receipt: r.Receipt}).CheckState() == verify.StateFailed
}
