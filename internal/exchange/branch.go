package exchange

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Branch is what a remote holds that a gate needs to know.
type Branch struct {
	// Tip is empty for a new branch.
	Tip objects.ID
	// Trusted is the commit whose policy judges a change to the branch: its tip,
	// or else the default branch's. It is empty for a remote with no branch.
	Trusted objects.ID
	// Default is the default branch's tip, if that is another commit than Trusted.
	Default objects.ID
}

// BranchAmong returns what a repository's refs say about a change to ref.
func BranchAmong(listed git.Refs, ref string) Branch {
	b := Branch{Tip: listed[ref], Trusted: listed[TrustedRef(listed, ref)]}
	if main := listed[TrustedRef(listed, "HEAD")]; main != b.Trusted {
		b.Default = main
	}
	return b
}

// Branch asks the remote about a ref, and fetches the commits that judge it if need be.
func (r *Remote) Branch(ctx context.Context, ref string) (Branch, error) {
	listed, err := r.List(ctx, "HEAD", "refs/heads/*", ref)
	if err != nil {
		return Branch{}, err
	}
	for _, name := range []string{TrustedRef(listed, ref), TrustedRef(listed, "HEAD")} {
		if _, present := r.store.Repo.Lookup(string(listed[name])); name != "" && !present {
			if err := r.FetchCommits(ctx, name); err != nil {
				return Branch{}, err
			}
		}
	}
	return BranchAmong(listed, ref), nil
}

// TrustedRef picks, among a repository's refs, the one whose policy judges a
// change to ref. A bare repository's HEAD often names a branch that nobody made.
func TrustedRef(listed git.Refs, ref string) string {
	branches := slices.DeleteFunc(slices.Sorted(maps.Keys(listed)), func(name string) bool { return !strings.HasPrefix(name, "refs/heads/") })
	for _, name := range append([]string{ref, "HEAD", "refs/heads/main", "refs/heads/master"}, branches...) {
		if listed[name] != "" {
			return name
		}
	}
	return ""
}

// Terms returns the policy that judges moving the branch to tip, and the change
// that it judges. The tip's own policy will judge the next change, so one that
// could not is refused: it would lock the branch.
func (b Branch) Terms(repo *git.Repo, tip git.Commit) (*verify.Policy, verify.Change, error) {
	policy, err := b.Policy(repo, tip)
	if err == nil {
		err = verify.CheckPolicy(repo, tip)
	}
	return policy, b.Change(repo, tip), err
}

// Policy returns the policy that judges moving the branch to tip. Where the
// remote has none yet, the change's own can only ask for more.
func (b Branch) Policy(repo *git.Repo, tip git.Commit) (*verify.Policy, error) {
	trusted, err := repo.Resolve(string(cmp.Or(b.Trusted, tip.ID)))
	if err != nil {
		return nil, err
	}
	policy, err := verify.LoadPolicy(repo, trusted)
	if err != nil || policy.Commit != "" {
		return policy, err
	}
	return verify.LoadPolicy(repo, tip)
}

// Change is what a gate judges when the branch moves to tip.
func (b Branch) Change(repo *git.Repo, tip git.Commit) verify.Change {
	change := verify.Change{Tip: tip}
	if b.Trusted != "" {
		change.Known = append(change.Known, b.Trusted)
	}
	// What a branch merges in from the default one has been judged there.
	if b.Default != "" {
		if main, err := repo.Resolve(string(b.Default)); err == nil {
			change.Known = append(change.Known, main.ID)
		}
	}
	return change
}
