package cli

import (
	"context"
	"slices"
	"strings"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/check/fix"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/replay"
)

type checkOptions struct {
	// What is checked is HEAD, unless one of these says otherwise.
	rev, span        string
	worktree, staged bool

	// base, if set, asks for what the gate wants of a change that is going to branch.
	base, branch string

	// commandLine is what follows "--".
	commandLine []string

	policy   string
	attempts attempt.Attempts
	failFast bool
	outputs  string
	engine   engineOptions

	remote     string
	jobsOrigin origin
}

func checkCommand() command {
	o := new(checkOptions)
	return command{
		name: "check", operands: "[NAME...] [-- COMMAND [ARG...]]", max: unlimited, wraps: true, traps: true,
		commandLine: &o.commandLine, action: o.run,
		summary: "run or replay the checks of .pncc.toml",
		about: "A check runs once for the content of the files, " +
			"and its result is replayed for as long as they are the same. " +
			"So what passes under --worktree does not run again after the commit, or at the push.\n" +
			"With NAME -- COMMAND, that command runs in the check's checkout instead, and nothing is recorded.\n" +
			"Exits as the first check that did not pass.",
		example: "git pncc check --worktree test",
		flags: slices.Concat(
			under("What is checked (default: HEAD)",
				boolFlag(&o.worktree, "worktree", "check the files as they are now, untracked ones too"),
				boolFlag(&o.staged, "staged", "check what git commit would commit"),
				stringFlag(&o.rev, "rev", "check the commit `REV`"),
				stringFlag(&o.span, "range", "check each commit of `A..B`, oldest first"),
				stringFlag(&o.policy, "policy", "read the checks from the commit `REV` (default: the one checked)"),
				stringFlag(&o.base, "base",
					"run what the gate asks of the commits since `REV`, by its policy and by their own"),
				stringFlag(&o.branch, "branch", "with --base, go by the policy's rule for the branch `NAME`"),
			),
			under("How it runs",
				boolFlag(&o.attempts.Retry, "retry", "run a failed check again"),
				boolFlag(&o.attempts.Force, "force", "run a check again even if it passed, from a fresh checkout"),
				intFlag(&o.engine.jobs, "jobs",
					"run up to `N` checks at once (default: the number of cores)").setting().originIn(&o.jobsOrigin),
				boolFlag(&o.failFast, "fail-fast", "cancel the other checks as soon as one does not pass"),
				stringFlag(&o.remote, "remote", "replay the passes that `REMOTE` has, and send it new ones").setting(),
			),
			under("What it leaves",
				boolFlag(&o.engine.fix, "fix",
					"with --worktree, change your files as the checks changed theirs, and check again"),
				stringFlag(&o.outputs, "outputs", "copy the outputs of the checks to their paths under `DIR`"),
			),
			under("Waiting", o.engine.wait.flags()...),
			folded("Who did the work", o.engine.who.flags()...),
		),
	}
}

func (o *checkOptions) run(ctx context.Context, out *output, store *refs.Store, args operands) error {
	collectLate()
	if err := o.validate(); err != nil {
		return err
	}
	if len(args) == 0 { // Then "--" only ends the flags.
		args = o.commandLine
	} else if len(o.commandLine) > 0 {
		return o.enter(ctx, out, store, args)
	}
	if o.base != "" {
		return o.runForGate(ctx, out, store, args)
	}
	return o.runRound(ctx, out, store, args, o.engine.fix)
}

// runRound checks once. With fixes, it then applies the checks' diffs and makes one more round.
func (o *checkOptions) runRound(ctx context.Context, out *output, store *refs.Store, args operands, fixes bool) error {
	requests, err := o.requests(ctx, out, store.Repo, args)
	if err != nil {
		return err
	}
	engine, err := newEngine(out, store, o.engine)
	if err != nil {
		return err
	}
	sharePasses, err := o.fetchPasses(ctx, out, store, requests)
	if err != nil {
		return err
	}
	var all []replay.CheckResult
	var rows []resultDocument
	for _, r := range requests {
		if ctx.Err() != nil || o.failFast && checksStatus(rows) != 0 {
			break
		}
		results, documents := o.check(ctx, out, engine, r)
		all = append(all, results...)
		rows = append(rows, documents...)
	}
	sharePasses()
	summarize(out, all)
	if fixes && ctx.Err() == nil {
		fixed, err := fix.Apply(ctx, store.Repo, requests[0].Commit, all, out.notices())
		if err != nil {
			rows = slices.Insert(rows, 0, out.report("", replay.Result{}, err))
		}
		if fixed {
			o.attempts = attempt.Attempts{}
			return o.runRound(ctx, out, store, args, false)
		}
	}
	if o.outputs != "" && ctx.Err() == nil {
		if files, err := check.Export(ctx, engine.Host(), requests[0].Checks, all, o.outputs); err != nil {
			rows = append(rows, out.report("", replay.Result{}, err))
		} else if files == 0 {
			out.say("nothing is copied: these checks have no outputs, or left no file in them")
		} else {
			out.say("copied %s of outputs to %s", text.Count(files, "file"), text.Shell(o.outputs))
		}
	}
	if o.span != "" {
		nameFailedCommits(out, rows)
	}
	if o.isPlain() {
		warnOfUncommitted(ctx, out, store.Repo)
	}
	return finishChecks(ctx, out, rows)
}

func (o *checkOptions) validate() error {
	subjects := []bool{o.worktree, o.staged, o.rev != "", o.span != ""}
	if first := slices.Index(subjects, true); first >= 0 && slices.Contains(subjects[first+1:], true) {
		return usage("give only one of --worktree, --staged, --rev and --range")
	}
	if o.engine.fix && !o.worktree {
		return usage("--fix changes the work tree, so it is only for --worktree")
	}
	if o.outputs != "" && (o.span != "" || o.base != "") {
		return usage("--outputs takes those of one content, so it cannot have --range or --base")
	}
	if o.branch != "" && o.base == "" {
		return usage("--branch is only for --base")
	}
	if o.jobsOrigin != notGiven && o.engine.jobs < 1 {
		return usage("--jobs must be at least 1")
	}
	return nil
}

// isPlain reports whether the user has not said what to check.
func (o *checkOptions) isPlain() bool { return !o.worktree && !o.staged && o.rev == "" && o.span == "" }

// check carries out one request, and returns a row for each of its checks.
func (o *checkOptions) check(
	ctx context.Context, out *output, engine *replay.Engine, r checkRequest,
) (results []replay.CheckResult, rows []resultDocument) {
	if o.span != "" {
		subject, _, _ := strings.Cut(string(r.Commit.Message), "\n")
		out.say("commit %s %s", r.Commit.ID.Short(), subject)
	}
	if r.err != nil {
		rows = append(rows, out.report("", replay.Result{}, r.err))
	} else {
		results = engine.Checks(ctx, r.Checks)
		rows = checkRows(out, results)
	}
	if o.span != "" {
		for i := range rows {
			rows[i].Commit = r.Commit.ID
		}
	}
	return results, rows
}
