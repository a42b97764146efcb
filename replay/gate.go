package replay

import (
	"cmp"
	"context"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// Checks asks for some of a policy's checks to be run once on a commit's content.
type Checks struct {
	Policy *verify.Policy
	Checks []policy.Check
	Commit git.Commit
	Attempts
}

// A CheckResult is how one check ended, or why it was refused.
type CheckResult struct {
	Name string
	Result
	Err  error
	Took time.Duration
}

// Checks gives each check's result: its receipt's for that content, or else its
// own. A failure does not stop the checks that follow, but a signal does.
func (e *Engine) Checks(ctx context.Context, request Checks) []CheckResult {
	head, _ := e.repo().Head() // without one, every check is isolated
	var results []CheckResult
	for _, definition := range request.Checks {
		start := time.Now()
		c := &check{Check: definition, policy: request.Policy, commit: request.Commit, atHead: e.repo().Top != "" && head.ID == request.Commit.ID}
		r := CheckResult{Name: definition.Name}
		if c.semantics, r.Err = verify.CheckSemantics(e.repo(), definition, c.commit); r.Err == nil {
			r.Result, r.Err = (&invocation{Engine: e, work: c, attempts: request.Attempts}).carryOut(ctx)
		}
		r.Took = time.Since(start)
		if results = append(results, r); ctx.Err() != nil {
			break
		}
	}
	return results
}

// Gate runs or replays the checks that a policy requires of a change, and then
// judges the change. It shows the checks' results to ran, if that is set.
func (e *Engine) Gate(ctx context.Context, policy *verify.Policy, change verify.Change, ran func([]CheckResult)) (verify.Report, *objects.Gate, error) {
	checks, err := policy.Checks(policy.Rules.Require)
	if err != nil {
		return verify.Report{}, nil, err
	}
	results := e.Checks(ctx, Checks{Policy: policy, Checks: checks, Commit: change.Tip})
	if ran != nil {
		ran(results)
	}
	for _, r := range results {
		if r.Err != nil {
			return verify.Report{}, nil, r.Err
		} else if r.Unproven != nil {
			return verify.Report{}, nil, r.Unproven
		}
	}
	tips, err := e.Store.Tips()
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return verify.Report{}, nil, err
	}
	return e.Reader(policy).Gate(tips.Ledger, change)
}
