package report

import (
	"cmp"
	"slices"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Publication is a publish session and the receipts that its gate relied on.
type Publication struct {
	Session
	Remote string        `json:"remote"`
	Ref    string        `json:"ref"`
	Gate   *objects.Gate `json:"gate"`
	Checks []GateCheck   `json:"checks"`
	// Runs answer for the published commits, if the policy asks for attribution.
	Runs []Session `json:"runs"`
	// Revoked lists those of the sessions above that were withdrawn afterwards.
	Revoked []objects.SessionID `json:"revoked"`
	// Delays are what held the publication up, in order.
	Delays []objects.Code `json:"delays"`
}

// A GateCheck is a required check: its passing receipt, and how it did afterwards.
type GateCheck struct {
	Session
	Readback Readback `json:"readback"`
}

// A Readback is how a check did in the fresh clone.
type Readback string

// The readback stops at its first failure.
const (
	Passed Readback = "passed"
	Failed Readback = "failed"
	NotRun Readback = "not run"
)

// publicationOf proves the gate of s again, and gathers what it relied on.
func publicationOf(r verify.Reader, tips refs.Tips, s *verify.Session) (*Publication, error) {
	satisfiers, err := r.ProveGate(tips, s)
	if err != nil {
		return nil, err
	}
	asked := s.Request.Semantics
	gate := s.Journal.Find(objects.GatePassed).Data.Gate
	p := &Publication{Session: sessionOf(s), Remote: asked.Remote, Ref: asked.Ref, Gate: gate}
	// A readback that fails names the failed check in a note.
	failedAt := slices.Index(gate.Checks(), s.Journal.Find(objects.Note).Data.Check)
	for _, satisfier := range satisfiers {
		if satisfier.Revocation != nil {
			p.Revoked = append(p.Revoked, satisfier.ID)
		}
		if satisfier.Kind() != objects.Check {
			p.Runs = append(p.Runs, sessionOf(satisfier))
			continue
		}
		check := GateCheck{sessionOf(satisfier), NotRun}
		if s.Receipt.Status == objects.Succeeded || len(p.Checks) < failedAt {
			check.Readback = Passed
		} else if len(p.Checks) == failedAt {
			check.Readback = Failed
		}
		p.Checks = append(p.Checks, check)
	}
	for _, event := range s.Journal {
		if event.Type == objects.PublicationDelayed {
			p.Delays = append(p.Delays, event.Data.Code)
		}
	}
	return p, nil
}

func (pub *Publication) render(p *page) {
	stage := pub.Receipt.Publication
	p.block("# Publication " + code(stage.ID))
	if pub.Receipt.Status == objects.Succeeded {
		p.block(markupf("Commit %s was published, and proven from a fresh clone.", code(stage.Commit.Short())))
	} else {
		p.block(markupf("Commit %s was pushed, but **the readback from a fresh clone failed**.", code(stage.Commit.Short())))
	}
	var delays markup
	for _, cause := range pub.Delays {
		delays += code(cause) + ", then "
	}
	if delays != "" {
		delays += "resumed"
	}
	p.facts(slices.Concat(
		[]row{{"Title", code(pub.Title)}, {"State", code(stage.State)}, {"Result", pub.result()}},
		pub.attribution(),
		[]row{
			{"Remote", code(pub.Remote)}, {"Branch", code(pub.Ref)},
			{"Remote's base", cmp.Or(code(pub.Gate.Base), "none: the remote had no branch")},
			{"Starting head", code(pub.Receipt.Repository.StartHead)},
			{"Published commit", code(stage.Commit)}, {"Published tree", code(stage.Tree)},
			{"Queue id", code(stage.ID)}, {"Held up by", delays},
			{"Policy from", cmp.Or(code(pub.Gate.Policy), "none")}, {"Gate SHA-256", code(stage.GateSHA256)},
		},
		pub.provenance(),
	)...)
	pub.renderGate(p)
	verified, unverified := pub.findings()
	p.list("Verified", verified...)
	p.list("Not verified", unverified...)
}

func (pub *Publication) renderGate(p *page) {
	var checks, runs []row
	for _, c := range pub.Checks {
		checks = append(checks, row{code(c.Name), "passed", markup(c.Readback), code(c.ReceiptID.Short())})
	}
	p.block("## Checks")
	if len(checks) == 0 {
		p.block("None: no checks were required.")
	} else {
		p.table(row{"Check", "At the gate", "In the fresh clone", "Receipt"}, checks)
	}
	for _, run := range pub.Runs {
		runs = append(runs, slices.Concat(row{code(run.Name)}, run.who(), row{code(run.ReceiptID.Short())}))
	}
	if len(runs) > 0 {
		p.block("## Runs behind the commits")
		p.table(row{"Request", "Persona", "Human", "Development id", "Receipt"}, runs)
	}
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
	verified = []markup{
		"The gate held, and its SHA-256 follows from the policy's digest, the commit and the receipts.",
		"The remote took the commit and the ledger, without force.",
	}
	checksRan := slices.ContainsFunc(pub.Checks, func(c GateCheck) bool { return c.Readback != NotRun })
	note(pub.Receipt.Status == objects.Succeeded || checksRan,
		"A fresh clone had this commit and tree, and passed `git pncc verify --strict`.",
		"That a fresh clone is whole: the readback failed before it reached any check.")
	if len(pub.Checks) == 0 {
		unverified = append(unverified, "That the commit works: no checks were required.")
	} else {
		note(pub.Receipt.Status == objects.Succeeded,
			"Every required check ran again in that clone, and passed.",
			"That the commit works for others: not every required check passed in a fresh clone.")
	}
	if pub.Gate.Base == pub.Receipt.Publication.Commit {
		unverified = append(unverified, "That an earlier policy allows the commit: the remote already had it, so it was judged by its own.")
	}
	note(len(pub.Runs) > 0,
		"Each session that the commits name has a proven receipt.",
		"Who made the commits: the gate relied on no run's receipt.")
	note(pub.Signer != "",
		"The receipt is signed by the key above.",
		"Who wrote the receipt: it is not signed.")
	for _, id := range pub.Revoked {
		unverified = append(unverified, markupf("Session %s, which the gate relied on: it has since been revoked.", code(id)))
	}
	return verified, append(unverified, "Any other machine than the publisher's, and what has happened to the remote since.")
}
