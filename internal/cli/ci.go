package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"example.com/git-pncc/internal/check/supply"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/land/ci"
	"example.com/git-pncc/internal/land/report"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

type ciOptions struct {
	asked           ci.Options
	remote, summary string
	engine          engineOptions
}

func ciCommand() command {
	o := new(ciOptions)
	return command{
		name: "ci", traps: true, action: o.run,
		summary: "be the whole CI job: run what has no pass, confirm what lands, apply the gate",
		about: "It learns the change from the variables of GitHub Actions, Gitea Actions or GitLab CI, " +
			"or from --base.\n" +
			"A change that is behind its target is checked as merged with it.\n" +
			"For a merge queue, the default branch or a tag, it runs again each check that no job has passed.\n" +
			"It fetches the history and the receipts that it needs, and pushes its results if it may.\n" +
			"For a fork it pushes nothing, and runs nothing while a signing key is set.",
		example: "git pncc ci --base main",
		flags: []*option{
			stringFlag(&o.asked.Base, "base", "judge HEAD by the policy of `REV`, a branch of the remote or a commit"),
			stringFlag(&o.asked.Branch, "branch",
				"with --base, apply the rule for the branch `NAME` (default: the base, if it is a branch)"),
			boolFlag(&o.asked.Confirm, "confirm", "want a job's own pass of each check, as for what lands"),
			boolFlag(&o.asked.Force, "force", "run every required check from nothing, as a scheduled job does"),
			boolFlag(&o.asked.NoRun, "no-run", "only verify, and run nothing from the change"),
			boolFlag(&o.asked.NoGate, "no-gate", "only run the checks that this machine can, as one job of a matrix"),
			valueFlag(&o.asked.Shard, "shard", "with --no-gate, take only the share `I/N` of the required checks"),
			stringFlag(&o.remote, "remote", "the project's `REMOTE` (default: origin)").setting(),
			stringFlag(&o.summary, "summary",
				"add a Markdown report to `FILE` (default: the job's summary, if the forge has one)"),
			intFlag(&o.engine.jobs, "jobs", "run up to `N` checks at once (default: the number of cores)").setting(),
			o.engine.who.human.flag("human",
				"`WHO` answers for the checks (default: Git's user, or who started the job)"),
		},
	}
}

func (o *ciOptions) run(ctx context.Context, out *output, store *refs.Store, _ operands) error {
	switch {
	case o.asked.NoRun && o.asked.NoGate:
		return usage("give --no-run or --no-gate, and not both")
	case o.asked.NoRun && o.asked.Force:
		return usage("give --no-run or --force, and not both")
	case o.asked.Shard != ci.Shard{} && !o.asked.NoGate:
		return usage("--shard goes with --no-gate, since the gate wants every check")
	case o.asked.Branch != "" && o.asked.Base == "":
		return usage("--branch goes with --base")
	case o.asked.Branch != "" && !store.Repo.ValidBranch(strings.TrimPrefix(o.asked.Branch, git.BranchPrefix)):
		return usage("%q cannot be the name of a branch", o.asked.Branch)
	}
	job, err := ci.Detect(os.Getenv)
	if err == nil && o.asked.Base == "" && job.Event == ci.Deletion {
		out.say("this push deleted its branch or tag, so there is nothing to judge")
		return emit(out, ciDocument{reportDocument: reportDocument{OK: true}}, "")
	}
	var found report.Job
	if err == nil {
		found, err = o.perform(ctx, out, store, job)
	}
	found.Gated = !o.asked.NoGate
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, objects.BadUsage) {
		return err
	}
	if err != nil {
		found.Verdict.Add(failed(err))
	}
	if file := cmp.Or(o.summary, job.Summary); file != "" {
		if err := appendTo(file, found.Markdown()); err != nil {
			out.notices().Warnf("the summary is not written: %v", err)
		}
	}
	return finishJob(out, found)
}

// perform does the job's work. With an error, it returns what was learnt before it.
func (o *ciOptions) perform(
	ctx context.Context, out *output, store *refs.Store, job ci.Job,
) (found report.Job, err error) {
	engine, err := newEngine(out, store, o.engine)
	if err != nil {
		return found, err
	}
	engine.Attribution.Human.ID = cmp.Or(engine.Attribution.Human.ID, job.Actor, "ci")
	machine := supply.Machine{Store: store, Signer: engine.Signer, Checks: engine.Checks}
	runner := ci.Runner{Options: o.asked, Job: job, Machine: machine, Notice: out.notices()}
	if runner.Remote, err = openRemote(out, store, cmp.Or(o.remote, job.Upstream)); err != nil {
		return found, err
	}
	return runner.Run(ctx)
}

func appendTo(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// A ciDocument is the JSON of verify, a row for each check that had its turn, and
// what became of each that the gate requires.
type ciDocument struct {
	reportDocument
	Checks   []resultDocument  `json:"checks"`
	Required []report.JobCheck `json:"required"`
	Merge    *objects.ID       `json:"merge"`
}

func finishJob(out *output, found report.Job) error {
	summarize(out, found.Results)
	required := found.Required()
	for _, c := range required {
		if c.Basis == report.BasisUnconfirmed {
			out.say("check %s: not confirmed, since this job cannot run it", c.Name)
		}
		if c.Flaky {
			out.say("check %s: flaky, since it passed after it had failed on the same content", c.Name)
		}
	}
	document := ciDocument{out.document(found.Verdict), checkRows(out, found.Results), required, null(found.Merge)}
	switch {
	case !document.OK:
		out.say("the job failed with %s", text.Count(len(document.Problems), "problem"))
	case found.Gated:
		out.say("the gate passed %s", describeTerms(found.Terms))
	default:
		out.say("no check failed here; the gate was not applied")
	}
	return emitVerdict(out, document, "", document.OK)
}
