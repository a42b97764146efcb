package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// provingGCPercent suits commands that prove many receipts, which makes much garbage and keeps little.
const provingGCPercent = 400

type verifyOptions struct {
	strict, fetch, allowEmpty   bool
	clone, commits, rev, policy string
	branch                      string
	require                     []string
}

func verifyCommand() command {
	o := new(verifyOptions)
	return command{
		name: "verify", operands: "[REMOTE]", max: 1, anywhere: true, action: o.run,
		summary: "prove the ledger, or apply the gate to a commit or a range",
		about: "Without --range or --rev it proves every session. With one it proves what the policy asks of those commits,\n" +
			"reading the policy from --policy, or else from the start of the range. It runs nothing from the repository.",
		example: "git pncc verify --fetch --range origin/main..HEAD",
		flags: []*option{
			boolFlag(&o.strict, "strict", "also run git fsck --strict, and prove that the ledger never lost a record"),
			boolFlag(&o.fetch, "fetch", "first fetch the ledger from REMOTE"),
			stringFlag(&o.clone, "clone", "verify a fresh clone of `URL`, and not this repository"),
			stringFlag(&o.commits, "range", "apply the gate to the commits `A..B`"),
			stringFlag(&o.rev, "rev", "apply the gate to the one commit `REV`"),
			stringFlag(&o.branch, "branch", "apply the policy's rule for the branch `NAME`, which the commits are going to"),
			listFlag(&o.require, "require", "also require a passing receipt of the check `NAME`"),
			stringFlag(&o.policy, "policy", "read the policy and the signers from the trusted commit `REV`"),
			boolFlag(&o.allowEmpty, "allow-empty", "accept a repository that has no ledger"),
		},
	}
}

func (o *verifyOptions) run(c *call) error {
	debug.SetGCPercent(provingGCPercent)
	var unfetched []verify.Finding
	switch {
	case o.commits != "" && o.rev != "":
		return c.usage("give --range or --rev, and not both")
	case len(c.args) > 0 && !o.fetch:
		return c.usage("a REMOTE is only for --fetch; name a commit with --rev")
	case o.clone != "":
		clone, err := c.clone(o.clone)
		if err != nil {
			return err
		}
		defer clone.Remove()
	default:
		if err := c.open(); err != nil {
			return err
		}
		if o.fetch {
			var err error
			if unfetched, err = o.fetchLedger(c); err != nil {
				return c.verdict(failed(err), "")
			}
		}
	}
	report, terms, err := o.prove(c)
	if err != nil {
		if errors.Is(err, objects.BadUsage) || c.ctx.Err() != nil {
			return err
		}
		report = failed(err)
	}
	for _, problem := range report.Problems {
		if problem.Code == objects.NoReceipts && (o.clone != "" || o.fetch) {
			problem.Cause = "the remote has no ledger"
			problem.Next = "git pncc push where the work ran; --allow-empty accepts having none"
		}
	}
	report.Warnings = append(report.Warnings, unfetched...)
	return c.verdict(report, terms)
}

func failed(err error) verify.Report {
	return verify.Report{Problems: []verify.Finding{{Refusal: objects.AsRefusal(err)}}}
}

// clone makes a fresh clone the call's repository.
func (c *call) clone(url string) (*exchange.Clone, error) {
	c.ctx = process.Trap()
	here, err := git.Anywhere()
	if err != nil {
		return nil, err
	}
	defer here.Close()
	remote, err := here.Remote(url)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pncc-verify-")
	if err != nil {
		return nil, err
	}
	c.progress("cloning " + remote.Name)
	clone, err := exchange.NewClone(c.ctx, remote, dir, "")
	if err == nil {
		c.repo = clone.Store.Repo
		c.store = clone.Store
	}
	return clone, err
}

// prove proves the ledger or applies the gate. For a gate it also returns the terms, in words.
func (o *verifyOptions) prove(c *call) (report verify.Report, terms string, err error) {
	if o.commits == "" && o.rev == "" && len(o.require) == 0 && o.branch == "" {
		report, err = o.proveByTrustedPolicy(c)
		return report, "", err
	}
	report, applied, err := o.applyGate(c)
	if err != nil {
		return report, "", err
	}
	return report, " " + describeTerms(applied), nil
}

// proveByTrustedPolicy proves the ledger by the signers of --policy, or else of HEAD.
func (o *verifyOptions) proveByTrustedPolicy(c *call) (verify.Report, error) {
	head, _ := c.repo.Head() // An unborn branch has no policy.
	trusted, err := c.trustedCommit(o.policy, head)
	if err != nil {
		return verify.Report{}, err
	}
	policy := verify.NoPolicy()
	if trusted.ID != "" {
		if policy, err = verify.LoadPolicy(c.repo, trusted); err != nil {
			return verify.Report{}, suggestAnotherPolicy(err)
		}
	}
	return c.proveLedger(policy, verify.Options{Strict: o.strict, AllowEmpty: o.allowEmpty})
}

func (c *call) proveLedger(policy *verify.Policy, options verify.Options) (verify.Report, error) {
	options.Progress = func(sessions int, done float64) {
		c.progress(fmt.Sprintf("proving sessions: %d (%.0f%%)", sessions, 100*done))
	}
	reader := verify.Reader{Store: c.store, Policy: policy}
	return reader.Ledger(c.ctx, options)
}

// verdict ends the call with what a verification found.
func (c *call) verdict(report verify.Report, terms string) error {
	document := c.document(report)
	if !document.OK {
		c.say("verification failed with %s", text.Count(len(report.Problems), "problem"))
		return emitFailure(&c.output, document)
	}
	c.say("verified %s%s", text.Count(report.Sessions, "session"), terms)
	return emit(&c.output, document, "")
}
