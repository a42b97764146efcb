package ci

import (
	"context"
	"errors"
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// firstDepth is how many commits the first deepening adds. Each one after it
// asks for four times as many.
const firstDepth = 16

// terms returns what the gate asks of a change, and fetches the history that it takes to tell.
func (c *clone) terms(ctx context.Context, request gate.Request) (verify.Terms, error) {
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
	return terms, nil
}

func (c *clone) has(commit objects.ID) bool {
	_, present := c.repo.Lookup(string(commit))
	return present
}

// fetchCommits fetches those that the clone lacks, in a shallow one without their
// history. A commit that the remote lacks too stays absent.
func (c *clone) fetchCommits(ctx context.Context, ids ...objects.ID) error {
	absent := slices.DeleteFunc(ids, func(id objects.ID) bool { return id == "" || c.has(id) })
	if len(absent) == 0 {
		return nil
	}
	return c.fetchHistory(ctx, 1, absent)
}

// fetchParting fetches, with one connection, a base that the clone lacks and enough
// history to see that most changes are not behind it.
func (c *clone) fetchParting(ctx context.Context, tip, base objects.ID) error {
	commit, absent := c.repo.Resolve(string(tip))
	if c.has(base) || absent == nil && slices.Contains(commit.Parents, base) {
		return nil
	}
	return c.fetchHistory(ctx, firstDepth, []objects.ID{tip, base})
}

// unshallow fetches what a check with history = true sees of a commit.
func (c *clone) unshallow(ctx context.Context, commit git.Commit) error {
	cuts, err := c.cuts(verify.Change{Tip: commit})
	if err == nil && len(cuts) > 0 {
		err = c.fetchHistory(ctx, git.WholeHistory, cuts)
	}
	if err != nil {
		return err
	}
	return c.remote.FetchNewTags(ctx)
}

// fetchHistory falls back to all of the branches' history, since a server may
// refuse to send a commit by its id. One that is absent after that is on no branch.
func (c *clone) fetchHistory(ctx context.Context, depth git.Depth, ids []objects.ID) error {
	err := c.remote.FetchHistory(ctx, depth, ids)
	if err == nil || ctx.Err() != nil || len(c.branches) == 0 {
		return err
	}
	return c.remote.FetchHistory(ctx, git.WholeHistory, slices.Collect(maps.Values(c.branches)))
}

// deepen fetches history until the change's is whole. If the remote cannot give
// that, it leaves the gate to refuse.
func (c *clone) deepen(ctx context.Context, change verify.Change) error {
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
func (c *clone) cuts(change verify.Change) ([]objects.ID, error) {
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
	return lists.Set(cuts), nil
}

// fetchEvidence fetches, with one connection, the shards that the gate reads and
// those of the checks that the required ones need.
func (c *clone) fetchEvidence(ctx context.Context, all ...verify.Terms) error {
	var shards []objects.Shard
	var needs []*plan.Check
	for _, terms := range all {
		read, err := terms.Shards(c.repo)
		if err != nil {
			return err
		}
		shards = append(shards, read...)
		for _, demand := range terms.Demands {
			needs = append(needs, demand.Check.Needs...)
		}
	}
	for _, key := range plan.Keys(plan.WithNeeds(needs, nil)) {
		shards = append(shards, key.Shard())
	}
	if err := c.fetchShards(ctx, all[0].Trusted, shards); err != nil {
		return err
	}
	return c.fetchSinceApproval(ctx, all[0])
}

func (c *clone) fetchShards(ctx context.Context, trusted *verify.Policy, shards []objects.Shard) error {
	if len(shards) == 0 {
		return nil
	}
	c.remote.Policy = trusted
	return c.remote.FetchShards(ctx, lists.Set(shards)...)
}

// fetchSinceApproval fetches the trusted commit's history, if only that can tell
// whether an approval is spent.
func (c *clone) fetchSinceApproval(ctx context.Context, terms verify.Terms) error {
	if !c.repo.Shallow || !terms.PolicyChange {
		return nil
	}
	tips, err := c.store.Tips()
	if err != nil {
		return err
	}
	_, err = verify.Reader{Store: c.store, Policy: terms.Trusted}.UnspentApprovals(tips, terms.Own, true)
	if !errors.Is(err, objects.ShallowHistory) {
		return err
	}
	return c.fetchHistory(ctx, git.WholeHistory, []objects.ID{terms.Trusted.Commit})
}
