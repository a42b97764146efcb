package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"example.com/git-pncc/internal/exchange"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/organ"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

type verifyOptions struct {
	strict, fetch, allowEmpty   bool
	clone, commits, rev, policy string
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
			listFlag(&o.require, "require", "also require a passing receipt of the check `NAME`"),
			stringFlag(&o.policy, "policy", "read the policy and the signers from the trusted commit `REV`"),
			boolFlag(&o.allowEmpty, "allow-empty", "accept a repository that has no ledger"),
		},
	}
}

func (o *verifyOptions) run(c *call) error {
	debug.SetGCPercent(400) // proving makes much garbage and keeps little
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
			if err := c.fetchToVerify(); err != nil {
				return c.verdict(failed(err), "")
			}
		}
	}
	report, terms, err := o.prove(c)
	if err != nil && objects.AsRefusal(err).Code != objects.BadUsage && c.ctx.Err() == nil {
		report, err = failed(err), nil
	}
	if err != nil {
		return err
	}
	for _, problem := range report.Problems {
		if problem.Code == objects.NoReceipts && (o.clone != "" || o.fetch) {
			problem.Cause, problem.Next = "the remote has no ledger", "git pncc push where the work ran; --allow-empty accepts having none"
		}
	}
	return c.verdict(report, terms)
}

func failed(err error) verify.Report {
	return verify.Report{Problems: []verify.Finding{{Refusal: objects.AsRefusal(err)}}}
}

// clone makes a fresh clone the call's repository.
func (c *call) clone(url string) (*exchange.Clone, error) {
	c.ctx = organ.Trap()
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
		c.repo, c.store = clone.Store.Repo, clone.Store
	}
	return clone, err
}

func (c *call) fetchToVerify() error {
	remote, err := c.remote(c.arg(0))
	if err != nil {
		return err
	}
	return remote.FetchAll(c.ctx)
}

// prove also returns the terms that a gate applied, in words.
func (o *verifyOptions) prove(c *call) (report verify.Report, terms string, err error) {
	gated := o.commits != "" || o.rev != "" || len(o.require) > 0
	var change verify.Change
	trusted, _ := c.repo.Head() // an unborn branch has no policy
	if gated {
		if change, trusted, err = o.change(c); err != nil {
			return report, "", err
		}
	}
	if trusted, err = c.trustedCommit(o.policy, trusted); err != nil {
		return report, "", err
	}
	reader := verify.Reader{Store: c.store, Policy: verify.NoPolicy()}
	if trusted.ID != "" {
		if reader.Policy, err = c.trustedPolicy(trusted); err != nil {
			return report, "", err
		}
	}
	if !gated || o.strict {
		report, err = reader.Ledger(c.ctx, verify.Options{
			Strict: o.strict, AllowEmpty: o.allowEmpty || gated,
			Progress: func(sessions int, done float64) {
				c.progress(fmt.Sprintf("proving sessions: %d (%.0f%%)", sessions, 100*done))
			},
		})
	}
	if !gated || err != nil {
		return report, "", err
	}
	if trusted.ID == change.Tip.ID {
		c.say("the policy is that of the commit under test; a gate should name a trusted one with --policy")
	}
	gate, err := o.gate(c, reader, change)
	report.Add(gate)
	required := slices.Compact(slices.Sorted(slices.Values(slices.Concat(reader.Policy.Rules.Require, change.Require))))
	return report, fmt.Sprintf(" by the policy of %s; checks required: %s", trusted.ID.Short(), cmp.Or(strings.Join(required, ", "), "none")), err
}

func (o *verifyOptions) gate(c *call, reader verify.Reader, change verify.Change) (report verify.Report, err error) {
	tips, err := c.store.Tips()
	if err != nil {
		return report, err
	}
	gate, _, err := reader.Gate(tips.Ledger, change)
	if err != nil {
		return report, err
	}
	if len(tips.Ledger) == 0 && !o.allowEmpty {
		report.Add(failed(verify.NoReceipts()))
	}
	report.Add(gate)
	if reader.Policy.Commit == "" {
		report.Warnings = append(report.Warnings, verify.Finding{Refusal: objects.Refuse(objects.PolicyInvalid,
			"the trusted commit has no .pncc.toml, so the gate requires nothing")})
	}
	// Once merged, the tip's policy judges the next change, and a broken one passes none.
	if change.Tip.ID != reader.Policy.Commit {
		if err := verify.CheckPolicy(c.repo, change.Tip); err != nil {
			report.Add(failed(err))
		}
	}
	return report, nil
}

// change reads what the gate judges, and the commit at which it starts.
func (o *verifyOptions) change(c *call) (change verify.Change, start git.Commit, err error) {
	change = verify.Change{TipOnly: o.commits == "", Require: o.require}
	if change.TipOnly {
		change.Tip, err = c.resolve(cmp.Or(o.rev, "HEAD"))
		return change, change.Tip, err
	}
	start, change.Tip, err = c.parseRange(o.commits)
	change.Known = []objects.ID{start.ID}
	return change, start, err
}

// A findingDocument is the JSON of a problem or a warning.
type findingDocument struct {
	Code    objects.Code       `json:"code"`
	Session *objects.SessionID `json:"session"`
	Message string             `json:"message"`
}

// findings prints findings under a heading, and returns their documents.
func (c *call) findings(heading string, findings []verify.Finding) []findingDocument {
	var documents []findingDocument
	for _, f := range findings {
		c.explain(heading, f.Refusal)
		documents = append(documents, findingDocument{f.Code, null(f.Session), message(f.Refusal)})
	}
	return documents
}

// A reportDocument is the JSON of a verification.
type reportDocument struct {
	OK       bool              `json:"ok"`
	Sessions int               `json:"sessions"`
	Problems []findingDocument `json:"problems"`
	Warnings []findingDocument `json:"warnings"`
}

func (c *call) document(report verify.Report) reportDocument {
	warnings := c.findings("warning:", report.Warnings)
	return reportDocument{len(report.Problems) == 0, report.Sessions, c.findings("FAILED", report.Problems), warnings}
}

// verdict ends the call with what a verification found.
func (c *call) verdict(report verify.Report, terms string) error {
	document := c.document(report)
	if !document.OK {
		c.say("verification failed with %s", text.Count(len(report.Problems), "problem"))
		return cmp.Or[error](emit(&c.output, document, ""), exitStatus(exitFailed))
	}
	c.say("verified %s%s", text.Count(report.Sessions, "session"), terms)
	return emit(&c.output, document, "")
}
