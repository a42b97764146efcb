package exchange

import (
	"context"

	"example.com/git-pncc/internal/team/gate"
)

// Branch asks the remote about a ref. It fetches the commits whose policies
// matter, if this repository lacks them.
func (r *Remote) Branch(ctx context.Context, ref string) (gate.Destination, error) {
	listed, err := r.List(ctx, "HEAD", "refs/heads/*", ref)
	if err != nil {
		return gate.Destination{}, err
	}
	for _, name := range []string{gate.TrustedRef(listed, ref), gate.DefaultRef(listed)} {
		if _, present := r.store.Repo.Lookup(string(listed[name])); name != "" && !present {
			if err := r.FetchCommits(ctx, name); err != nil {
				return gate.Destination{}, err
			}
		}
	}
	return gate.DestinationAmong(listed, ref), nil
}
