package verify

import (
	"fmt"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// Terms are all that a gate asks of a change. They follow from commits alone, so
// they are the same on every machine and for every ledger.
type Terms struct {
	Change Change
	// Trusted is the policy that judges the change.
	Trusted *Policy
	// Own is the tip's policy. If that is ignored and cannot be read, Trusted stands in.
	Own *Policy
	// Rule is the trusted policy's [gate], or a branch rule if RuleMatched is set.
	Rule        policy.Rule
	RuleMatched bool
	// PolicyChange says that Own must pass too, and that any admins must approve.
	PolicyChange bool
	// Demands has those of the trusted policy first.
	Demands []Demand
}

// A Demand is one pass that a gate wants.
type Demand struct {
	// Policy defines the check, and says whose receipts count.
	Policy *Policy
	Check  *plan.Check
	// Platform is empty if a pass on any platform will do.
	Platform objects.Platform
	// Key is empty if the check has no files or no valid members in the tip, and so cannot pass.
	Key objects.Key
	// Waivable is set if this is the trusted definition of the check. A waiver does
	// not cover one that the change brings.
	Waivable bool
}

// String names the demand in a message.
func (d Demand) String() string {
	if d.Platform == "" {
		return fmt.Sprintf("check %q", d.Check.Name)
	}
	return fmt.Sprintf("check %q on %s", d.Check.Name, d.Platform)
}

// RunsHere reports whether this machine's platform can meet the demand.
func (d Demand) RunsHere() bool { return d.Platform == "" || d.Platform == objects.ThisPlatform }

// RuleOf returns the rule that p, as the trusted policy, applies to a change, and
// whether that is a branch rule.
func (p *Policy) RuleOf(change Change) (rule policy.Rule, matched bool) {
	if !change.BranchRules {
		return p.Rules.RuleFor("")
	}
	return p.Rules.RuleFor(change.Branch)
}

// Terms works out what p, as the trusted policy, asks of a change.
func (p *Policy) Terms(repo *git.Repo, change Change) (Terms, error) {
	t := Terms{Change: change, Trusted: p}
	t.Rule, t.RuleMatched = p.RuleOf(change)
	var err error
	if t.Own, err = ownPolicy(repo, p, change.Tip, change.IgnoreOwnPolicy); err != nil {
		return Terms{}, err
	}
	t.PolicyChange = t.Own.digest != p.digest && !change.IgnoreOwnPolicy
	if err := t.demand(repo, p, slices.Concat(t.Rule.Require, change.Require)); err != nil {
		return Terms{}, err
	}
	if !t.PolicyChange {
		return t, nil
	}
	rule, _ := t.Own.Rules.RuleFor(change.Branch)
	err = t.demand(repo, t.Own, rule.Require)
	return t, err
}

// ownPolicy reads the tip's policy. A gate that ignores it can do without one that is broken.
func ownPolicy(repo *git.Repo, trusted *Policy, tip git.Commit, isIgnored bool) (*Policy, error) {
	if trusted.Commit == tip.ID {
		return trusted, nil
	}
	own, err := LoadPolicy(repo, tip)
	if err != nil && isIgnored {
		return trusted, nil
	}
	return own, err
}

// demand adds the passes that one policy wants for the named checks.
func (t *Terms) demand(repo *git.Repo, of *Policy, names []string) error {
	checks, err := of.Plan(repo, t.Change.Tip).Checks(names...)
	if err != nil {
		return err
	}
	for _, check := range checks {
		d := Demand{Policy: of, Check: check, Waivable: of == t.Trusted || t.isTrustedDefinition(repo, check)}
		switch {
		case check.IsInvalid(): // A waiver can mend that.
			t.Demands = append(t.Demands, d)
		case check.Err != nil:
			return check.Err
		default:
			for _, platform := range check.RequiredPlatforms() {
				d.Platform, d.Key = platform, check.KeyOn(platform)
				t.Demands = append(t.Demands, d)
			}
		}
	}
	return nil
}

// isTrustedDefinition reports whether the trusted policy asks the same of a check.
func (t *Terms) isTrustedDefinition(repo *git.Repo, check *plan.Check) bool {
	trusted, _ := t.Trusted.Plan(repo, t.Change.Tip).Checks(check.Name) // It may not define the check.
	return len(trusted) == 1 && check.Err == nil && slices.Equal(trusted[0].RequiredKeys(), check.RequiredKeys())
}

// IsWaivedBy reports whether a waiver of that name covers the demand.
func (d Demand) IsWaivedBy(name string) bool {
	return d.Waivable && (name == d.Check.Name || name == d.Check.Definition.Name)
}

// needsApproval reports whether an admin must approve the change.
func (t Terms) needsApproval() bool { return t.PolicyChange && len(t.Trusted.Rules.Admins) > 0 }

// Keys lists the keys of the demands, and those of the approvals.
func (t Terms) Keys() []objects.Key {
	var keys []objects.Key
	for _, d := range t.Demands {
		if d.Key != "" {
			keys = append(keys, d.Key)
		}
	}
	for _, to := range t.approvalTargets() {
		keys = append(keys, objects.Approval{From: t.Trusted.digest, To: to}.Key())
	}
	if t.needsApproval() {
		keys = append(keys, objects.Approval{From: t.Own.digest, To: t.Trusted.digest}.Key())
	}
	return keys
}

// approvalTargets lists the policies whose approvals the gate reads. The trusted one
// is among them, because a waiver that allows no change of policy leads back to it.
func (t Terms) approvalTargets() []objects.Digest {
	if t.Trusted.Commit == "" {
		return nil // Without a policy nothing needs approval.
	}
	return slices.Compact([]objects.Digest{t.Own.digest, t.Trusted.digest})
}

// Shards lists the shards of the ledger that [Terms.Assess] reads, so that a
// caller can fetch those alone.
func (t Terms) Shards(repo *git.Repo) ([]objects.Shard, error) {
	shards := lists.Map(t.Keys(), objects.Key.Shard)
	if t.WantsAttribution() {
		ids, err := t.commits(repo)
		if err != nil {
			return nil, err
		}
		commits, err := repo.Commits(ids)
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			shards = append(shards, lists.Map(commit.Message.Sessions(), objects.SessionID.Shard)...)
		}
	}
	return lists.Set(shards), nil
}
