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
}

// Branch asks the remote about a ref, and fetches the trusted commit if need be.
func (r *Remote) Branch(ctx context.Context, ref string) (Branch, error) {
	listed, err := r.List(ctx, "HEAD", "refs/heads/*", ref)
	if err != nil {
		return Branch{}, err
	}
	name := TrustedRef(listed, ref)
	b := Branch{Tip: listed[ref], Trusted: listed[name]}
	if _, present := r.store.Repo.Lookup(string(b.Trusted)); b.Trusted != "" && !present {
		err = r.FetchCommits(ctx, name)
	}
	return b, err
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
func (b Branch) Change(tip git.Commit) verify.Change {
	if b.Trusted == "" {
		return verify.Change{Tip: tip}
	}
	return verify.Change{Tip: tip, Known: []objects.ID{b.Trusted}}
}
