// Package supply gets a change what the gate asks of it, as far as this machine
// can: it runs the checks that have no pass, and then judges the change.
//
// Every command that runs checks for a gate calls [Machine.Supply]. Package gate
// has decided what is asked, and the caller says how a check is run.
package supply

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Machine is where checks run.
type Machine struct {
	Store *refs.Store
	// Signer is nil if the machine signs nothing.
	Signer *trust.Signer
	// Checks runs or replays some checks of one policy.
	Checks func(context.Context, check.Request) []check.Result
}

// Options say what the caller makes of a pass that this machine cannot vouch for.
type Options struct {
	// NeedKey refuses before any check runs, if a policy lacks a pass and
	// accepts no key of this machine.
	NeedKey bool
	// CountUnsigned counts a pass of this call though the ledger does not get it,
	// unless the check has signers of its own.
	CountUnsigned bool
	// LeaveToOthers makes a warning of a missing pass that the check's platforms or
	// signers keep this machine from supplying.
	LeaveToOthers bool
	// Again has the keys of the checks that must pass in this call, whatever passes they have.
	Again map[objects.Key]bool
	// Listed, if set, is the ledger of a moment ago. It only picks the checks to run, and judges nothing.
	Listed refs.Shards
}

// An Outcome is what was run, and the gate's answer afterwards.
type Outcome struct {
	verify.Assessment
	// Results has a row for each check that was run, replayed or skipped.
	Results []check.Result
	// Left has the missing passes that were left to others.
	Left []verify.Finding
}

// Report sums the outcome up. The gate has passed if it has no problem.
func (o Outcome) Report() verify.Report {
	report := o.Assessment.Report()
	report.Warnings = append(report.Warnings, o.Left...)
	return report
}

// A supplier is one call of [Machine.Supply].
type supplier struct {
	Machine
	terms verify.Terms
	key   *key
	rows  []check.Result
	// latest is the gate's last answer in this call.
	latest verify.Assessment
	// again has those of the options' keys whose checks have not had their turn.
	again map[objects.Key]bool
	// results has the result of each demand that was run or replayed.
	results map[demandID]check.Result
}

// A demandID includes the policy, because what replays depends on whose receipts count.
type demandID struct {
	policy *verify.Policy
	key    objects.Key
}

// resultOf returns the demand's result. One under the trusted policy also serves
// the tip's own, but never the other way round.
func (s *supplier) resultOf(d verify.Demand) (check.Result, bool) {
	if result, ran := s.results[demandID{d.Policy, d.Key}]; ran {
		return result, true
	}
	result, ran := s.results[demandID{s.terms.Trusted, d.Key}]
	return result, ran
}

// Supply runs or replays the checks that the terms demand and no approval waives,
// and judges the change. The outcome has the results even if there is an error.
func (m Machine) Supply(ctx context.Context, terms verify.Terms, options Options) (Outcome, error) {
	s := &supplier{Machine: m, terms: terms, key: &key{signer: m.Signer}, results: map[demandID]check.Result{}}
	s.again = maps.Clone(options.Again)
	s.latest.Terms = terms
	err := s.run(ctx, options)
	outcome := Outcome{Results: s.rows}
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return outcome, err
	}
	if outcome.Assessment, err = s.reassess(nil); err != nil {
		return outcome, err
	}
	for i := range outcome.Standings {
		s.settle(&outcome, &outcome.Standings[i], options)
	}
	return outcome, nil
}

// Assess judges a change by the ledger as it is.
func (m Machine) Assess(terms verify.Terms) (verify.Assessment, error) {
	return m.assessAfter(verify.Assessment{Terms: terms}, nil)
}

// assessAfter lists the ledger, unless it is given one.
func (m Machine) assessAfter(earlier verify.Assessment, ledger refs.Shards) (_ verify.Assessment, err error) {
	if ledger == nil {
		if ledger, err = m.Store.Shards(); err != nil {
			return verify.Assessment{}, err
		}
	}
	return earlier.Again(m.Store, ledger)
}

// reassess is Assess that proves nothing twice in one call.
func (s *supplier) reassess(ledger refs.Shards) (a verify.Assessment, err error) {
	s.latest, err = s.assessAfter(s.latest, ledger)
	return s.latest, err
}

// CanRun returns a test of whether this machine can run a demand's check, and is among
// the check's own signers if it has any.
func (m Machine) CanRun() func(verify.Demand) bool {
	key := &key{signer: m.Signer}
	return func(d verify.Demand) bool {
		return check.CanMeetHere(d) && (len(d.Check.Signers) == 0 || key.refusedBy(d) == nil)
	}
}

