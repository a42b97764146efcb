// Package gate decides what a change needs before it may land: whose policy
// judges it, by which rule, and which commits are judged.
//
// Every command that applies or describes the gate calls [Decide], so that they
// all give one answer. The package runs nothing and writes nothing. It imports
// objects, refs and verify, which does the proving.
package gate

import (
	"cmp"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Request describes a change and where it is going.
// [Push], [Range] and [Commit] make the usual ones.
type Request struct {
	// Tip is the change's last commit.
	Tip git.Commit
	// Ref is the full name of the branch or tag that the change is for. It picks
	// the branch rule, and is empty if the caller does not know.
	Ref string
	// Replaces says that Tip takes the place of the Trusted commit, as in a push
	// to a branch that exists. Otherwise it is merged, or starts a branch.
	Replaces bool
	// Trusted is the commit whose policy judges the change, unless a branch rule
	// matches. It is empty if the receiving repository has no branch yet.
	Trusted objects.ID
	// Known lists commits whose history is not part of the change.
	Known []objects.ID
	// Default is the tip of the default branch, if that is known and is not
	// Trusted. It has the branch rules, and what a change merges in from it has
	// been judged there.
	Default objects.ID
	// DefaultBranch is the full name of the default branch, if that is known.
	DefaultBranch string
	// TipOnly makes the tip the whole change.
	TipOnly bool
	// Require names checks beyond those that the policy requires.
	Require []string

	// Only a [Tag] sets these. With ownGate, the tip's own [gate] judges it, under the
	// trusted signers. An exempt tip is asked nothing.
	ownGate, exempt bool
}

// Range asks about the commits base..tip, and trusts the policy of base.
func Range(base, tip git.Commit) Request {
	return Request{Tip: tip, Trusted: base.ID, Known: []objects.ID{base.ID}}
}

// Commit asks about one commit, and trusts its own policy.
func Commit(tip git.Commit) Request {
	return Request{Tip: tip, Trusted: tip.ID, TipOnly: true}
}

// branch is the name that branch rules are matched against, or "".
func (r Request) branch() string {
	if name, isBranch := strings.CutPrefix(r.Ref, git.BranchPrefix); isBranch {
		return name
	}
	return ""
}

// offDefault reports whether Ref is known not to be the default branch.
func (r Request) offDefault() bool { return r.DefaultBranch != "" && r.Ref != r.DefaultBranch }

// Needs is what a change must have to pass the gate.
type Needs struct {
	// Policy judges the change, and says whose receipts count.
	Policy *verify.Policy
	// Change is the commits that the policy judges.
	Change verify.Change
	// FirstPolicy is set if the trusted commit has no policy, and the change
	// brings one. That one then applies, because it can only ask for more.
	FirstPolicy bool
	// Unfit says why the tip's own policy could not judge the next change.
	// Such a tip never passes, because it would lock the branch.
	Unfit error
}

// A TrustedPolicyError says that the trusted commit's policy cannot be read.
// No change can pass then, not even the fix, so the caller should name a way out.
type TrustedPolicyError struct{ Err error }

func (e *TrustedPolicyError) Error() string { return e.Err.Error() }

func (e *TrustedPolicyError) Unwrap() error { return e.Err }

// Decide works out what a change needs.
func Decide(repo *git.Repo, r Request) (Needs, error) {
	needs := Needs{Change: r.change(repo)}
	var err error
	if needs.Policy, needs.Change.BranchRules, err = r.judgingPolicy(repo); err != nil {
		return Needs{}, err
	}
	switch {
	case r.exempt:
	case r.ownGate:
		own, err := verify.LoadPolicy(repo, r.Tip)
		if err != nil {
			return Needs{}, err
		}
		needs.Policy = own.UnderSignersOf(needs.Policy)
	case needs.Policy.Commit == "":
		if needs.Policy, err = verify.LoadPolicy(repo, r.Tip); err != nil {
			return Needs{}, err
		}
		needs.FirstPolicy = needs.Policy.Commit != ""
		_, needs.Change.BranchRules = needs.Policy.Rules.RuleFor(r.branch())
	}
	// A tag's policy never judges another change, and neither does that of a branch
	// which the default branch leaves open for work in progress.
	rule, ruled := needs.Policy.RuleOf(needs.Change)
	isOpen := ruled && r.offDefault() && len(rule.Require) == 0
	if isOpen || strings.HasPrefix(r.Ref, git.TagPrefix) {
		needs.Change.IgnoreOwnPolicy = true
		return needs, nil
	}
	needs.Unfit = verify.CheckPolicy(repo, r.Tip)
	if needs.Unfit != nil {
		needs.Change.IgnoreOwnPolicy = true
		return needs, nil //nolint:nilerr // An unfit policy is part of the answer.
	}
	needs.Change.IgnoreOwnPolicy, err = r.inheritsPolicy(repo, needs)
	return needs, err
}

// Terms lists what a change needs, for a caller that would go on to run its checks.
// It refuses a change that no receipt could let pass.
func Terms(repo *git.Repo, r Request) (verify.Terms, error) {
	needs, err := Decide(repo, r)
	if err := cmp.Or(err, needs.Unfit); err != nil {
		return verify.Terms{}, err
	}
	return needs.Terms(repo)
}

// judgingPolicy returns the default branch's policy if one of its rules matches
// the branch, and otherwise that of the trusted commit.
func (r Request) judgingPolicy(repo *git.Repo) (judging *verify.Policy, ruled bool, err error) {
	if r.Default == "" || r.branch() == "" {
		if judging, err = trustedPolicy(repo, r.Trusted); err != nil {
			return nil, false, err
		}
		_, ruled = judging.Rules.RuleFor(r.branch())
		return judging, ruled, nil
	}
	main, err := trustedPolicy(repo, r.Default)
	if err != nil {
		return nil, false, err // A broken policy may hide a rule.
	}
	if _, ruled = main.Rules.RuleFor(r.branch()); ruled {
		return main, true, nil
	}
	judging, err = trustedPolicy(repo, r.Trusted)
	return judging, false, err
}

func trustedPolicy(repo *git.Repo, id objects.ID) (*verify.Policy, error) {
	if id == "" {
		return verify.NoPolicy(), nil
	}
	commit, err := repo.Resolve(string(id))
	if err != nil {
		return nil, err
	}
	trusted, err := verify.LoadPolicy(repo, commit)
	if err != nil {
		return nil, &TrustedPolicyError{err}
	}
	return trusted, nil
}

func (r Request) change(repo *git.Repo) verify.Change {
	change := verify.Change{
		Tip: r.Tip, Known: slices.Clone(r.Known), TipOnly: r.TipOnly, Require: r.Require, Branch: r.branch(),
	}
	if r.Default != "" {
		// A clone that lacks the default branch's tip cannot have merged it.
		if main, err := repo.Resolve(string(r.Default)); err == nil {
			change.Known = append(change.Known, main.ID)
		}
	}
	return change
}

// Terms lists each pass and approval that the change needs.
func (n Needs) Terms(repo *git.Repo) (verify.Terms, error) { return n.Policy.Terms(repo, n.Change) }

// Judge proves that the ledger holds what the change needs. The gate has passed if
// the report has no problem. The assessment says what met each demand.
func (n Needs) Judge(store *refs.Store, ledger refs.Shards) (verify.Report, verify.Assessment, error) {
	terms, err := n.Terms(store.Repo)
	if err != nil {
		return verify.Report{}, verify.Assessment{}, err
	}
	assessment, err := terms.Assess(store, ledger)
	assessment.OfferParents()
	report := assessment.Report()
	if err == nil && n.Unfit != nil {
		report.Problems = append(report.Problems, verify.Finding{Refusal: objects.AsRefusal(n.Unfit)})
	}
	return report, assessment, err
}
