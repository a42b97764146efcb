package report

import (
	"cmp"
	"strings"
	"time"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Job is what one call of "git pncc ci" has found.
type Job struct {
	// Assessment is empty if the job ended before it could judge the change.
	verify.Assessment
	// Merge is the trial merge that the checks were judged on, if there was one.
	Merge objects.ID
	// Results has the checks that ran or replayed.
	Results []check.Result
	// Earlier has, for each key, the last pass from before the job, or nil.
	Earlier map[objects.Key]*verify.Session
	// Unconfirmed has the keys whose pass the job would have confirmed, if it could run the check.
	Unconfirmed map[objects.Key]bool
	Verdict     verify.Report
	// Gated is false if the verdict is only about the checks that ran.
	Gated bool
}

// Ran has the results of the checks that this job has run to a receipt.
func (j Job) Ran() map[objects.Key]check.Result {
	ran := map[objects.Key]check.Result{}
	for _, r := range j.Results {
		if r.Receipt != nil && !r.Replayed {
			ran[r.Receipt.Key] = r
		}
	}
	return ran
}

// A JobBasis says why a job accepts a required check, or that it does not.
type JobBasis string

// The bases.
const (
	// BasisTrusted is a pass that no job made, and that this one was not asked to confirm.
	BasisTrusted JobBasis = "trusted"
	// BasisUnconfirmed is one that it was asked to confirm, and cannot run.
	BasisUnconfirmed JobBasis = "unconfirmed"
	// BasisConfirmedBefore is the pass of an earlier job.
	BasisConfirmedBefore JobBasis = "confirmed_before"
	// BasisConfirmed is a run in this job of a check that had a pass, and BasisRan of one that had none.
	BasisConfirmed JobBasis = "confirmed"
	BasisRan       JobBasis = "ran"
	BasisWaived    JobBasis = "waived"
	BasisFailed    JobBasis = "failed"
	BasisMissing   JobBasis = "missing"
)

// A JobCheck is one pass that the gate wanted of a job.
type JobCheck struct {
	Name     string           `json:"name"`
	Platform objects.Platform `json:"platform,omitzero"`
	Basis    JobBasis         `json:"basis"`
	Flaky    bool             `json:"flaky"`

	standing verify.Standing
	// receipt is that of the pass. It is nil if there is none.
	receipt   *objects.Receipt
	receiptID objects.ID
	isDraft   bool
}

// Required lists what became of each demand.
func (j Job) Required() (checks []JobCheck) {
	ran := j.Ran()
	for _, s := range j.Standings {
		c := JobCheck{Name: s.Check.Name, Platform: s.Platform, standing: s}
		result, ranHere := ran[s.Key]
		c.Basis = j.basisOf(s, ranHere)
		switch {
		case s.Problem != nil || s.Waiver != nil:
		case ranHere:
			c.receipt, c.receiptID, c.isDraft = result.Receipt, result.ReceiptID, result.Draft
		case s.Pass != nil:
			c.receipt, c.receiptID = s.Pass.Receipt, s.Pass.Stored.Receipt.ID
		}
		c.Flaky = isFlaky(c.receipt)
		checks = append(checks, c)
	}
	return checks
}

func (j Job) basisOf(s verify.Standing, ranHere bool) JobBasis {
	switch {
	case s.Waiver != nil:
		return BasisWaived
	case s.Problem != nil && s.Problem.Code == objects.CheckFailed:
		return BasisFailed
	case s.Problem != nil:
		return BasisMissing
	case ranHere && j.Earlier[s.Key] != nil:
		return BasisConfirmed
	case ranHere:
		return BasisRan
	case j.Unconfirmed[s.Key]:
		return BasisUnconfirmed
	case s.Answer.IsConfirmed():
		return BasisConfirmedBefore
	}
	return BasisTrusted
}

// Markdown renders the job for a forge's summary page.
func (j Job) Markdown() string {
	var p page
	subject := cmp.Or(when(j.Gated, "the gate"), "the checks")
	p.block("# git pncc: " + subject + cmp.Or(when(len(j.Verdict.Problems) == 0, " passed"), " **failed**"))
	if j.Trusted != nil && j.Trusted.Commit != "" {
		commit, trusted := code(j.Change.Tip.ID.Short()), code(j.Trusted.Commit.Short())
		p.block("Commit " + commit + ", by the policy of " + trusted + "." +
			when(j.Merge != "", " It is behind its target, so the checks are those of the merge of the two."))
	}
	if checks := j.Required(); len(checks) > 0 {
		p.block(tally(checks))
		p.compactTable(row{"Check", "Platform", "Policy", "Result", "Run by", "Receipt"}, j.rows(checks))
	}
	if j.Approval != nil {
		p.block("The change of policy is approved by " + approver(j.Approval) + ".")
	}
	renderJobFindings(&p, "Problems", j.Verdict.Problems)
	renderJobFindings(&p, "Warnings", j.Verdict.Warnings)
	return p.String()
}

// tally counts each pass once, though two policies may want it.
func tally(checks []JobCheck) markup {
	count := map[JobBasis]int{}
	counted := map[objects.Key]bool{}
	var replayed int
	var saved time.Duration
	for _, c := range checks {
		if counted[c.standing.Key] || c.receipt == nil && c.Basis != BasisFailed {
			continue
		}
		counted[c.standing.Key] = true
		count[c.Basis]++
		if c.Basis == BasisTrusted || c.Basis == BasisUnconfirmed || c.Basis == BasisConfirmedBefore {
			replayed++
			saved += c.receipt.FinishedAt.Time().Sub(c.receipt.StartedAt.Time())
		}
	}
	return markupf("%d replayed, %d run for the first time, %d confirmed, %d failed.",
		replayed, count[BasisRan], count[BasisConfirmed], count[BasisFailed]) +
		when(replayed > 0, markupf(" Replaying saved %s.", saved.Round(100*time.Millisecond)))
}

// rows has one row for the members of a check that passed alike.
func (j Job) rows(checks []JobCheck) (rows []row) {
	type likeness struct {
		check         *policy.Check
		platform      objects.Platform
		result, human markup
		// alone is the name of a check that needs a row of its own.
		alone string
	}
	var order []likeness
	groups := map[likeness][]JobCheck{}
	for _, c := range checks {
		like := likeness{check: c.standing.Check.Definition, platform: c.Platform, result: j.result(c)}
		if c.receipt != nil {
			like.human = code(c.receipt.Attribution.Human.String())
		}
		if c.receipt == nil || c.Flaky {
			like.alone = c.Name
		}
		if groups[like] == nil {
			order = append(order, like)
		}
		groups[like] = append(groups[like], c)
	}
	for _, like := range order {
		first := groups[like][0]
		name, receipt := code(first.Name), code(first.receiptID.Short())
		if n := len(groups[like]); n > 1 {
			name, receipt = markupf("%s, %d members", code(like.check.Name), n), ""
		}
		defined := code(first.standing.Policy.Commit.Short())
		rows = append(rows, row{name, code(like.platform), defined, like.result, like.human, receipt})
	}
	return rows
}

func (j Job) result(c JobCheck) markup {
	var earlier markup
	if pass := j.Earlier[c.standing.Key]; pass != nil {
		earlier = code(pass.Receipt.Attribution.Human.ID)
	}
	switch c.Basis {
	case BasisWaived:
		return "**waived** by " + approver(c.standing.Waiver)
	case BasisFailed:
		return "**failed**" + when(earlier != "", ", which disproves the pass of "+earlier)
	case BasisMissing:
		return "**no passing receipt**"
	}
	passed := map[JobBasis]markup{
		BasisUnconfirmed:     "passed before; **not confirmed**, since this job cannot run it",
		BasisConfirmedBefore: "passed before, in a job",
		BasisConfirmed:       "passed in this job, which confirms the pass of " + earlier,
		BasisRan:             "passed in this job",
	}
	return cmp.Or(passed[c.Basis], "passed before") +
		when(c.isDraft, ", with no receipt that others count") + flakyMark(c.receipt)
}

func approver(s *verify.Session) markup {
	return code(s.Approval.By.ID) + ": " + code(s.Approval.Reason)
}

func renderJobFindings(p *page, heading markup, findings []verify.Finding) {
	var items []markup
	for _, f := range verify.Fold(findings) {
		item := code(f.Code) + ": " + code(f.Cause)
		for line := range strings.Lines(f.Detail) {
			item += "<br>" + code(strings.TrimSpace(line))
		}
		if f.Next != "" {
			item += when(f.Detail != "", "<br>") + " Next: " + code(f.Next)
		}
		items = append(items, item)
	}
	if len(items) > 0 {
		p.list(heading, items...)
	}
}
