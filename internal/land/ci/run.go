package ci

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/check/supply"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/land/report"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// Options are what the user asks of a job, beyond what its forge says.
type Options struct {
	// Base, if set, is a branch of the remote or a commit. HEAD is then judged by its
	// policy, and by the rule for Branch.
	Base, Branch string
	// NoRun only verifies, and NoGate only runs checks.
	NoRun, NoGate bool
}

// A Runner carries a job out.
type Runner struct {
	Options
	Job Job
	// Machine needs only its Store under NoRun.
	Machine supply.Machine
	Remote  *exchange.Remote
	Notice  notice.Sink
}

// Run does the job's work. With an error, found has what was learnt before it.
func (r Runner) Run(ctx context.Context) (found report.Job, err error) {
	if r.Job.Fork && !r.NoRun {
		if err := r.refuseKeyForFork(); err != nil {
			return found, err
		}
	}
	terms, err := r.fetchTerms(ctx)
	if err != nil {
		return found, err
	}
	if r.NoRun {
		found, err = r.assess(terms)
	} else {
		found, err = r.runMissing(ctx, terms)
	}
	// A forge's job without a branch is one for a tag, to which no rule could apply.
	mayNameBranch := r.Base != ""
	found.Verdict.Warnings = append(found.Verdict.Warnings, gate.Leniency(terms, mayNameBranch)...)
	return found, err
}

func (r Runner) fetchTerms(ctx context.Context) (verify.Terms, error) {
	if r.Base == "" {
		if err := r.Job.Validate(); err != nil {
			return verify.Terms{}, err
		}
	}
	clone, err := Connect(ctx, r.Machine.Store.Repo, r.Remote, r.Notice)
	if err != nil {
		return verify.Terms{}, err
	}
	var request gate.Request
	subject := "change"
	if r.Base == "" {
		subject = string(r.Job.Event)
		request, err = clone.Request(ctx, r.Job)
	} else {
		request, err = clone.RequestAfter(ctx, r.Base, r.Branch, r.Job.DefaultBranch)
	}
	if err != nil {
		return verify.Terms{}, err
	}
	if r.Job.Fork {
		subject += " from a fork"
	}
	target := cmp.Or(strings.TrimPrefix(request.Ref, git.BranchPrefix), "no named branch")
	r.Notice.Say("%s: commit %s, for %s", subject, request.Tip.ID.Short(), target)
	terms, err := clone.Terms(ctx, request)
	if _, broken := errors.AsType[*gate.TrustedPolicyError](err); broken {
		err = objects.AsRefusal(err).Then("judge the fix by a commit whose policy is valid: git pncc ci --base REV")
	}
	return terms, err
}

// assess applies the gate to the ledger as it is.
func (r Runner) assess(terms verify.Terms) (found report.Job, err error) {
	tips, err := r.Machine.Store.Tips()
	if err != nil {
		return found, err
	}
	found.Assessment, err = terms.Assess(r.Machine.Store, tips.Ledger)
	found.Verdict = found.Report()
	return found, err
}

// runMissing runs the checks that have no pass, sends the remote the passes, and
// judges the change.
func (r Runner) runMissing(ctx context.Context, terms verify.Terms) (report.Job, error) {
	if r.Job.Fork {
		discard, err := useThrowawayCache(r.Notice)
		if err != nil {
			return report.Job{}, err
		}
		defer discard()
	}
	machine := r.Machine
	machine.Checks = func(ctx context.Context, request check.Request) []check.Result {
		// A runner may keep its clone, and whoever starts a job again wants a new try.
		request.Retry = true
		return r.Machine.Checks(ctx, request)
	}
	outcome, err := machine.Supply(ctx, terms, supply.Options{CountUnsigned: true})
	found := report.Job{Assessment: outcome.Assessment, Results: outcome.Results, Verdict: outcome.Report()}
	if r.NoGate {
		found.Verdict = verify.Report{Sessions: found.Verdict.Sessions, Problems: unmet(outcome.Results)}
	}
	if !r.Job.Fork && ctx.Err() == nil {
		found.Verdict.Warnings = append(found.Verdict.Warnings, pushPasses(ctx, r.Remote, outcome.Results)...)
	}
	return found, err
}

// unmet has a finding for each check that neither passed nor was skipped.
func unmet(results []check.Result) (problems []verify.Finding) {
	for _, r := range results {
		if !r.Met() {
			failure := objects.Refuse(objects.CheckFailed, "check %q failed (exit %d)", r.Name, r.ExitCode).
				Then("fix it and commit")
			refusal := cmp.Or(objects.AsRefusal(r.Err), r.Unproven, failure)
			problems = append(problems, verify.Finding{Session: r.Session, Refusal: refusal})
		}
	}
	return problems
}

// pushPasses only warns of a remote that does not take them, since the verdict
// stands without that.
func pushPasses(ctx context.Context, remote *exchange.Remote, results []check.Result) []verify.Finding {
	if remote.Intent(remote.Name, "") == exchange.Unwanted {
		return nil
	}
	var keys []objects.Key
	for _, r := range results {
		if r.Status == objects.Succeeded && r.Receipt != nil && !r.Draft {
			keys = append(keys, r.Receipt.Key)
		}
	}
	refusal := objects.AsRefusal(remote.PushKeys(ctx, keys...))
	if refusal == nil {
		return nil
	}
	const cause = "the passes are not sent, so other jobs will run those checks again: %s"
	warning := objects.Refuse(refusal.Code, cause, refusal.Cause).With(refusal.Detail).
		Then("let this job push to refs/pncc/; or, to stop it trying, git config remote.NAME.pncc false")
	return []verify.Finding{{Refusal: warning}}
}

// refuseKeyForFork keeps a stranger's code away from the key, which a check could read.
func (r Runner) refuseKeyForFork() error {
	if key, _ := settings.Get(r.Machine.Store.Repo.Config, "signing-key"); r.Machine.Signer == nil && key == "" {
		return nil
	}
	const cause = "this change comes from a fork, and its checks could read the signing key that this job has"
	return objects.Refuse(objects.WrongState, cause).
		Then("give a fork's job neither pncc.sign nor pncc.signingKey; or only verify: git pncc ci --no-run")
}

// useThrowawayCache keeps what a fork's checks leave behind out of the checkouts
// that later jobs use. It goes by the environment, which child processes inherit.
func useThrowawayCache(sink notice.Sink) (discard func(), err error) {
	dir, err := os.MkdirTemp("", "pncc-fork-")
	if err != nil {
		return nil, err
	}
	discard = func() {
		if err := disk.RemoveAll(dir); err != nil {
			sink.Warn("the fork's checkouts are not removed", err)
		}
	}
	return discard, os.Setenv("PNCC_CACHE", dir)
}