func (s *supplier) run(ctx context.Context, options Options) error {
	policies := []*verify.Policy{s.terms.Trusted}
	if s.terms.PolicyChange {
		policies = append(policies, s.terms.Own)
	}
	listed := options.Listed
	for _, p := range policies {
		assessment, err := s.reassess(listed)
		listed = nil // A pass that is run for the trusted policy may serve the tip's own too.
		if err != nil {
			return err
		}
		if options.NeedKey {
			if err := s.key.neededFor(assessment); err != nil {
				return err
			}
		}
		s.runChecks(ctx, s.request(p, assessment.Standings))
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// request picks the checks of one policy. Those that have a pass replay it, and only
// the others bring in what they need.
func (s *supplier) request(p *verify.Policy, standings []verify.Standing) check.Request {
	request := check.Request{Policy: p, Commit: s.terms.Change.Tip, Again: s.again}
	request.Passes = map[objects.Key]*verify.Session{}
	var passed, lacking []*plan.Check
	for _, standing := range standings {
		earlier, ran := s.resultOf(standing.Demand)
		switch {
		case standing.Policy != p:
		case standing.Waiver != nil:
			request.Waived = append(request.Waived, standing.Check.Name)
		case standing.Key == "" || ran && !s.worthRepeating(standing, earlier):
		case standing.Pass != nil && !s.again[standing.Key]:
			request.Checks = append(request.Checks, standing.Check.Check)
			request.Passes[standing.Key] = standing.Pass
			passed = append(passed, standing.Check)
			if check.CanMeetHere(standing.Demand) {
				// It is shown as passed, and not as skipped, where only others may sign it.
				request.Named = append(request.Named, standing.Check.Name)
			}
		default:
			request.Checks = append(request.Checks, standing.Check.Check)
			lacking = append(lacking, standing.Check)
		}
	}
	isNeeded := map[*plan.Check]bool{}
	for _, c := range plan.WithNeeds(lacking, nil) {
		isNeeded[c] = true
	}
	for _, c := range plan.WithNeeds(passed, nil) {
		if !isNeeded[c] {
			request.Waived = append(request.Waived, c.Name)
		}
	}
	return request
}

// worthRepeating reports whether a check that had its turn under the trusted policy
// could gain a pass under the tip's own, whose signers may differ.
func (s *supplier) worthRepeating(standing verify.Standing, earlier check.Result) bool {
	passedOrSkipped := earlier.Status == objects.Succeeded || earlier.Status == objects.Skipped
	return standing.Missing && passedOrSkipped && s.key.refusedBy(standing.Demand) == nil
}

func (s *supplier) runChecks(ctx context.Context, request check.Request) {
	if len(request.Checks) == 0 {
		return
	}
	request.Whose = whose(s.terms, request.Policy)
	rows := map[string]check.Result{}
	for _, row := range s.Checks(ctx, request) {
		rows[row.Name] = row
		s.rows = append(s.rows, row)
	}
	for _, d := range s.terms.Demands {
		if row, hasRow := rows[d.Check.Name]; hasRow && d.Policy == request.Policy && d.RunsHere() {
			s.results[demandID{d.Policy, d.Key}] = row
			delete(s.again, d.Key)
		}
	}
}

// whose labels the checks of p that the other policy of the terms defines differently.
func whose(terms verify.Terms, p *verify.Policy) map[string]string {
	label := "as this change defines it"
	if p == terms.Trusted {
		label = "as the trusted policy defines it"
	}
	others := map[string]objects.Key{}
	for _, d := range terms.Demands {
		if d.Policy != p {
			others[d.Check.Name] = d.Check.Key()
		}
	}
	labels := map[string]string{}
	for _, d := range terms.Demands {
		if key, isInBoth := others[d.Check.Name]; isInBoth && d.Policy == p && key != d.Check.Key() {
			labels[d.Check.Name] = label
		}
	}
	return labels
}

// refusalOf returns what kept a check from giving a proven result, or nil.
func refusalOf(result check.Result) *objects.Refusal {
	return cmp.Or(objects.AsRefusal(result.Err), result.Unproven)
}

// settle applies to a standing what this call knows and the ledger does not.
func (s *supplier) settle(outcome *Outcome, standing *verify.Standing, options Options) {
	result, ran := s.resultOf(standing.Demand)
	// The ledger keeps the pass if this run gave no answer, or if nobody vouches for it.
	isContradicted := standing.Pass != nil && options.Again[standing.Key] && ran && !result.Met()
	if !standing.Missing && !isContradicted {
		return
	}
	standing.Pass = nil
	switch {
	case !ran || result.Status == objects.Skipped:
		if options.LeaveToOthers && s.key.rulesOut(standing.Demand) {
			outcome.leave(*standing.Problem)
			standing.Problem = nil
		}
	case refusalOf(result) != nil:
		named := *refusalOf(result)
		named.Cause = standing.String() + ": " + named.Cause
		refusal := s.terms.OrWaive(standing.Demand, &named)
		standing.Problem = &verify.Finding{Session: result.Session, Refusal: refusal}
	case result.Status != objects.Succeeded:
		refusal := s.terms.Failed(standing.Demand, result.ExitCode)
		standing.Problem = &verify.Finding{Session: result.Session, Refusal: refusal}
	case options.CountUnsigned && len(standing.Check.Signers) == 0:
		standing.Problem = nil
	}
}

// leave notes a missing pass once, though both policies may want it.
func (o *Outcome) leave(missing verify.Finding) {
	if !slices.ContainsFunc(o.Left, func(f verify.Finding) bool { return f.Cause == missing.Cause }) {
		o.Left = append(o.Left, missing)
	}
}
