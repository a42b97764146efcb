package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

type checkOptions struct {
	// What is checked is HEAD, unless one of these says otherwise.
	rev, span        string
	worktree, staged bool

	// base, if set, asks for what the gate wants of a change that is going to branch.
	base, branch string

	policy   string
	attempts replay.Attempts
	failFast bool
	engine   engineOptions

	remote                   string
	jobsOrigin, remoteOrigin origin
}

func checkCommand() command {
	o := new(checkOptions)
	return command{
		name: "check", operands: "[NAME...]", max: unlimited, wraps: true, traps: true, action: o.run,
		summary: "run or replay the checks of .pncc.toml",
		about: "A check runs once for the content of the files, and its result is replayed for as long as they are the same. " +
			"So what passes under --worktree does not run again after the commit, or at the push.\n" +
			"Exits as the first check that did not pass.",
		example: "git pncc check --worktree test",
		flags: slices.Concat(
			under("What is checked (default: HEAD)",
				boolFlag(&o.worktree, "worktree", "check the files as they are now, untracked ones too"),
				boolFlag(&o.staged, "staged", "check what git commit would commit"),
				stringFlag(&o.rev, "rev", "check the commit `REV`"),
				stringFlag(&o.span, "range", "check each commit of `A..B`, oldest first"),
				stringFlag(&o.policy, "policy", "read the checks from the commit `REV` (default: the one checked)"),
				stringFlag(&o.base, "base", "run what the gate asks of the commits since `REV`, by its policy and by their own"),
				stringFlag(&o.branch, "branch", "with --base, go by the policy's rule for the branch `NAME`"),
			),
			under("How it runs",
				boolFlag(&o.attempts.Retry, "retry", "run a failed check again"),
				boolFlag(&o.attempts.Force, "force", "run a check again even if it passed, from a fresh checkout"),
				intFlag(&o.engine.jobs, "jobs", "run up to `N` checks at once (default: the number of cores)").setting().originIn(&o.jobsOrigin),
				boolFlag(&o.failFast, "fail-fast", "cancel the other checks as soon as one does not pass"),
				stringFlag(&o.remote, "remote", "replay the passes that `REMOTE` has, and send it new ones").setting().originIn(&o.remoteOrigin),
			),
			under("Waiting", o.engine.wait.flags()...),
			under("Who did the work", o.engine.who.flags()...),
		),
	}
}

func (o *checkOptions) run(c *call) error {
	if err := o.validate(c); err != nil {
		return err
	}
	if o.base != "" {
		return o.runForGate(c)
	}
	requests, err := o.requests(c)
	if err != nil {
		return err
	}
	engine, err := c.engine(o.engine)
	if err != nil {
		return err
	}
	sharePasses, err := o.fetchPasses(c, requests)
	if err != nil {
		return err
	}
	var all []replay.CheckResult
	var rows []resultDocument
	for _, r := range requests {
		if c.ctx.Err() != nil || o.failFast && checksStatus(rows) != 0 {
			break
		}
		results, documents := o.check(c, engine, r)
		all = append(all, results...)
		rows = append(rows, documents...)
	}
	sharePasses()
	c.summarize(all)
	if o.span != "" {
		c.nameFailedCommits(rows)
	}
	if o.isPlain() {
		c.warnOfUncommitted()
	}
	return c.finishChecks(rows)
}

func (o *checkOptions) validate(c *call) error {
	subjects := []bool{o.worktree, o.staged, o.rev != "", o.span != ""}
	if first := slices.Index(subjects, true); first >= 0 && slices.Contains(subjects[first+1:], true) {
		return c.usage("give only one of --worktree, --staged, --rev and --range")
	}
	if o.branch != "" && o.base == "" {
		return c.usage("--branch is only for --base")
	}
	if o.jobsOrigin != notGiven && o.engine.jobs < 1 {
		return c.usage("--jobs must be at least 1")
	}
	return nil
}

// isPlain reports whether the user has not said what to check.
func (o *checkOptions) isPlain() bool { return !o.worktree && !o.staged && o.rev == "" && o.span == "" }

// A checkRequest is the checks of one commit, or why they cannot be asked for.
type checkRequest struct {
	replay.Checks
	err error
}

// requests returns a request for each commit that is to be checked. In a range,
// a commit's bad policy is the failure of that commit alone.
func (o *checkOptions) requests(c *call) ([]checkRequest, error) {
	commits, err := o.commits(c)
	if err != nil {
		return nil, err
	}
	trusted, err := c.trustedCommit(o.policy, git.Commit{})
	if err != nil {
		return nil, err
	}
	head, _ := c.repo.Head() // Before the first commit, all work is uncommitted.
	var requests []checkRequest
	for _, commit := range commits {
		r := checkRequest{Checks: replay.Checks{Commit: commit, Attempts: o.attempts, Named: c.args, FailFast: o.failFast}}
		r.Uncommitted = (o.worktree || o.staged) && commit.ID != head.ID
		if o.policy == "" {
			trusted = commit
		}
		r.Policy, r.Checks.Checks, r.err = o.checksOf(c, trusted)
		if r.err != nil && o.span == "" {
			return nil, r.err
		}
		requests = append(requests, r)
	}
	return requests, nil
}

