package verify

import (
	"slices"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/objects"
)

// HasSigners reports whether only signed records count.
func (p *Policy) HasSigners() bool { return p != nil && p.signers != nil }

// Accepts returns nil if a record with this signature, made now, would count.
func (p *Policy) Accepts(message, armored []byte, now objects.Time) error {
	return p.anySigner().accept(message, armored, now)
}

// AcceptsForCheck is Accepts for a record of the named check, which may have
// signers of its own.
func (p *Policy) AcceptsForCheck(name string, message, armored []byte, now objects.Time) error {
	return p.signersOfCheck(name).accept(message, armored, now)
}

// AcceptsForApproval is Accepts for an approval, or for the revocation of one.
func (p *Policy) AcceptsForApproval(approval objects.Approval, message, armored []byte, now objects.Time) error {
	return p.approvers(approval).accept(message, armored, now)
}

// allowedSigners are the people whose records count for one purpose.
type allowedSigners struct {
	// file is nil if every record counts, signed or not.
	file *trust.Signers
	// only narrows the file to some of its principals, unless it is empty.
	only []policy.Principal
}

func (p *Policy) anySigner() allowedSigners {
	if !p.HasSigners() {
		return allowedSigners{}
	}
	return allowedSigners{file: p.signers}
}

func (p *Policy) signersOfCheck(name string) allowedSigners {
	allowed := p.anySigner()
	if allowed.file != nil && name != "" {
		check, _ := p.Rules.Check(name)
		allowed.only = check.Signers
	}
	return allowed
}

// approvers are the admins. If there are none, they are the signers who could
// have passed the waived check.
func (p *Policy) approvers(approval objects.Approval) allowedSigners {
	if p.HasSigners() && len(p.Rules.Admins) > 0 {
		return allowedSigners{file: p.signers, only: p.Rules.Admins}
	}
	return p.signersOfCheck(approval.Waive)
}

// refuse says why a record that was made at that time does not count. It returns
// nil if the record counts.
func (a allowedSigners) refuse(signature *trust.Signature, at objects.Time) *objects.Refusal {
	if a.file == nil {
		return nil
	}
	if signature == nil {
		return objects.Refuse(objects.UntrustedReceipt, "it is not signed, and the policy names signers")
	}
	if len(a.only) > 0 {
		return objects.AsRefusal(a.file.AcceptAs(policy.Names(a.only), signature, at.Time()))
	}
	_, err := a.file.Accept(signature, at.Time())
	return objects.AsRefusal(err)
}

func (a allowedSigners) accept(message, armored []byte, now objects.Time) error {
	signature, err := trust.Verify(message, armored)
	if err != nil {
		return err
	}
	if refusal := a.refuse(signature, now); refusal != nil {
		return refusal
	}
	return nil
}

// checkPrincipals refuses a list of admins, or of a check's signers, with a name
// that has no key. If a misspelt admin landed, nobody could approve the fix.
func (p *Policy) checkPrincipals() error {
	principals := slices.Clone(p.Rules.Admins)
	for i, check := range p.Rules.Checks {
		// Checks that take their signers from [defaults] all have the same ones.
		if i == 0 || !slices.Equal(check.Signers, p.Rules.Checks[i-1].Signers) {
			principals = append(principals, check.Signers...)
		}
	}
	for _, principal := range principals {
		if !p.signers.Lists(principal.Name) {
			return objects.Refuse(objects.PolicyInvalid, "%s: %q has no key in %s",
				principal.Place, principal.Name, p.Rules.Signers.Pattern).
				Then("correct the name, or add a line with that person's key")
		}
	}
	return nil
}

// CheckAdmins refuses a policy that has admins, none of whom can sign any more.
// If it landed, nobody could ever approve a change to it.
func (p *Policy) CheckAdmins(now objects.Time) error {
	canSign := func(admin policy.Principal) bool { return p.signers.CanStillSign(admin.Name, now.Time()) }
	if len(p.Rules.Admins) == 0 || slices.ContainsFunc(p.Rules.Admins, canSign) {
		return nil
	}
	return objects.Refuse(objects.PolicyInvalid,
		"in commit %s, %s has no valid key for %s, so no admin could approve the next change",
		p.Commit.Short(), p.Rules.Signers.Pattern, anyOf(p.Rules.Admins)).
		Then("in the same change, add someone else to trust.admins, " +
			"or correct valid-before or namespaces on an admin's line")
}
