package report

import (
	"math"
	"slices"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

func (r *Range) render(p *page) {
	title := code(r.Base.Short() + ".." + r.Tip.Short())
	if r.Base == "" {
		title = "of " + code(r.Tip.Short())
	}
	period := when(r.Since != "", " since "+code(r.Since)) + when(r.Until != "", " until "+code(r.Until))
	p.block("# Commits " + title + period)
	if len(r.Commits) == 0 {
		p.block("The range has no commits.")
		return
	}
	var commits []row
	for _, c := range r.Commits {
		who := row{"", "", ""}
		if c.Run != nil {
			who = c.Run.who()
		} else if c.Declared != "" {
			who[0] = code(c.Declared) + ", declared"
		}
		commits = append(commits, slices.Concat(row{code(c.ID.Short()), code(c.Subject)}, who, row{c.evidence()}))
	}
	p.compactTable(row{"Commit", "Subject", "Persona", "Human", "Development id", "Evidence"}, commits)
	if total := r.usage(); total != (objects.Usage{}) {
		p.block("The runs, failed ones included, reported " + usage(&total) + ".")
	}
	renderShares(p, r.Lines)
	renderParts(p, r.By, r.Parts)
	r.renderGate(p)
	r.renderFailures(p)
}

func (r *Range) renderFailures(p *page) {
	var failures []row
	for _, s := range r.Failures {
		failures = append(failures, row{
			code(s.Receipt.Repository.StartHead.Short()), markupf("%s %s, attempt %d", s.Kind, code(s.Name), s.Attempt),
			code(s.Receipt.Attribution.Persona.String()), s.result(), code(s.ReceiptID.Short()),
		})
	}
	p.block("## Failures on the way")
	if len(failures) == 0 {
		p.block("None has a receipt.")
	} else {
		p.table(row{"At", "Request", "Persona", "Result", "Receipt"}, failures)
	}
}

func (r *Range) renderGate(p *page) {
	if len(r.Checks) > 0 {
		p.block("## Required checks at " + code(r.Tip.Short()))
		p.compactTable(append(row{"Check", "Result"}, stampHeader()...), foldMembers(lists.Map(r.Checks, TipCheck.row)))
	}
	if r.skipsRules {
		p.block("A branch may require other checks. " + code("--branch NAME") + " shows them.")
	}
	if r.Unfit {
		p.block("**The policy of " + code(r.Tip.Short()) + " is invalid,** so the gate refuses it.")
	}
	if r.Unapproved {
		p.block("**The change alters the policy or its signers, and no admin has approved that.**")
	}
	renderApprovals(p, r.Approvals)
}

func (c Commit) evidence() markup {
	switch c.Origin {
	case NoRun:
		return "names no run"
	case Unproven:
		return "**claims a run that has no proven receipt**"
	}
	receipt := "receipt " + code(c.Run.ReceiptID.Short())
	switch c.Origin {
	case InQuestion:
		return receipt + " is in question, but **does not show who wrote this**"
	case NamedOnly:
		return "names " + receipt + ", but **is not the change that it records**"
	}
	return receipt + when(c.Origin == SamePatch, ", for the same patch") +
		when(c.Origin == Squashed, ", for a part of this squash") +
		when(c.Run.Signer != "", ", signed by "+code(c.Run.Signer))
}

// usage adds up what the runs reported, each once.
func (r *Range) usage() (total objects.Usage) {
	bySession := map[objects.SessionID]*objects.Usage{}
	for _, c := range r.Commits {
		if c.Run != nil {
			bySession[c.Run.Receipt.Session] = c.Run.Receipt.Usage
		}
	}
	for _, s := range r.Failures {
		bySession[s.Receipt.Session] = s.Receipt.Usage
	}
	// A command may report any usage, and a sum must not wrap around.
	grow := func(sum *int64, n int64) { *sum += min(n, math.MaxInt64-*sum) }
	for _, u := range bySession {
		if u != nil {
			grow(&total.InputTokens, u.InputTokens)
			grow(&total.OutputTokens, u.OutputTokens)
			grow(&total.CostMicroUSD, u.CostMicroUSD)
		}
	}
	return total
}
