package gate

import (
	"example.com/git-pncc/internal/git"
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

func (r Receiver) defaultBranch() string { return r.destination("").DefaultBranch }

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

// CheckDeletion refuses to delete a default branch whose policy has admins.
// Another branch would take its place, with a policy that nobody approved.
func (r Receiver) CheckDeletion(repo *git.Repo, ref string) error {
	if r.Refs[ref] == "" || r.destination(ref).DefaultBranch != ref {
		return nil
	}
	if main, err := r.DefaultPolicy(repo); err != nil || len(main.Rules.Admins) == 0 {
		return nil //nolint:nilerr // A broken policy names no admins.
	}
	return objects.Refuse(objects.BranchRefused,
		"the default branch has the policy that judges every push, and cannot be deleted").
		Then("first make another branch the default one on the server: git symbolic-ref HEAD refs/heads/NAME")
}
