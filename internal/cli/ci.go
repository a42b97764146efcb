package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/land/ci"
	"example.com/git-pncc/internal/land/report"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

type ciOptions struct {
	base, branch    string
	noRun, noGate   bool
	remote, summary string
	engine          engineOptions
}

func ciCommand() command {
	o := new(ciOptions)
	return command{
		name: "ci", traps: true, action: o.run,
		summary: "be the whole CI job: run the checks that have no pass, and apply the gate",
		about: "It learns the change from the variables of GitHub Actions, Gitea Actions or GitLab CI, or from --base.\n" +
			"It fetches the history and the receipts that it needs, and pushes its passes if it may.\n" +
			"For a fork it pushes nothing, and runs nothing while a signing key is set.",
		example: "git pncc ci --base main",
		flags: []*option{
			stringFlag(&o.base, "base", "judge HEAD by the policy of `REV`, a branch of the remote or a commit"),
			stringFlag(&o.branch, "branch", "with --base, apply the rule for the branch `NAME` (default: the base, if it is a branch)"),
			boolFlag(&o.noRun, "no-run", "only verify, and run nothing from the change"),
			boolFlag(&o.noGate, "no-gate", "only run the checks that this machine can, as one job of a matrix"),
			stringFlag(&o.remote, "remote", "the project's `REMOTE` (default: origin)").setting(),
			stringFlag(&o.summary, "summary", "add a Markdown report to `FILE` (default: the job's summary, if the forge has one)"),
			intFlag(&o.engine.jobs, "jobs", "run up to `N` checks at once (default: the number of cores)").setting(),
			o.engine.who.human.flag("human", "`WHO` answers for the checks (default: Git's user, or who started the job)"),
		},
	}
}

func (o *ciOptions) run(c *call) error {
	switch {
	case o.noRun && o.noGate:
		return c.usage("give --no-run or --no-gate, and not both")
	case o.branch != "" && o.base == "":
		return c.usage("--branch goes with --base")
	case o.branch != "" && !c.repo.ValidBranch(strings.TrimPrefix(o.branch, git.BranchPrefix)):
		return c.usage("%q cannot be the name of a branch", o.branch)
	}
	job, err := ci.Detect(os.Getenv)
	if err == nil && o.base == "" && job.Event == ci.Deletion {
		c.say("this push deleted its branch or tag, so there is nothing to judge")
		return emit(&c.output, ciDocument{reportDocument: reportDocument{OK: true}}, "")
	}
	found := report.Job{Gated: !o.noGate}
	if err == nil {
		err = o.perform(c, job, &found)
	}
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	if errors.Is(err, objects.BadUsage) {
		return err
	}
	if err != nil {
		found.Verdict.Add(failed(err))
	}
	if file := cmp.Or(o.summary, job.Summary); file != "" {
		if err := appendTo(file, found.Markdown()); err != nil {
			c.say("warning: the summary is not written: %v", err)
		}
	}
	return c.finishJob(found)
}

// perform does the job's work. With an error, found has what was learnt before it.
func (o *ciOptions) perform(c *call, job ci.Job, found *report.Job) error {
	if job.Fork && !o.noRun {
		if err := c.refuseKeyForFork(); err != nil {
			return err
		}
	}
	remote, err := c.remote(cmp.Or(o.remote, job.Upstream))
	if err != nil {
		return err
	}
	terms, err := o.fetchTerms(c, job, remote)
	if err != nil {
		return err
	}
	if o.noRun {
		err = c.assess(terms, found)
	} else {
		err = o.runMissing(c, job, remote, terms, found)
	}
	// A forge's job without a branch is one for a tag, to which no rule could apply.
	mayNameBranch := o.base != ""
	found.Verdict.Warnings = append(found.Verdict.Warnings, lenientTerms(terms, mayNameBranch)...)
	return err
}

func (o *ciOptions) fetchTerms(c *call, job ci.Job, remote *exchange.Remote) (verify.Terms, error) {
	if o.base == "" {
		if err := job.Validate(); err != nil {
			return verify.Terms{}, err
		}
	}
	clone, err := ci.Connect(c.ctx, c.repo, remote, c.notices())
	if err != nil {
		return verify.Terms{}, err
	}
	var request gate.Request
	subject := "change"
	if o.base == "" {
		subject = string(job.Event)
		request, err = clone.Request(c.ctx, job)
	} else {
		request, err = clone.RequestAfter(c.ctx, o.base, o.branch, job.DefaultBranch)
	}
	if err != nil {
		return verify.Terms{}, err
	}
	if job.Fork {
		subject += " from a fork"
	}
	c.say("%s: commit %s, for %s", subject, request.Tip.ID.Short(), cmp.Or(strings.TrimPrefix(request.Ref, git.BranchPrefix), "no named branch"))
	terms, err := clone.Terms(c.ctx, request)
	if _, broken := errors.AsType[*gate.TrustedPolicyError](err); broken {
		err = objects.AsRefusal(err).Then("judge the fix by a commit whose policy is valid: git pncc ci --base REV")
	}
	return terms, err
}

// assess applies the gate to the ledger as it is.
func (c *call) assess(terms verify.Terms, found *report.Job) error {
	tips, err := c.store.Tips()
	if err != nil {
		return err
	}
	found.Assessment, err = terms.Assess(c.store, tips.Ledger)
	found.Verdict = found.Report()
	return err
}

func appendTo(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// A ciDocument is the JSON of verify, and a row for each check.
type ciDocument struct {
	reportDocument
	Checks []resultDocument `json:"checks"`
}

func (c *call) finishJob(found report.Job) error {
	c.summarize(found.Results)
	document := ciDocument{c.document(found.Verdict), c.checkRows(found.Results)}
	if !document.OK {
		c.say("the job failed with %s", text.Count(len(document.Problems), "problem"))
		return emitFailure(&c.output, document)
	}
	if !found.Gated {
		c.say("no check failed here; the gate was not applied")
		return emit(&c.output, document, "")
	}
	c.say("the gate passed %s", describeTerms(found.Terms))
	return emit(&c.output, document, "")
}
