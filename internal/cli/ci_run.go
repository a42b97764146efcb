package cli

import (
	"cmp"
	"context"
	"os"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/check/supply"
	"example.com/git-pncc/internal/land/ci"
	"example.com/git-pncc/internal/land/report"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// runMissing runs the checks that have no pass, sends the remote the passes, and
// judges the change.
func (o *ciOptions) runMissing(c *call, job ci.Job, remote *exchange.Remote, terms verify.Terms, found *report.Job) error {
	if job.Fork {
		discard, err := c.useThrowawayCache()
		if err != nil {
			return err
		}
		defer discard()
	}
	engine, err := c.engine(o.engine)
	if err != nil {
		return err
	}
	if engine.Attribution.Human.ID == "" {
		engine.Attribution.Human.ID = cmp.Or(job.Actor, "ci")
	}
	machine := supply.Machine{Store: c.store, Signer: engine.Signer}
	machine.Checks = func(ctx context.Context, request check.Request) []check.Result {
		// A runner may keep its clone, and whoever starts a job again wants a new try.
		request.Retry = true
		return engine.Checks(ctx, request)
	}
	outcome, err := machine.Supply(c.ctx, terms, supply.Options{CountUnsigned: true})
	found.Assessment = outcome.Assessment
	found.Results = outcome.Results
	found.Verdict = outcome.Report()
	if o.noGate {
		found.Verdict = verify.Report{Sessions: found.Verdict.Sessions, Problems: unmet(outcome.Results)}
	}
	// A policy without a version puts even a pass that counts for nobody in the ledger.
	countsForOthers := engine.Signer != nil || !terms.Trusted.HasSigners()
	if countsForOthers && !job.Fork && c.ctx.Err() == nil {
		found.Verdict.Warnings = append(found.Verdict.Warnings, c.pushPasses(remote, outcome.Results)...)
	}
	return err
}

// unmet has a finding for each check that neither passed nor was skipped.
func unmet(results []check.Result) (problems []verify.Finding) {
	for _, r := range results {
		if !r.Met() {
			failure := objects.Refuse(objects.CheckFailed, "check %q failed (exit %d)", r.Name, r.ExitCode).Then("fix it and commit")
			problems = append(problems, verify.Finding{Session: r.Session, Refusal: cmp.Or(objects.AsRefusal(r.Err), r.Unproven, failure)})
		}
	}
	return problems
}

// pushPasses only warns of a remote that does not take them, since the verdict
// stands without that.
func (c *call) pushPasses(remote *exchange.Remote, results []check.Result) []verify.Finding {
	if remote.Intent(remote.Name, "") == exchange.Unwanted {
		return nil
	}
	var keys []objects.Key
	for _, r := range results {
		if r.Status == objects.Succeeded && r.Receipt != nil && !r.Draft {
			keys = append(keys, r.Receipt.Key)
		}
	}
	refusal := objects.AsRefusal(remote.PushKeys(c.ctx, keys...))
	if refusal == nil {
		return nil
	}
	warning := objects.Refuse(refusal.Code, "the passes are not sent, so other jobs will run those checks again: %s", refusal.Cause).
		With(refusal.Detail).Then("let this job push to refs/pncc/; or, to stop it trying, git config remote.NAME.pncc false")
	return []verify.Finding{{Refusal: warning}}
}

// refuseKeyForFork keeps a stranger's code away from the key, which a check could read.
func (c *call) refuseKeyForFork() error {
	signer, err := settings.Signer(c.repo)
	if err != nil {
		return err
	}
	if key, _ := settings.Get(c.repo.Config, "signing-key"); signer == nil && key == "" {
		return nil
	}
	return objects.Refuse(objects.WrongState, "this change comes from a fork, and its checks could read the signing key that this job has").
		Then("give a fork's job neither pncc.sign nor pncc.signingKey; or only verify: git pncc ci --no-run")
}

// useThrowawayCache keeps what a fork's checks leave behind out of the checkouts
// that later jobs use. It goes by the environment, which child processes inherit.
func (c *call) useThrowawayCache() (discard func(), err error) {
	dir, err := os.MkdirTemp("", "pncc-fork-")
	if err != nil {
		return nil, err
	}
	discard = func() {
		if err := disk.RemoveAll(dir); err != nil {
			c.say("warning: the fork's checkouts are not removed: %v", err)
		}
	}
	return discard, os.Setenv("PNCC_CACHE", dir)
}
