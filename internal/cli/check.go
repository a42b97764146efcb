package cli

import (
	"slices"
	"strings"

	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/replay"
)

type checkOptions struct {
	// What is checked is HEAD, unless one of these says otherwise.
	rev, span        string
	worktree, staged bool

	// base, if set, asks for what the gate wants of a change that is going to branch.
	base, branch string

	policy   string
	attempts attempt.Attempts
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
