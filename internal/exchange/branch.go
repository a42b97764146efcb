package exchange

import (
	"cmp"
	"context"

	"example.com/git-pncc/internal/gate"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/verify"
)

// A Branch is a remote's branch as the destination of a push.
type Branch gate.Destination

// Branch asks the remote about a ref. It fetches the commits whose policies
// matter, if this repository lacks them.
func (r *Remote) Branch(ctx context.Context, ref string) (Branch, error) {
	listed, err := r.List(ctx, "HEAD", "refs/heads/*", ref)
	if err != nil {
		return Branch{}, err
	}
	for _, name := range []string{gate.TrustedRef(listed, ref), gate.DefaultRef(listed)} {
		if _, present := r.store.Repo.Lookup(string(listed[name])); name != "" && !present {
			if err := r.FetchCommits(ctx, name); err != nil {
				return Branch{}, err
			}
		}
	}
	return Branch(gate.DestinationAmong(listed, ref)), nil
}

// Terms returns the policy that judges moving the branch to tip, and the change
// that it judges. It refuses a tip that no receipt could let pass.
func (b Branch) Terms(repo *git.Repo, tip git.Commit) (*verify.Policy, verify.Change, error) {
	needs, err := gate.Decide(repo, gate.Push(gate.Destination(b), tip))
	return needs.Policy, needs.Change, cmp.Or(err, needs.Unfit)
}
