package gate

import (
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Receiver is a repository that is pushed to, as a hook sees it.
type Receiver struct {
	// Refs holds its HEAD and its branches from before the push.
	Refs git.Refs
	// Head is the branch that its HEAD names, if the hook can know.
	Head string
	// Arriving holds the branches that the push brings. If one of them fails the
	// gate, the whole push is refused.
	Arriving git.Refs
}

// Push asks about moving one of the receiver's refs to tip.
func (r Receiver) Push(ref string, tip git.Commit) Request {
	return Push(r.destination(ref), tip)
}

func (r Receiver) destination(ref string) Destination {
	to := DestinationAmong(r.Refs, ref)
	if r.Head != "" && (r.Head == ref || r.Refs[r.Head] != "") {
		to.DefaultBranch = r.Head
	}
	return to
}

// PullRequest asks about merging tip into the default branch. It returns false if
// ref is that branch, or if there is none.
func (r Receiver) PullRequest(ref string, tip git.Commit) (Request, bool) {
	main := r.Refs[DefaultRef(r.Refs)]
	name := r.destination(ref).DefaultBranch
	request := Range(git.Commit{ID: main}, tip)
	request.Ref = name
	request.DefaultBranch = name
	return request, main != "" && name != ref
}

// DefaultPolicy reads the policy of the receiver's default branch.
func (r Receiver) DefaultPolicy(repo *git.Repo) (*verify.Policy, error) {
	return trustedPolicy(repo, r.Refs[DefaultRef(r.Refs)])
}

// Vouches reports whether a tag on the commit needs no judging, because a branch
// that requires as much as the [gate] of the default policy has the commit.
func (r Receiver) Vouches(repo *git.Repo, main *verify.Policy, commit objects.ID) (bool, error) {
	asked, _ := main.Rules.RuleFor("")
	revs := []string{string(commit)}
	for _, tips := range []git.Refs{r.Refs, r.Arriving} {
		for ref, id := range tips {
			name, isBranch := strings.CutPrefix(ref, git.BranchPrefix)
			if rule, _ := main.Rules.RuleFor(name); isBranch && id != "" && covers(rule, asked) {
				revs = append(revs, "^"+string(id))
			}
		}
	}
	unreached, err := repo.RevList(revs, "--ignore-missing", "--max-count=1")
	return err == nil && len(unreached) == 0, err
}

// covers reports whether rule asks for all that other does.
func covers(rule, other policy.Rule) bool {
	levels := []policy.Level{policy.Off, policy.Named, policy.Exact}
	isLeftOut := func(name string) bool { return !slices.Contains(rule.Require, name) }
	return !slices.ContainsFunc(other.Require, isLeftOut) &&
		slices.Index(levels, rule.Attribution) >= slices.Index(levels, other.Attribution)
}

// CheckDeletion refuses to delete a default branch whose policy has admins.
// Another branch would take its place, with a policy that nobody approved.
func (r Receiver) CheckDeletion(repo *git.Repo, ref string) error {
	if r.Refs[ref] == "" || r.destination(ref).DefaultBranch != ref {
		return nil
	}
	if main, err := r.DefaultPolicy(repo); err != nil || len(main.Rules.Admins) == 0 {
		return nil //nolint:nilerr // A broken policy names no admins.
	}
	return objects.Refuse(objects.BranchRefused, "the default branch has the policy that judges every push, and cannot be deleted").
		Then("first make another branch the default one on the server: git symbolic-ref HEAD refs/heads/NAME")
}
