package gate

import (
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Tag is what the commits say about whose [gate] judges a tagged commit. That is
// the default branch's, unless the team has itself worked by the commit's own.
type Tag struct {
	// Main is the default branch's policy.
	Main *verify.Policy

	request Request
	// approvals lists the changes of policy whose approval lets the own [gate] apply.
	approvals []objects.Approval
}

// Tag describes the tag ref of a commit. It reads history only if the commit's
// policy differs from the default branch's.
func (r Receiver) Tag(repo *git.Repo, ref string, commit git.Commit) (Tag, error) {
	main, err := r.DefaultPolicy(repo)
	if err != nil {
		return Tag{}, err
	}
	t := Tag{request: r.Push(ref, commit), Main: main}
	own, unreadable := verify.LoadPolicy(repo, commit)
	hasOtherPolicy := unreadable == nil && own.Digest() != main.Digest()
	if main.Commit != "" && !hasOtherPolicy {
		return t, nil
	}
	revs := git.Revisions([]objects.ID{commit.ID}, r.GuardedTips(main)...)
	unreached, err := repo.RevList(revs, "--ignore-missing", "--max-count=1")
	switch {
	case err != nil || len(unreached) > 0:
	case main.Commit == "":
		t.request.exempt = true
	case len(main.Rules.Admins) == 0:
		t.request.ownGate = true
	default:
		err = t.placeInHistory(repo, own)
	}
	return t, err
}

// GuardedTips lists the tips of the default branch, and of each branch whose rule
// requires a check. Without a policy, those are all branches.
func (r Receiver) GuardedTips(main *verify.Policy) (tips []objects.ID) {
	for _, branches := range []git.Refs{r.Refs, r.Arriving} {
		for ref, tip := range branches {
			name, isBranch := strings.CutPrefix(ref, git.BranchPrefix)
			rule, matched := main.Rules.RuleFor(name)
			isGuarded := main.Commit == "" || matched && len(rule.Require) > 0 || ref == r.defaultBranch()
			if isBranch && tip != "" && isGuarded {
				tips = append(tips, tip)
			}
		}
	}
	return tips
}

// placeInHistory decides for a team that has admins, where a signer must not be
// able to pick the policy that judges a tag.
func (t *Tag) placeInHistory(repo *git.Repo, own *verify.Policy) error {
	main, commit := string(t.Main.Commit), string(t.request.Tip.ID)
	edits, err := verify.PolicyEdits(repo, []string{main}, verify.PolicyFiles(t.Main, own))
	if err != nil {
		return err
	}
	newer, err := repo.RevList([]string{main, "^" + commit}, "--ancestry-path")
	if err != nil {
		return err
	}
	notOlder, err := repo.RevList([]string{main, "^" + commit})
	if err != nil {
		return err
	}
	var history policyHistory
	for _, edit := range edits {
		switch {
		case slices.Contains(newer, edit.Commit):
		case slices.Contains(notOlder, edit.Commit):
			history.beside = append(history.beside, edit)
		default:
			history.before = append(history.before, edit)
		}
	}
	t.request.ownGate = history.predatesAdmins()
	if t.request.ownGate || wantsCertainSigners(t.Main.Rules) && history.outlived(own.Digest()) {
		return nil
	}
	for _, edit := range edits {
		toOwn := objects.Approval{From: edit.Digest, To: own.Digest()}
		fromOwn := objects.Approval{From: own.Digest(), To: edit.Digest}
		t.approvals = append(t.approvals, toOwn, fromOwn)
	}
	return nil
}

// A policyHistory sorts the default branch's edits of its policy by where they stand
// to one commit. That goes by ancestry, since anyone can write a commit's date.
type policyHistory struct {
	// before has the commit's ancestors and itself. beside has those that are no descendants either.
	before, beside []verify.PolicyEdit
}

// predatesAdmins reports whether the commit is older than the first admins.
func (h policyHistory) predatesAdmins() bool {
	hasAdmins := func(e verify.PolicyEdit) bool { return e.HasAdmins }
	return !slices.ContainsFunc(slices.Concat(h.before, h.beside), hasAdmins)
}

// outlived reports whether the commit may have been made after its policy was
// replaced: on a branch from that time, or by bringing the policy back.
func (h policyHistory) outlived(own objects.Digest) bool {
	first := slices.IndexFunc(h.before, func(e verify.PolicyEdit) bool { return e.Digest == own })
	isOther := func(e verify.PolicyEdit) bool { return e.Digest != own }
	return len(h.beside) > 0 || first >= 0 && slices.ContainsFunc(h.before[first:], isOther)
}

// wantsCertainSigners reports whether [gate] has a check that not every signer may pass.
func wantsCertainSigners(rules policy.Policy) bool {
	return slices.ContainsFunc(rules.Checks, func(c policy.Check) bool {
		return len(c.Signers) > 0 && slices.Contains(rules.Require, c.Name)
	})
}

// Shards lists the shards of the ledger that [Tag.Request] may read.
func (t Tag) Shards() (shards []objects.Shard) {
	for _, approval := range t.approvals {
		shards = append(shards, approval.Key().Shard())
	}
	return shards
}

// Request asks about the tag. Only an approval by one of today's admins counts,
// because the commit's own policy could name anyone.
func (t Tag) Request(store *refs.Store, ledger refs.Shards) (Request, error) {
	reader := verify.Reader{Store: store, Policy: t.Main}
	for _, approval := range t.approvals {
		found, err := reader.ApprovalsBetween(refs.Tips{Ledger: ledger}, approval.From, approval.To)
		if err != nil || len(found) > 0 {
			t.request.ownGate = err == nil
			return t.request, err
		}
	}
	return t.request, nil
}
