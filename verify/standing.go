package verify

import (
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A Standing is what the ledger has for a demand: a pass, a waiver or a problem.
type Standing struct {
	Demand
	Pass    *Session
	Waiver  *Session
	Problem *Finding
	// Missing is set if the problem is only that no receipt counts, so that a run
	// of the check could mend it.
	Missing bool

	// checkedParent is a parent of a merge that has the missing pass.
	checkedParent objects.ID
}

// standing judges one demand, and records what meets it.
func (g *gate) standing(t Terms, d Demand, approvals []*Session) (Standing, error) {
	waives := func(s *Session) bool { return s.Approval.Approval.Waives(d.Check.Name, t.Change.Tip.Tree) }
	if i := slices.IndexFunc(approvals, waives); i >= 0 && d.Waivable {
		g.record.addApproval(approvals[i], d.Check.Name)
		return Standing{Demand: d, Waiver: approvals[i]}, nil
	}
	problem := func(session objects.SessionID, refusal *objects.Refusal) (Standing, error) {
		return Standing{Demand: d, Problem: &Finding{session, refusal}}, nil
	}
	if d.noFiles != nil {
		return problem("", t.OrWaive(d, d.noFiles))
	}
	reader := Reader{Store: g.Store, Policy: d.Policy}
	evidence, err := reader.Key(g.tips, d.Key)
	if err != nil {
		return Standing{}, err
	}
	switch j := Judge(evidence); {
	case j.Verdict == Invalid:
		return problem(j.Session.ID, j.Session.Refusal())
	case j.Verdict == Conflict:
		return problem(j.Session.ID, objects.Refuse(objects.ReceiptConflict, "%s both passed and failed on the content of %s",
			d, t.Change.Tip.ID.Short()).Then("%s --retry", t.checkCommand(d)))
	case j.Verdict == Bound && j.Session.Receipt.Status == objects.Succeeded:
		g.record.addReceipt(j.Session)
		return Standing{Demand: d, Pass: j.Session}, nil
	case j.Verdict == Bound && j.Session.Decisive():
		return problem(j.Session.ID, t.Failed(d, j.Session.Receipt.ExitCode))
	}
	missing := Standing{Demand: d, Problem: new(t.missing(d, evidence)), Missing: true}
	if missing.Problem.Code == objects.CheckMissing {
		missing.checkedParent = reader.checkedParent(g.tips, d, t.Change)
	}
	if missing.checkedParent != "" {
		missing.Problem.Cause += ", a merge; its parent " + string(missing.checkedParent) + " has one"
	}
	return missing, nil
}

// missing says why a demand has no receipt that counts, and who can supply one.
func (t Terms) missing(d Demand, evidence *Evidence) Finding {
	tip := t.Change.Tip
	supply := t.checkCommand(d) + " && git pncc push"
	if i := slices.IndexFunc(evidence.Sessions, func(s *Session) bool { return s.Untrusted != nil }); i >= 0 {
		untrusted := evidence.Sessions[i]
		if d.supplier() == "" {
			supply = "as an allowed signer: " + supply
		}
		return Finding{untrusted.ID, objects.Refuse(objects.UntrustedReceipt, "%s has a receipt for the content of %s, but %s",
			d, tip.ID.Short(), untrusted.Untrusted.Cause).Then("%s", supply)}
	}
	missing := objects.Refuse(objects.CheckMissing, "%s has no passing receipt for the content of %s", d, tip.ID.Short()).Then("%s", supply)
	return Finding{Refusal: missing}
}

// Failed is the refusal of a demand whose check ran and failed.
func (t Terms) Failed(d Demand, exitCode int) *objects.Refusal {
	return t.OrWaive(d, objects.Refuse(objects.CheckFailed, "%s failed on the content of %s (exit %d)", d, t.Change.Tip.ID.Short(), exitCode).
		Then("fix it and commit; if the failure was chance, %s --retry", t.checkCommand(d)))
}

// OrWaive adds to a refusal that the check can be waived, if the change is one to
// the policy. The trusted definition of a check may be unable to pass then.
func (t Terms) OrWaive(d Demand, refusal *objects.Refusal) *objects.Refusal {
	if !t.PolicyChange || !d.Waivable {
		return refusal
	}
	return refusal.Then("%s; if the trusted definition cannot pass, %s", refusal.Next, t.approveCommand(d.Check.Name))
}

// OfferWaivers adds to each missing pass that only some machines can supply that an
// admin can waive it, since those machines may be down.
func (a Assessment) OfferWaivers() {
	for _, s := range a.Standings {
		if s.Missing && s.Waivable && s.supplier() != "" && len(a.Trusted.Rules.Admins) > 0 {
			s.Problem.Refusal = s.Problem.Then("%s; in an emergency, %s", s.Problem.Next, a.approveCommand(s.Check.Name))
		}
	}
}

// OfferParents adds to each pass that a merge lacks that its parent could be verified
// instead. That is no advice for a push, which would land the merge itself.
func (a Assessment) OfferParents() {
	for _, s := range a.Standings {
		if s.checkedParent != "" {
			s.Problem.Refusal = s.Problem.Then("if the forge made this merge as a trial, verify %s instead; otherwise %s", s.checkedParent, s.Problem.Next)
		}
	}
}

// OfferBranch adds to the finding the push to ref that lets others fetch the commit.
func (f *Finding) OfferBranch(remote string, commit objects.ID, ref string) {
	advice := "to let others fetch the commit: git push " + text.Shell(remote) + " " + text.Shell(commit.Short()+":"+ref)
	if f.Next != "" {
		advice = f.Next + "; " + advice
	}
	f.Refusal = f.Then("%s", advice)
}

func (t Terms) approvalMissing() *objects.Refusal {
	return objects.Refuse(objects.ApprovalMissing, "commit %s changes the policy or its signers, and no admin has approved that", t.Change.Tip.ID.Short()).
		Then("%s", t.approveCommand(""))
}

// checkCommand says who must type what to run a demand's check.
func (t Terms) checkCommand(d Demand) string {
	command := d.supplier() + "git pncc check " + text.Shell(d.Check.Name) + " --rev " + t.Change.Tip.ID.Short()
	if d.Policy.Commit != t.Change.Tip.ID {
		command += " --policy " + d.Policy.Commit.Short()
	}
	return command
}

// approveCommand says who must type what to approve the change, and to waive a
// check if one is named.
func (t Terms) approveCommand(waive string) string {
	command := "git pncc approve"
	if waive != "" {
		command += " --waive " + text.Shell(waive)
	}
	command += " --rev " + t.Change.Tip.ID.Short() + " --policy " + t.Trusted.Commit.Short() + " --reason TEXT && git pncc push"
	if only := t.Trusted.approvers(objects.Approval{Waive: waive}).only; len(only) > 0 {
		return "as " + anyOf(only) + ": " + command
	}
	return command
}

// supplier starts a command that not every machine can run, as in "as ci on linux/amd64: ".
func (d Demand) supplier() string {
	var words []string
	if len(d.Check.Signers) > 0 {
		words = append(words, "as "+anyOf(d.Check.Signers))
	}
	if d.Platform != "" {
		words = append(words, "on "+string(d.Platform))
	}
	if words == nil {
		return ""
	}
	return strings.Join(words, " ") + ": "
}

func anyOf(principals []policy.Principal) string {
	return text.Name(strings.Join(policy.Names(principals), " or "))
}

// checkEvidence gathers the evidence for a demand's check of another commit's content.
func (r Reader) checkEvidence(tips refs.Tips, d Demand, commit git.Commit) (*Evidence, error) {
	semantics, err := CheckSemantics(r.Store.Repo, d.Check, commit)
	if err != nil {
		return nil, err
	}
	semantics.Platform = d.Platform
	key, err := CheckKey(semantics)
	if err != nil {
		return nil, err
	}
	return r.Key(tips, key)
}

// checkedParent finds a parent of a merge that passed the check, the merged
// branch first. CI often checks out a trial merge that nobody could have checked.
// It never names the change's base, whose pass says nothing about the change.
func (r Reader) checkedParent(tips refs.Tips, d Demand, change Change) objects.ID {
	merge := change.Tip
	if len(merge.Parents) < 2 {
		return ""
	}
	passed := map[objects.ID]bool{}
	passes := func(e *Evidence) (*Session, bool) {
		j := Judge(e)
		return j.Session, j.Verdict == Bound && j.Session.Receipt.Status == objects.Succeeded && j.Session.Request.Semantics.Name == d.Check.Name
	}
	absent := false
	for _, id := range merge.Parents {
		if parent, err := r.Store.Repo.Resolve(string(id)); err != nil {
			absent = true
		} else if evidence, err := r.checkEvidence(tips, d, parent); err == nil {
			_, passed[id] = passes(evidence)
		}
	}
	if absent { // a shallow clone knows the parents' ids, but not their content
		r.Scan(tips, func(batch []*Evidence, _ float64) {
			for _, e := range batch {
				if s, ok := passes(e); ok && slices.Contains(merge.Parents, s.Request.StartHead) {
					passed[s.Request.StartHead] = true
				}
			}
		})
	}
	for _, id := range slices.Backward(merge.Parents) {
		if passed[id] && !slices.Contains(change.Known, id) {
			return id
		}
	}
	return ""
}
