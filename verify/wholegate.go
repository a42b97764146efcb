package verify

import (
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A gateProof checks the gate of a publication against the policies that it names.
type gateProof struct {
	repo        *git.Repo
	publication *Session
	gate        *objects.Gate
	trusted     *Policy
	// receipts and approvals are those that the gate names, in its order.
	receipts  []*Session
	approvals []ReliedApproval
	// published has no id if this repository lacks the commit.
	published git.Commit
}

// A ReliedApproval is an approval that a gate relied on.
type ReliedApproval struct {
	provenMark
	// Revoked is set if it has been withdrawn since.
	Revoked bool
}

// Mark returns the record that states the approval.
func (a ReliedApproval) Mark() *objects.Mark { return a.mark }

// Signer returns the fingerprint of the key that signed the approval, or "".
func (a ReliedApproval) Signer() string { return fingerprintOf(a.signature) }

// ApprovalsOf returns the approvals that a gate relied on, in its order.
func (r Reader) ApprovalsOf(tips refs.Tips, gate *objects.Gate) ([]ReliedApproval, error) {
	if len(gate.Approvals) == 0 {
		return nil, nil
	}
	prefixes := lists.Map(gate.Approvals, func(a objects.GateApproval) string { return a.Session.Prefix() })
	byID, err := r.sessions(tips, prefixes)
	if err != nil {
		return nil, err
	}
	var relied []ReliedApproval
	for _, approval := range gate.Approvals {
		var mark provenMark
		var found bool
		s := byID[approval.Session]
		if s != nil {
			mark, found = s.findApproval(func(m provenMark) bool { return m.blob.ID == approval.Mark })
		}
		if !found {
			return nil, objects.Refuse(objects.GateMismatch,
				"the gate relied on the approval %s, which is not here", approval.Session).
				Then("git pncc fetch")
		}
		relied = append(relied, ReliedApproval{provenMark: mark, Revoked: s.Revocation != nil})
	}
	return relied, nil
}

func (p gateProof) prove() error {
	if err := p.proveApprovals(); err != nil {
		return err
	}
	rule, matched := p.trusted.RuleOf(Change{Branch: p.gate.Branch, BranchRules: p.gate.BranchRule})
	if matched != p.gate.BranchRule {
		return gateMismatch(p.publication, "the trusted policy has no rule for the gate's branch")
	}
	if err := p.proveRule(p.trusted, rule); err != nil {
		return err
	}
	// Receipts are shared without the code, so the commit may not be here.
	if p.published.ID == "" {
		return nil
	}
	own, err := ownPolicy(p.repo, p.trusted, p.published, !p.gate.PolicyChange)
	if err != nil {
		return err
	}
	if own.digest != p.gate.OwnPolicySHA256 {
		return gateMismatch(p.publication, "the gate's second policy is not that of the published commit")
	}
	if !p.gate.PolicyChange {
		return nil
	}
	rule, _ = own.Rules.RuleFor(p.gate.Branch)
	return p.proveRule(own, rule)
}

func (p gateProof) proveApprovals() error {
	tree := p.publication.Journal.Find(objects.Queued).Data.Tree
	for i, m := range p.approvals {
		approval := *m.mark.Approval
		waived := p.gate.Approvals[i].Waived
		fits := approval.To == p.gate.OwnPolicySHA256
		if waived != "" {
			fits = (fits || approval.To == approval.From) && approval.Waives(waived, tree)
		}
		if !fits || approval.From != p.gate.PolicySHA256 {
			return gateMismatch(p.publication, "the approval %s is for another change", m.mark.Session)
		}
		if refusal := p.trusted.approvers(approval).refuse(m.signature, m.mark.At); refusal != nil {
			return gateMismatch(p.publication, "the approval %s does not count: %s", m.mark.Session, refusal.Cause)
		}
	}
	allowsOwn := func(a ReliedApproval) bool { return a.Mark().Approval.To == p.gate.OwnPolicySHA256 }
	if p.gate.PolicyChange && len(p.trusted.Rules.Admins) > 0 && !slices.ContainsFunc(p.approvals, allowsOwn) {
		return gateMismatch(p.publication, "no admin approved the change to the policy")
	}
	return nil
}

// proveRule requires a pass or a waiver for each check of one policy's rule.
func (p gateProof) proveRule(of *Policy, rule policy.Rule) error {
	receipts := map[string][]*Session{}
	for _, s := range p.receipts {
		name := s.Request.Semantics.Name
		receipts[name] = append(receipts[name], s)
		if definition, _ := of.Rules.Check(name); definition.Name != name {
			receipts[definition.Name] = append(receipts[definition.Name], s)
		}
	}
	for _, name := range p.expand(of, rule.Require) {
		check, _ := of.Rules.Check(name)
		keys := p.keysOf(of, name)
		if p.isWaived(name, keys) {
			continue
		}
		allowed := of.signersOfCheck(name)
		for _, platform := range check.RequiredPlatforms() {
			satisfies := func(s *Session) bool {
				return s.Request.Semantics.Platform == platform &&
					p.isPassFor(s, of, check, keys) && allowed.refuse(s.signature, s.Receipt.FinishedAt) == nil
			}
			if !slices.ContainsFunc(receipts[name], satisfies) {
				return gateMismatch(p.publication,
					"the gate lacks a receipt that counts for the required check %q", name)
			}
		}
	}
	return nil
}

// expand puts its members' names in the place of a check's. Where those cannot be
// known here the name stays, and any member's pass must do for it.
func (p gateProof) expand(of *Policy, names []string) (expanded []string) {
	if p.published.ID == "" {
		return names
	}
	checks, _ := of.Plan(p.repo, p.published).Checks(names...) // A rule names only what its policy defines.
	for _, check := range checks {
		expanded = append(expanded, check.Name)
	}
	return expanded
}

// isPassFor reports whether s ran one policy's check on the published content, as
// far as that can be known here. The keys are those of [gateProof.keysOf].
func (p gateProof) isPassFor(s *Session, of *Policy, check policy.Check, keys []objects.Key) bool {
	return keys == nil || slices.Contains(keys, s.Request.Key) || isFormat1PassFor(p.repo, s, of, check, p.published)
}

// isWaived reports whether an approval stood in for the check with these keys. A
// waiver covers only the trusted definition, so a changed one must still pass.
func (p gateProof) isWaived(name string, keys []objects.Key) bool {
	trusted, isDefined := p.trusted.Rules.Check(name)
	waives := func(a objects.GateApproval) bool {
		waived, _ := p.trusted.Rules.Check(a.Waived)
		// Without the keys, its members are not known either, and all may be waived one by one.
		return a.Waived == name || a.Waived == trusted.Name || keys == nil && waived.Name == name
	}
	return isDefined && slices.ContainsFunc(p.gate.Approvals, waives) && slices.Equal(p.keysOf(p.trusted, name), keys)
}

// keysOf returns a check's key on each required platform. Those of a check that is
// invalid are empty, which no receipt's is. It returns nil if they cannot be known
// here, as in a partial clone that lacks the trees.
func (p gateProof) keysOf(of *Policy, name string) (keys []objects.Key) {
	if p.published.ID == "" {
		return nil
	}
	checks, _ := of.Plan(p.repo, p.published).Checks(name) // The caller knows that it is defined.
	for _, check := range checks {
		if check.Err != nil && !check.IsInvalid() {
			return nil
		}
		keys = append(keys, check.RequiredKeys()...)
	}
	return keys
}