// commits returns what is to be checked. Uncommitted work is a commit that no ref names.
func (o *checkOptions) commits(c *call) ([]git.Commit, error) {
	var snapshot git.Snapshot
	var err error
	switch {
	case o.span != "":
		return c.commitsOf(o.span)
	case o.worktree:
		snapshot, err = c.repo.SnapshotWorktree(c.ctx)
	case o.staged:
		snapshot, err = c.repo.SnapshotIndex()
	case o.rev != "":
		snapshot.Commit, err = c.resolve(o.rev)
	default:
		if snapshot.Commit, err = c.resolve("HEAD"); err != nil {
			err = objects.AsRefusal(err).Then("make the first commit, or check the files as they are: git pncc check --worktree")
		}
	}
	for _, dir := range snapshot.Nested {
		c.say("warning: %q is a repository of its own, and is not checked", dir)
	}
	return []git.Commit{snapshot.Commit}, err
}

// commitsOf lists the commits of a range, oldest first.
func (c *call) commitsOf(span string) (commits []git.Commit, err error) {
	base, tip, err := c.parseRange(span)
	if err != nil {
		return nil, err
	}
	ids, err := c.repo.RevList([]string{string(tip.ID), "^" + string(base.ID)}, "--reverse", "--topo-order")
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		c.say("%q has no commits, so nothing is checked", span)
	}
	for _, id := range ids {
		commit, err := c.repo.Resolve(string(id))
		if err != nil {
			return nil, err
		}
		commits = append(commits, commit)
	}
	return commits, nil
}

// checksOf returns a commit's policy, and those of its checks that the user asks for.
func (o *checkOptions) checksOf(c *call, trusted git.Commit) (*verify.Policy, []policy.Check, error) {
	rules, err := verify.LoadPolicy(c.repo, trusted)
	if err != nil {
		return nil, nil, err
	}
	if len(rules.Rules.Checks) == 0 {
		return nil, nil, o.noChecks(c)
	}
	if len(c.args) == 0 {
		return rules, rules.Rules.Checks, nil
	}
	checks, err := rules.Checks(c.args)
	return rules, checks, err
}

func (o *checkOptions) noChecks(c *call) error {
	refusal := objects.Refuse(objects.PolicyInvalid, "that commit has no %s that defines a check", policy.File)
	switch {
	case o.worktree && o.policy == "":
		refusal.Cause = "the work tree has no " + policy.File + " that defines a check"
	case o.staged && o.policy == "":
		refusal.Cause = "no " + policy.File + " that defines a check is staged"
	}
	switch _, absent := os.Lstat(filepath.Join(c.repo.Top, policy.File)); {
	case absent != nil:
		return refusal.Then("git pncc init")
	case o.worktree:
		return refusal.Then(`give %s a [check.test] with run = "COMMAND"`, policy.File)
	case o.staged && o.policy == "":
		return refusal.Then(`git add %s, once it has a [check.test] with run = "COMMAND"`, policy.File)
	}
	return refusal.Then(`commit a %s with [check.test] and run = "COMMAND"; git pncc check --worktree tries it first`, policy.File)
}

// check carries out one request, and returns a row for each of its checks.
func (o *checkOptions) check(c *call, engine *replay.Engine, r checkRequest) (results []replay.CheckResult, rows []resultDocument) {
	if o.span != "" {
		subject, _, _ := strings.Cut(string(r.Commit.Message), "\n")
		c.say("commit %s %s", r.Commit.ID.Short(), subject)
	}
	if r.err != nil {
		rows = append(rows, c.report("", replay.Result{}, r.err))
	} else {
		results = engine.Checks(c.ctx, r.Checks)
		rows = c.checkRows(results)
	}
	if o.span != "" {
		for i := range rows {
			rows[i].Commit = r.Commit.ID
		}
	}
	return results, rows
}

// nameFailedCommits ends a range with the commits that did not pass, whose lines
// may have left the screen.
func (c *call) nameFailedCommits(rows []resultDocument) {
	var failed []string
	for _, row := range rows {
		if row.ExitCode != 0 {
			failed = append(failed, row.Commit.Short())
		}
	}
	failed = slices.Compact(failed)
	if len(failed) > 0 {
		c.say("%s did not pass: %s", text.Count(len(failed), "commit"), strings.Join(failed, " "))
	}
}

// warnOfUncommitted says so if the user's edits are no part of what was checked.
func (c *call) warnOfUncommitted() {
	if c.repo.Top == "" || c.ctx.Err() != nil {
		return
	}
	status, _ := c.repo.Status() // The checks' results stand without it.
	if n := len(status.Changed) + len(status.Hidden); n > 0 {
		c.say("this was HEAD: uncommitted changes to %s were not checked; git pncc check --worktree checks them", text.Count(n, "path"))
	}
}

// finishChecks prints the rows' JSON if that was asked for, and ends the call with their status.
func (c *call) finishChecks(rows []resultDocument) error {
	status := checksStatus(rows)
	if emit(&c.output, struct {
		Checks []resultDocument `json:"checks"`
	}{rows}, "") != nil && status == 0 {
		return c.outputLost()
	}
	if signal := context.Cause(c.ctx); status == 0 && signal != nil {
		_, status = c.refusal(signal) // Some checks may never have started.
	}
	return exitStatus(status)
}

// checksStatus is the exit status of the first check that did not pass. One that
// was cancelled counts last, because another's failure may be the reason.
func checksStatus(rows []resultDocument) int {
	var failed, cancelled int
	for _, row := range rows {
		if row.Code != nil && *row.Code == objects.Cancelled {
			cancelled = cmp.Or(cancelled, row.ExitCode)
		} else {
			failed = cmp.Or(failed, row.ExitCode)
		}
	}
	return cmp.Or(failed, cancelled)
}
