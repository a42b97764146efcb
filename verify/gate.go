package verify

import (
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/text"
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
}

// A gate is one judgement under way.
type gate struct {
	Reader
	tips   refs.Tips
	report Report
	record GateRecorder
}

// Gate judges a change by the reader's policy, against the ledger at tips. If
// the report has no problem, the record says what satisfied the gate.
func (r Reader) Gate(tips refs.Shards, change Change) (Report, *objects.Gate, error) {
	g := &gate{Reader: r, tips: refs.Tips{Ledger: tips}}
	checks, err := r.Policy.Checks(slices.Concat(r.Policy.Rules.Require, change.Require))
	if err != nil {
		return Report{}, nil, err
	}
	commits, err := g.commits(change)
	if err != nil {
		return Report{}, nil, err
	}
	for _, check := range checks {
		if err := g.requireCheck(check, change.Tip); err != nil {
			return Report{}, nil, err
		}
	}
	if level := r.Policy.Rules.Attribution; level == policy.Named || level == policy.Exact {
		if err := g.requireAttribution(commits, level); err != nil {
			return Report{}, nil, err
		}
	}
	g.report.Sessions = g.record.Receipts()
	record, err := g.record.Seal(objects.Gate{Policy: r.Policy.Commit, PolicySHA256: r.Policy.digest}, change.Tip.ID)
	return g.report, record, err
}

// commits lists the change's commits, and refuses a list that is cut short.
func (g *gate) commits(change Change) ([]objects.ID, error) {
	if change.TipOnly {
		return []objects.ID{change.Tip.ID}, nil
	}
	if !g.Store.Repo.Shallow && g.Policy.Rules.Attribution == policy.Off {
		return nil, nil
	}
	return Range(g.Store.Repo, change.Tip.ID, change.Known...)
}

// Range lists the commits that tip has and the known ones lack, oldest first.
func Range(repo *git.Repo, tip objects.ID, known ...objects.ID) ([]objects.ID, error) {
	revs := []string{string(tip)}
	for _, id := range known {
		revs = append(revs, "^"+string(id))
	}
	ids, err := repo.RevList(revs, "--topo-order", "--reverse")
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
		if err != nil || slices.ContainsFunc(commit.Parents, func(p objects.ID) bool { return !slices.Contains(known, p) }) {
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

// checkEvidence gathers the evidence for a check of this commit's content. The
// platform is empty unless the check lists platforms.
func (g *gate) checkEvidence(check policy.Check, platform objects.Platform, commit git.Commit) (*Evidence, error) {
	semantics, err := CheckSemantics(g.Store.Repo, check, commit)
	if err != nil {
		return nil, err
	}
	semantics.Platform = platform
	key, err := CheckKey(semantics)
	if err != nil {
		return nil, err
	}
	return g.Key(g.tips, key)
}

func (g *gate) requireCheck(check policy.Check, tip git.Commit) error {
	for _, platform := range requiredPlatforms(check) {
		if err := g.requirePass(check, platform, tip); err != nil {
			return err
		}
	}
	return nil
}

func (g *gate) requirePass(check policy.Check, platform objects.Platform, tip git.Commit) error {
	evidence, err := g.checkEvidence(check, platform, tip)
	if err != nil {
		return err
	}
	command := "git pncc check " + text.Shell(check.Name) + " --rev " + tip.ID.Short()
	if g.Policy.Commit != tip.ID {
		command += " --policy " + g.Policy.Commit.Short()
	}
	switch j := Judge(evidence); {
	case j.Verdict == Invalid:
		g.report.fail(j.Session.ID, j.Session.Refusal())
	case j.Verdict == Conflict:
		g.report.fail(j.Session.ID, objects.Refuse(objects.ReceiptConflict, "check %q both passed and failed on the content of %s",
			check.Name, tip.ID.Short()).Then("%s --retry", command))
	case j.Verdict == Bound && j.Session.Receipt.Status == objects.Succeeded:
		g.record.AddReceipt(j.Session)
	case j.Verdict == Bound && j.Session.Decisive():
		g.report.fail(j.Session.ID, objects.Refuse(objects.CheckFailed, "check %q failed on the content of %s (exit %d)",
			check.Name, tip.ID.Short(), j.Session.Receipt.ExitCode).Then("fix it and commit; if the failure was chance, %s --retry", command))
	default:
		missing := objects.Refuse(objects.CheckMissing, "check %q has no passing receipt for the content of %s", check.Name, tip.ID.Short()).
			Then("%s && git pncc push", command)
		if i := slices.IndexFunc(evidence.Sessions, func(s *Session) bool { return s.Untrusted != nil }); i >= 0 {
			g.report.fail(evidence.Sessions[i].ID, objects.Refuse(objects.UntrustedReceipt, "check %q has a receipt for the content of %s, but %s",
				check.Name, tip.ID.Short(), evidence.Sessions[i].Untrusted.Cause).Then("as an allowed signer: %s", missing.Next))
		} else if parent := g.checkedParent(check, platform, tip); parent != "" {
			missing.Cause += ", a merge; its parent " + string(parent) + " has one"
			g.report.fail("", missing.Then("if the forge made this merge as a trial, verify %s instead; otherwise %s", parent, missing.Next))
		} else {
			g.report.fail("", missing)
		}
	}
	return nil
}

// checkedParent finds a parent of a merge that passed the check, the merged
// branch first. CI often checks out a trial merge that nobody could have checked.
func (g *gate) checkedParent(check policy.Check, platform objects.Platform, merge git.Commit) objects.ID {
	if len(merge.Parents) < 2 {
		return ""
	}
	passed := map[objects.ID]bool{}
	passes := func(e *Evidence) (*Session, bool) {
		j := Judge(e)
		return j.Session, j.Verdict == Bound && j.Session.Receipt.Status == objects.Succeeded && j.Session.Request.Semantics.Name == check.Name
	}
	absent := false
	for _, id := range merge.Parents {
		if parent, err := g.Store.Repo.Resolve(string(id)); err != nil {
			absent = true
		} else if evidence, err := g.checkEvidence(check, platform, parent); err == nil {
			_, passed[id] = passes(evidence)
		}
	}
	if absent { // a shallow clone knows the parents' ids, but not their content
		g.Scan(g.tips, func(batch []*Evidence, _ float64) {
			for _, e := range batch {
				if s, ok := passes(e); ok && slices.Contains(merge.Parents, s.Request.StartHead) {
					passed[s.Request.StartHead] = true
				}
			}
		})
	}
	for _, id := range slices.Backward(merge.Parents) {
		if passed[id] {
			return id
		}
	}
	return ""
}
