package exchange

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// Merged returns the given shards, or all, as they are here and as the remote had
// them when we last heard from it. Ours hold all that the remote's did.
func (r *Remote) Merged(shards ...objects.Shard) (ours, seen refs.Shards, err error) {
	var t transfer
	v, err := r.mergeSeen(&t, shards)
	return v.ours, v.seen, cmp.Or(err, t.err())
}

// Restart forces shards of the remote to commits that a prune has made, each only
// if it still has the value in seen. It then fetches them, and so this clone follows
// as any other does. Only that fetch tells which restarts took effect. It returns
// the last push that failed.
func (r *Remote) Restart(ctx context.Context, seen, restarts refs.Shards) (failure git.Push, err error) {
	shards := shardsIn(restarts)
	done := 0
	for batch := range slices.Chunk(shards, pushBatch) {
		r.progress(fmt.Sprintf("pruning %s: %d/%d refs", r.Name, done, len(shards)))
		done += len(batch)
		var updates []git.Update
		for _, shard := range batch {
			updates = append(updates, git.Update{Name: refs.Ledger(shard), Old: seen[shard], New: restarts[shard]})
		}
		result, err := r.Replace(ctx, updates...)
		if err != nil {
			return failure, err
		}
		if !result.OK() {
			failure = result
		}
	}
	t := transfer{pruning: true}
	err = r.fetch(ctx, &t, shards)
	return failure, cmp.Or(err, t.err())
}

// SeenElsewhere returns the shards that any remote other than this one is known
// to have had. The remote may be nil.
func SeenElsewhere(store *refs.Store, remote *Remote) (map[objects.Shard]bool, error) {
	listed, err := store.Repo.Refs(refs.RemotesPrefix)
	shards := map[objects.Shard]bool{}
	for name := range listed {
		if remote == nil || !strings.HasPrefix(name, remote.seenPrefix()) {
			shards[objects.Shard(path.Base(name))] = true
		}
	}
	return shards, err
}
