package replay

import (
	"context"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/check/supply"
	"example.com/git-pncc/internal/land/publish"
	"example.com/git-pncc/internal/run"
	"example.com/git-pncc/internal/run/batch"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// Run gives the result of a command: that of its receipt if it has run, or else its own.
func (e *Engine) Run(ctx context.Context, request Run) (Result, error) {
	return run.Do(ctx, e.host(), e.Remote, e.Attribution, request)
}

// Checks gives each check's result: that of its receipt for the content, or else
// its own. A failure does not stop the other checks, but the end of ctx does.
func (e *Engine) Checks(ctx context.Context, request Checks) []CheckResult {
	return check.All(ctx, e.host(), e.ownAttribution(), e.Crew, request)
}

// Batch takes each task as far as it can go, and says where each stands. It returns
// an error only before anything has started.
func (e *Engine) Batch(ctx context.Context, crew BatchCrew, request Batch) ([]TaskResult, error) {
	return batch.Do(ctx, e.host(), e.Remote, e.Attribution, crew, request)
}

// Gate runs or replays the checks that a policy requires of a change, and then
// judges the change. It shows the checks' results to ran, if that is set.
func (e *Engine) Gate(ctx context.Context, policy *verify.Policy, change verify.Change, ran func([]CheckResult)) (verify.Report, *objects.Gate, error) {
	terms, err := policy.Terms(e.Store.Repo, change)
	if err != nil {
		return verify.Report{}, nil, err
	}
	machine := supply.Machine{Store: e.Store, Signer: e.Signer, Checks: e.Checks}
	outcome, err := machine.Supply(ctx, terms, supply.Options{NeedKey: true})
	if ran != nil {
		ran(outcome.Results)
	}
	return outcome.Report(), outcome.Record, err
}

// Publish gives the result of a publication: that of its receipt, or else that
// of carrying it on from the stage that it has reached.
func (e *Engine) Publish(ctx context.Context, request Publish) (Result, error) {
	runGate := func(ctx context.Context, policy *verify.Policy, change verify.Change) (verify.Report, *objects.Gate, error) {
		return e.Gate(ctx, policy, change, nil)
	}
	return publish.Do(ctx, e.host(), runGate, e.ownAttribution(), request)
}

// Note adds a note to the running session that started this process.
func (e *Engine) Note(text string) (objects.SessionID, error) {
	enclosing := lease.In(e.Store.Repo).Enclosing()
	if len(enclosing) == 0 {
		return "", objects.Refuse(objects.WrongState, "no running session of this repository has started this command").
			Then("call git pncc note from inside a command under git pncc run")
	}
	id := enclosing[len(enclosing)-1]
	return id, journal.Note(e.Store, id, text)
}
