package verify

import (
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A Change is what a gate judges: a tip, and the commits that lead to it.
type Change struct {
	Tip git.Commit
	// Known lists commits whose history is not part of the change.
	Known []objects.ID
	// TipOnly makes the tip the whole change.
	TipOnly bool
	// Require names checks beyond those that the policy requires.
	Require []string

	// Branch is where the change is going, without "refs/heads/", if that is known.
	Branch string
	// BranchRules lets a branch rule of the trusted policy replace its [gate].
	// Set it only if that policy is the default branch's.
	BranchRules bool
	// IgnoreOwnPolicy says that the tip's policy will never judge another change.
	// Unless it is set, a tip whose policy or signers differ from the trusted ones
	// must pass both policies, and needs the approval of any admins.
	IgnoreOwnPolicy bool
	// Base goes into the gate's record, as the commit that the change starts after.
	Base objects.ID
}

// An Assessment is a gate's answer to each thing that it asks of a change.
type Assessment struct {
	Terms
	// Standings has one entry for each of the demands, in their order.
	Standings []Standing
	// Approval allows the change of policy. It is nil if none is needed, or if
	// Unapproved says that it is missing.
	Approval   *Session
	Unapproved *objects.Refusal
	// Misattributed has the commits that do not meet the attribution level.
	Misattributed []Finding
	// Record says which receipts and approvals the gate relied on.
	Record *objects.Gate
}

// Report sums the assessment up. The gate has passed if it has no problem.
func (a Assessment) Report() Report {
	var report Report
	if a.Record != nil {
		report.Sessions = len(a.Record.Receipts)
	}
	if a.Unapproved != nil {
		report.fail("", a.Unapproved)
	}
	// Both policies may want the same pass, and many members may have one waiver or
	// one fault. A single finding is enough for each.
	type subject struct {
		key          objects.Key
		fault, waive string
	}
	said := map[subject]bool{}
	for _, s := range a.Standings {
		about := subject{key: s.Key}
		if s.Waiver != nil {
			about = subject{waive: s.Waiver.Approval.Approval.Waive}
		} else if s.Check.Err != nil {
			about.fault = s.Check.Err.Error()
		}
		switch {
		case said[about]:
		case s.Waiver != nil:
			said[about] = true
			report.warn(s.Waiver.ID, waivedWarning(about.waive, s.Waiver))
		case s.Problem != nil:
			said[about] = true
			problem := *s.Problem
			problem.family = a.familyOf(s.Demand)
			report.Problems = append(report.Problems, problem)
		case s.Pass != nil:
			if warning := s.Answer.DisprovedWarning(s.Check.Name); warning != nil {
				said[about] = true
				report.warn(s.Pass.ID, warning)
			}
		}
	}
	report.Problems = append(report.Problems, a.Misattributed...)
	return report
}

func waivedWarning(check string, waiver *Session) *objects.Refusal {
	return objects.Refuse(objects.CheckWaived, "check %q is waived by %q: %q",
		check, waiver.Approval.By.ID, waiver.Approval.Reason).
		Then("git pncc inspect %s", waiver.ID)
}

// A gate is one judgement under way.
type gate struct {
	Reader
	tips refs.Tips
	// report has the findings about attribution.
	report Report
	record gateRecorder
}

// Gate judges a change by the reader's policy, against the ledger at tips. If
// the report has no problem, the record says what satisfied the gate.
func (r Reader) Gate(tips refs.Shards, change Change) (Report, *objects.Gate, error) {
	terms, err := r.Policy.Terms(r.Store.Repo, change)
	if err != nil {
		return Report{}, nil, err
	}
	assessment, err := terms.Assess(r.Store, tips)
	return assessment.Report(), assessment.Record, err
}

// Assess looks in the ledger for all that the terms ask.
func (t Terms) Assess(store *refs.Store, ledger refs.Shards) (Assessment, error) {
	return Assessment{Terms: t}.Again(store, ledger)
}

// Again assesses the same terms by a later ledger. A pass whose shard has not moved is not proven twice.
func (a Assessment) Again(store *refs.Store, ledger refs.Shards) (Assessment, error) {
	t, earlier := a.Terms, a.Standings
	g := &gate{Reader: Reader{Store: store, Policy: t.Trusted}, tips: refs.Tips{Ledger: ledger}}
	commits, err := t.commits(store.Repo)
	if err != nil {
		return Assessment{}, err
	}
	var approvals []*Session
	for _, to := range t.approvalTargets() {
		found, err := g.Approvals(g.tips, to)
		if err != nil {
			return Assessment{}, err
		}
		approvals = append(approvals, found...)
	}
	a = Assessment{Terms: t}
	if a.Standings, err = g.standings(t, approvals, earlier); err != nil {
		return Assessment{}, err
	}
	if t.needsApproval() {
		unspent, err := g.UnspentApprovals(g.tips, t.Own, t.Change.Branch != "")
		if err != nil {
			return Assessment{}, err
		}
		if len(unspent) > 0 {
			a.Approval = unspent[0]
			g.record.addApproval(a.Approval, "")
		} else {
			allowsOwn := func(s *Session) bool { return s.Approval.Approval.To == t.Own.digest }
			a.Unapproved = t.approvalMissing(slices.ContainsFunc(approvals, allowsOwn))
		}
	}
	if t.WantsAttribution() {
		if err := g.requireAttribution(commits, t.Rule.Attribution); err != nil {
			return Assessment{}, err
		}
	}
	a.Misattributed = g.report.Problems
	a.Record, err = g.record.seal(t.record(), t.Change.Tip.ID)
	return a, err
}

// record returns the fields of a gate's record that the ledger has no part in.
func (t Terms) record() objects.Gate {
	return objects.Gate{
		Base: t.Change.Base, Branch: text.Name(t.Change.Branch), BranchRule: t.RuleMatched,
		Policy: t.Trusted.Commit, PolicySHA256: t.Trusted.digest,
		OwnPolicySHA256: t.Own.digest, PolicyChange: t.PolicyChange,
	}
}

// WantsAttribution reports whether the gate reads the message of each commit.
func (t Terms) WantsAttribution() bool {
	return t.Rule.Attribution == policy.Named || t.Rule.Attribution == policy.Exact
}

// commits lists the change's commits, and refuses a list that is cut short.
func (t Terms) commits(repo *git.Repo) ([]objects.ID, error) {
	if t.Change.TipOnly {
		return []objects.ID{t.Change.Tip.ID}, nil
	}
	if !repo.Shallow && !t.WantsAttribution() {
		return nil, nil
	}
	return Range(repo, t.Change.Tip.ID, t.Change.Known...)
}

// Range lists the commits that tip has and the known ones lack, oldest first.
func Range(repo *git.Repo, tip objects.ID, known ...objects.ID) ([]objects.ID, error) {
	ids, err := repo.RevList(git.Revisions([]objects.ID{tip}, known...), "--topo-order", "--reverse")
	if err != nil {
		return nil, err
	}
	cut, err := repo.ShallowCommits()
	for _, id := range ids {
		if !cut[id] {
			continue
		}
		// The cut does no harm at a true root, or right above the known history.
		commit, err := repo.Resolve(string(id))
		isUnknown := func(p objects.ID) bool { return !slices.Contains(known, p) }
		if err != nil || slices.ContainsFunc(commit.Parents, isUnknown) {
			return nil, ShallowHistory("the history of the range is cut at " + id.Short())
		}
	}
	return ids, err
}

// ShallowHistory is the refusal of a range that a shallow clone cannot show whole.
func ShallowHistory(cause string) *objects.Refusal {
	return objects.Refuse(objects.ShallowHistory, "this clone is shallow, and %s", cause).
		Then("git fetch --unshallow; or judge the tip alone: git pncc verify --rev HEAD --policy REV")
}
