package report

import (
	"cmp"
	"slices"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

func (pub *Publication) render(p *page) {
	stage := pub.Receipt.Publication
	p.block("# Publication " + code(stage.ID))
	if pub.Receipt.Status == objects.Succeeded {
		p.block(markupf("Commit %s was published, and proven from a fresh clone.", code(stage.Commit.Short())))
	} else {
		p.block(markupf("Commit %s was pushed, but **the readback from a fresh clone failed**.",
			code(stage.Commit.Short())))
	}
	var delays markup
	for _, cause := range pub.Delays {
		delays += code(cause) + ", then "
	}
	p.facts(slices.Concat(
		[]row{{"Title", code(pub.Title)}, {"State", code(stage.State)}, {"Result", pub.result()}},
		pub.attribution(),
		[]row{
			{"Remote", code(pub.Remote)}, {"Branch", code(pub.Ref)},
			{"Remote's base", cmp.Or(code(pub.Gate.Base), "none: the remote had no branch")},
			{"Starting head", code(pub.Receipt.Repository.StartHead)},
			{"Published commit", code(stage.Commit)}, {"Published tree", code(stage.Tree)},
			{"Queue id", code(stage.ID)}, {"Held up by", when(delays != "", delays+"resumed")},
			{"Policy from", cmp.Or(code(pub.Gate.Policy), "none")},
			{"Branch rule", when(pub.Gate.BranchRule, "one of that policy applied")},
			{"Change of policy", when(pub.Gate.PolicyChange, "yes, so the commit's own policy applied too")},
			{"Gate SHA-256", code(stage.GateSHA256)},
		},
		pub.provenance(),
	)...)
	pub.renderGate(p)
	verified, unverified := pub.findings()
	p.list("Verified", verified...)
	p.list("Not verified", unverified...)
}

func (pub *Publication) renderGate(p *page) {
	var passes []checkRow
	for _, c := range pub.Checks {
		flaky := flakyMark(c.Receipt)
		pass := checkRow{name: c.Name, member: c.Member}
		pass.own = append(row{"passed" + flaky, markup(c.Readback), code(c.ReceiptID.Short())}, c.stamp()...)
		if flaky == "" {
			pass.shared = append(row{"passed", markup(c.Readback), ""}, c.sharedStamp()...)
		}
		passes = append(passes, pass)
	}
	checks := foldMembers(passes)
	for _, a := range pub.waivers() {
		checks = append(checks, row{code(a.Waived), "**waived**", markup(NotRun), "", "", "", ""})
	}
	p.block("## Checks")
	if len(checks) == 0 {
		p.block("None: no checks were required.")
	} else {
		p.compactTable(append(row{"Check", "At the gate", "In the fresh clone", "Receipt"}, stampHeader()...), checks)
	}
	renderApprovals(p, pub.Approvals)
	var runs []row
	for _, run := range pub.Runs {
		runs = append(runs, slices.Concat(row{code(run.Name)}, run.who(),
			row{code(run.ReceiptID.Short()), signedBy(run.Signer)}))
	}
	if len(runs) > 0 {
		p.block("## Runs behind the commits")
		p.table(row{"Request", "Persona", "Human", "Development id", "Receipt", "Signed by"}, runs)
	}
}

func (pub *Publication) waivers() []Approval {
	return lists.Filter(pub.Approvals, func(a Approval) bool { return a.Waived != "" })
}

// checkFindings says which of the required checks the readback speaks for.
func (pub *Publication) checkFindings() (verified, unverified []markup) {
	for _, a := range pub.waivers() {
		unverified = append(unverified,
			markupf("That the check %s passes as the trusted policy defines it: it was waived.", code(a.Waived)))
	}
	switch {
	case len(pub.Gate.Checks()) == 0:
		return nil, []markup{"That the commit works: no checks were required."}
	case pub.Receipt.Status != objects.Succeeded:
		return nil, append(unverified,
			"That the commit works for others: not every required check passed in a fresh clone.")
	}
	for _, c := range pub.Checks {
		if c.Readback == NotRun {
			unverified = append(unverified, markupf(
				"That the check %s passes in a fresh clone on %s: the readback ran on %s.",
				code(c.Name), code(c.Receipt.Platform), code(pub.Receipt.Platform)))
		}
	}
	switch {
	case len(unverified) == 0:
		verified = []markup{"Every required check ran again in that clone, and passed."}
	case pub.ranAnyCheck():
		verified = []markup{"The checks that ran again in that clone passed."}
	}
	return verified, unverified
}

func (pub *Publication) ranAnyCheck() bool {
	return slices.ContainsFunc(pub.Checks, func(c GateCheck) bool { return c.Readback != NotRun })
}

// findings lists what the receipts show, and what they do not show though a reader might think so.
func (pub *Publication) findings() (verified, unverified []markup) {
	note := func(holds bool, yes, no markup) {
		if holds {
			verified = append(verified, yes)
		} else {
			unverified = append(unverified, no)
		}
	}
	note(len(pub.Pruned) == 0,
		"The gate held, and its SHA-256 follows from the policy's digest, the commit and the receipts.",
		markupf("That the gate held: %s that it relied on went in a prune.",
			markup(text.Count(len(pub.Pruned), "receipt"))))
	verified = append(verified, "The remote took the commit and the ledger, without force.")
	note(pub.Receipt.Status == objects.Succeeded || pub.ranAnyCheck(),
		"A fresh clone had this commit and tree, and passed `git pncc verify --strict`.",
		"That a fresh clone is whole: the readback failed before it reached any check.")
	shown, notShown := pub.checkFindings()
	verified = append(verified, shown...)
	unverified = append(unverified, notShown...)
	if pub.Gate.Base == pub.Receipt.Publication.Commit {
		unverified = append(unverified,
			"That an earlier policy allows the commit: the remote already had it, so it was judged by its own.")
	}
	note(len(pub.Runs) > 0,
		"Each session that the commits name has a proven receipt.",
		"Who made the commits: the gate relied on no run's receipt.")
	note(pub.Signer != "",
		"The receipt is signed by the key above.",
		"Who wrote the receipt: it is not signed.")
	for _, id := range pub.Revoked {
		unverified = append(unverified,
			markupf("Session %s, which the gate relied on: it has since been revoked.", code(id)))
	}
	return verified, append(unverified,
		"Any other machine than the publisher's, and what has happened to the remote since.")
}
