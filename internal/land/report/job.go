package report

import (
	"slices"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Job is what one call of "git pncc ci" has found.
type Job struct {
	// Assessment is empty if the job ended before it could judge the change.
	verify.Assessment
	// Results has the checks that ran or replayed.
	Results []check.Result
	Verdict verify.Report
	// Gated is false if the verdict is only about the checks that ran.
	Gated bool
}

// Markdown renders the job for a forge's summary page.
func (j Job) Markdown() string {
	var p page
	subject := markup("the gate")
	if !j.Gated {
		subject = "the checks"
	}
	if len(j.Verdict.Problems) == 0 {
		p.block("# git pncc: " + subject + " passed")
	} else {
		p.block("# git pncc: " + subject + " **failed**")
	}
	if j.Trusted != nil && j.Trusted.Commit != "" {
		p.block("Commit " + code(j.Change.Tip.ID.Short()) + ", by the policy of " + code(j.Trusted.Commit.Short()) + ".")
	}
	var rows []row
	for _, s := range j.Standings {
		rows = append(rows, slices.Concat(row{code(s.Check.Name), code(s.Platform), code(s.Policy.Commit.Short())}, j.standing(s)))
	}
	if len(rows) > 0 {
		p.table(row{"Check", "Platform", "Policy", "Result", "Human", "Receipt"}, rows)
	}
	if j.Approval != nil {
		p.block("The change of policy is approved by " + approver(j.Approval) + ".")
	}
	renderJobFindings(&p, "Problems", j.Verdict.Problems)
	renderJobFindings(&p, "Warnings", j.Verdict.Warnings)
	return p.String()
}

func (j Job) standing(s verify.Standing) row {
	ranHere := slices.ContainsFunc(j.Results, func(r check.Result) bool {
		return r.Receipt != nil && r.Receipt.Key == s.Key && !r.Replayed
	})
	switch {
	case s.Waiver != nil:
		return row{"**waived** by " + approver(s.Waiver), "", ""}
	case s.Problem != nil && s.Problem.Code == objects.CheckFailed:
		return row{"**failed**", "", ""}
	case s.Problem != nil:
		return row{"**no passing receipt**", "", ""}
	case s.Pass == nil:
		return row{"passed in this job, with no receipt that others count", "", ""}
	}
	result := markup("passed before")
	if ranHere {
		result = "passed in this job"
	}
	pass := sessionOf(s.Pass)
	return row{result, code(pass.Receipt.Attribution.Human.String()), code(pass.ReceiptID.Short())}
}

func approver(s *verify.Session) markup {
	return code(s.Approval.By.ID) + ": " + code(s.Approval.Reason)
}

func renderJobFindings(p *page, heading markup, findings []verify.Finding) {
	var items []markup
	for _, f := range findings {
		item := code(f.Code) + ": " + code(f.Cause)
		if f.Next != "" {
			item += " Next: " + code(f.Next)
		}
		items = append(items, item)
	}
	if len(items) > 0 {
		p.list(heading, items...)
	}
}
