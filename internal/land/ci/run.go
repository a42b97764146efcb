package ci

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/check/supply"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/land/report"
	"example.com/git-pncc/internal/policy"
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
	// NoRun only verifies, and NoGate only runs checks: those of Shard.
	NoRun, NoGate bool
	Shard         Shard
	// Confirm takes the job for one of a change that lands. Force runs every check from nothing.
	Confirm, Force bool
}

// A Runner carries a job out.
type Runner struct {
	Options
	Job     Job
	Machine supply.Machine
	Remote  *exchange.Remote
	Notice  notice.Sink
}

// A change is all that a job has to judge.
type change struct {
	clone *clone
	terms verify.Terms
	// merge is nil unless the change is behind its target.
	merge     *trialMerge
	isLanding bool
}

// Run does the job's work. With an error, it returns what was learnt before it.
func (r Runner) Run(ctx context.Context) (report.Job, error) {
	if err := r.refuseFork(); err != nil {
		return report.Job{}, err
	}
	c, err := r.fetch(ctx)
	if err != nil {
		return report.Job{}, err
	}
	j := r.newJudge(c)
	if !r.NoRun && (r.Job.Fork || j.scrutiny == runsAll) {
		discard, err := useThrowawayCache(r.Notice)
		if err != nil {
			return report.Job{}, err
		}
		defer discard()
	}
	var warnings []verify.Finding
	switch {
	case c.merge == nil:
		err = j.tip(ctx, c.terms)
	case c.merge.terms == nil:
		warnings = append(warnings, c.merge.conflict())
		err = j.tip(ctx, c.terms)
	default:
		r.Notice.Say("it is behind %s, so its checks are those of the merge %s",
			c.merge.target, c.merge.terms.Change.Tip.ID.Short())
		err = j.merged(ctx, c.terms, c.merge)
	}
	found := j.found
	found.Verdict = found.Report()
	if r.NoGate {
		found.Verdict = verify.Report{Sessions: found.Verdict.Sessions, Problems: unmet(found)}
	}
	if !r.Job.Fork && ctx.Err() == nil {
		warnings = append(warnings, pushResults(ctx, r.Remote, found.Results)...)
	}
	// A forge's job without a branch is one for a tag, to which no rule could apply.
	mayNameBranch := r.Base != ""
	found.Verdict.Warnings = slices.Concat(found.Verdict.Warnings, warnings, gate.Leniency(c.terms, mayNameBranch))
	return found, err
}

func (r Runner) newJudge(c change) *judge {
	machine := r.Machine
	machine.Checks = func(ctx context.Context, request check.Request) []check.Result {
		results := r.Machine.Checks(ctx, request)
		r.hint(request, results)
		return results
	}
	return &judge{
		machine:  machine,
		noRun:    r.NoRun,
		inCI:     r.Job.InCI,
		clone:    c.clone,
		canRun:   r.Machine.CanRun(),
		scrutiny: scrutinyOf(r.Options, r.Job.Event, c.isLanding),
		shard:    r.Shard,
		found:    report.Job{Earlier: map[objects.Key]*verify.Session{}, Unconfirmed: map[objects.Key]bool{}},
	}
}

// hint names the withheld variables that the checks which have just passed mention, since
// a test may skip itself without one. A check that fails says so by itself.
func (r Runner) hint(request check.Request, results []check.Result) {
	passed := map[string]bool{}
	for _, result := range results {
		if result.Status == objects.Succeeded && !result.Replayed {
			passed[result.Defined()] = true
		}
	}
	isOther := func(c policy.Check) bool { return !passed[c.Name] }
	checks := slices.DeleteFunc(slices.Clone(request.Policy.Rules.Checks), isOther)
	for _, hint := range check.Hints(r.Machine.Store.Repo, checks, request.Commit.Tree) {
		r.Notice.Say("%s", hint)
	}
}

