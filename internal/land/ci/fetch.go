package ci

import (
	"context"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// firstDepth is how many commits the first deepening adds. Each one after it
// asks for four times as many.
const firstDepth = 16

// Terms returns what the gate asks of a change, and fetches the history and the
// part of the ledger that it takes to tell whether that is met.
func (c *Clone) Terms(ctx context.Context, request gate.Request) (verify.Terms, error) {
	terms, err := gate.Terms(c.repo, request)
	if err != nil {
		return terms, err
	}
	// Only the commit where they parted tells a changed policy from one that is behind.
	policiesDiffer := terms.Own.Digest() != terms.Trusted.Digest() && !request.Replaces
	readsCommits := !request.TipOnly && terms.WantsAttribution()
	if c.repo.Shallow && (policiesDiffer || readsCommits) {
		if err := c.deepen(ctx, terms.Change); err != nil {
			return terms, err
		}
		if terms, err = gate.Terms(c.repo, request); err != nil {
			return terms, err
		}
	}
	terms.Change.TipOnly = !policiesDiffer && !readsCommits
	return terms, c.fetchReceipts(ctx, terms)
}

func (c *Clone) has(commit objects.ID) bool {
	_, present := c.repo.Lookup(string(commit))
	return present
}

// fetchCommits fetches those that the clone lacks, in a shallow one without their
// history. A commit that the remote lacks too stays absent.
func (c *Clone) fetchCommits(ctx context.Context, ids ...objects.ID) error {
	absent := slices.DeleteFunc(ids, func(id objects.ID) bool { return id == "" || c.has(id) })
	if len(absent) == 0 {
		return nil
	}
	return c.fetchHistory(ctx, 1, absent)
}

// fetchHistory falls back to all of the branches' history, since a server may
// refuse to send a commit by its id. One that is absent after that is on no branch.
func (c *Clone) fetchHistory(ctx context.Context, depth git.Depth, ids []objects.ID) error {
	err := c.remote.FetchHistory(ctx, depth, ids)
	if err == nil || ctx.Err() != nil {
		return err
	}
	var tips []objects.ID
	for _, id := range c.branches {
		tips = append(tips, id)
	}
	if len(tips) == 0 {
		return err
	}
	return c.remote.FetchHistory(ctx, git.WholeHistory, tips)
}

// deepen fetches history until the change's is whole. If the remote cannot give
// that, it leaves the gate to refuse.
func (c *Clone) deepen(ctx context.Context, change verify.Change) error {
	var before []objects.ID
	for depth := git.Depth(firstDepth); ; depth *= 4 {
		cuts, err := c.cuts(change)
		if err != nil || len(cuts) == 0 || slices.Equal(cuts, before) {
			return err
		}
		if err := c.fetchHistory(ctx, depth, cuts); err != nil {
			return err
		}
		before = cuts
	}
}

// cuts lists the commits whose parents are missing, on either side, since the tip
// parted from the known commits. A cut on their side could hide the true parting.
func (c *Clone) cuts(change verify.Change) ([]objects.ID, error) {
	shallow, err := c.repo.ShallowCommits()
	if err != nil {
		return nil, err
	}
	spans := []string{string(change.Tip.ID)}
	if len(change.Known) > 0 {
		spans = nil
	}
	for _, known := range change.Known {
		spans = append(spans, string(known+"..."+change.Tip.ID))
	}
	var cuts []objects.ID
	for _, span := range spans {
		ids, err := c.repo.RevList([]string{span})
		if err != nil {
			return nil, err
		}
		cuts = append(cuts, slices.DeleteFunc(ids, func(id objects.ID) bool { return !shallow[id] })...)
	}
	slices.Sort(cuts)
	return slices.Compact(cuts), nil
}

// fetchReceipts fetches, with one connection, the shards that the gate reads and
// those of the checks that the required ones need.
func (c *Clone) fetchReceipts(ctx context.Context, terms verify.Terms) error {
	shards, err := terms.Shards(c.repo)
	if err != nil {
		return err
	}
	var needs []*plan.Check
	for _, demand := range terms.Demands {
		needs = append(needs, demand.Check.Needs...)
	}
	for _, key := range plan.Keys(plan.WithNeeds(needs, nil)) {
		shards = append(shards, key.Shard())
	}
	if len(shards) == 0 {
		return nil
	}
	slices.Sort(shards)
	c.remote.Policy = terms.Trusted
	return c.remote.FetchShards(ctx, slices.Compact(shards)...)
}