// fetch finds out what the change is, and fetches all that it takes to judge it.
func (r Runner) fetch(ctx context.Context) (c change, err error) {
	if r.Base == "" {
		if err := r.Job.Validate(); err != nil {
			return c, err
		}
	}
	clone, err := connect(ctx, r.Machine.Store, r.Remote)
	if err != nil {
		return c, err
	}
	c.clone = clone
	if name, isKnown := strings.CutPrefix(r.Job.DefaultBranch, git.BranchPrefix); isKnown {
		_ = os.Setenv("PNCC_DEFAULT_BRANCH", name) // It fails only for a name that no variable could have held.
	}
	c.isLanding = r.Job.lands(clone.defaultBranch(r.Job.DefaultBranch, r.Job.Ref))
	var request gate.Request
	subject := "change"
	if r.Base == "" {
		subject = string(r.Job.Event)
		request, err = clone.request(ctx, r.Job)
	} else {
		request, err = clone.requestAfter(ctx, r.Base, r.Branch, r.Job.DefaultBranch)
	}
	if err != nil {
		return c, orAnotherBase(err)
	}
	if r.Job.Fork {
		subject += " from a fork"
	}
	target := cmp.Or(strings.TrimPrefix(request.Ref, git.BranchPrefix), "no named branch")
	r.Notice.Say("%s: commit %s, for %s", subject, request.Tip.ID.Short(), target)
	if c.terms, err = clone.terms(ctx, request); err != nil {
		return c, orAnotherBase(err)
	}
	hasTarget := r.Job.Event == PullRequest
	if r.Base != "" {
		hasTarget = request.Ref != "" && !c.isLanding
	}
	if hasTarget && len(c.terms.Demands) > 0 {
		if c.merge, err = clone.tryMerge(ctx, request); err != nil {
			return c, err
		}
	}
	if c.merge != nil && c.merge.terms != nil {
		return c, clone.fetchEvidence(ctx, c.terms, *c.merge.terms)
	}
	return c, clone.fetchEvidence(ctx, c.terms)
}

func orAnotherBase(err error) error {
	if _, broken := errors.AsType[*gate.TrustedPolicyError](err); broken {
		return objects.AsRefusal(err).Then("judge the fix by a commit whose policy is valid: git pncc ci --base REV")
	}
	return err
}

// unmet has a finding for each check that neither passed nor was skipped.
func unmet(found report.Job) (problems []verify.Finding) {
	judged := map[string]*verify.Finding{}
	for _, s := range found.Standings {
		if s.RunsHere() {
			judged[s.Check.Name] = cmp.Or(judged[s.Check.Name], s.Problem)
		}
	}
	for _, r := range found.Results {
		if r.Met() {
			continue
		}
		failure := objects.Refuse(objects.CheckFailed, "check %q failed (exit %d)", r.Name, r.ExitCode).
			Then("fix it and commit")
		plain := &verify.Finding{Session: r.Session, Refusal: cmp.Or(objects.AsRefusal(r.Err), r.Unproven, failure)}
		problems = append(problems, *cmp.Or(judged[r.Name], plain))
	}
	return problems
}

// pushResults sends the passes, and the failures that disprove one. It only warns of a
// remote that does not take them, since the verdict stands without that.
func pushResults(ctx context.Context, remote *exchange.Remote, results []check.Result) []verify.Finding {
	if len(results) == 0 || remote.Intent(remote.Name, "") == exchange.Unwanted {
		return nil
	}
	var keys []objects.Key
	for _, r := range results {
		if r.Receipt != nil && !r.Draft {
			keys = append(keys, r.Receipt.Key)
		}
	}
	refusal := objects.AsRefusal(remote.PushKeys(ctx, keys...))
	if refusal == nil {
		return nil
	}
	const cause = "the results are not sent, so other jobs will run those checks again: %s"
	warning := objects.Refuse(refusal.Code, cause, refusal.Cause).With(refusal.Detail).
		Then("let this job push to refs/pncc/; or, to stop it trying, git config remote.NAME.pncc false")
	return []verify.Finding{{Refusal: warning}}
}

// refuseFork keeps a stranger's code away from the secrets that a check could read.
func (r Runner) refuseFork() error {
	const cause = "this change comes from a fork, and its checks could read %s"
	key, _ := settings.Get(r.Machine.Store.Repo.Config, "signing-key")
	switch {
	case !r.Job.Fork || r.NoRun:
	case r.Job.HasSecrets:
		return objects.Refuse(objects.WrongState, cause, "the secrets that pull_request_target gives a job").
			Then("start the job on pull_request; or only verify: git pncc ci --no-run")
	case r.Machine.Signer != nil || key != "":
		return objects.Refuse(objects.WrongState, cause, "the signing key that this job has").
			Then("give a fork's job neither pncc.sign nor pncc.signingKey; or only verify: git pncc ci --no-run")
	}
	return nil
}

// useThrowawayCache starts the checks from nothing, and keeps what they leave out of
// the checkouts that later jobs use. It goes by the environment, which child processes inherit.
func useThrowawayCache(sink notice.Sink) (discard func(), err error) {
	dir, err := os.MkdirTemp("", "pncc-job-")
	if err != nil {
		return nil, err
	}
	discard = func() {
		if err := disk.RemoveAll(dir); err != nil {
			sink.Warn("the job's checkouts are not removed", err)
		}
	}
	return discard, os.Setenv("PNCC_CACHE", dir)
}
