package exchange

import (
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A view is the same shards here, as last seen on the remote, and as fetched.
type view struct{ ours, seen, staged refs.Shards }

// look lists the given shards, or all if there are none.
func (r *Remote) look(shards []objects.Shard) (view, error) {
	var names []string
	for _, prefix := range []string{refs.LedgerPrefix, r.seenPrefix(), r.stagingPrefix()} {
		for _, shard := range orAll(shards) {
			names = append(names, prefix+string(shard))
		}
	}
	listed, err := r.store.Repo.Refs(names...)
	return view{
		refs.ShardsOf(listed, refs.LedgerPrefix), refs.ShardsOf(listed, r.seenPrefix()), refs.ShardsOf(listed, r.stagingPrefix()),
	}, err
}

// unstage gives the updates that delete the staging refs.
func (v view) unstage(r *Remote) []git.Update {
	var updates []git.Update
	for shard, id := range v.staged {
		updates = append(updates, git.Update{Name: r.stagingPrefix() + string(shard), Old: id})
	}
	return updates
}

// inStep reports, without starting a process, whether the remote surely had all
// of our shard when we last heard from it.
func (r *Remote) inStep(shard objects.Shard) bool {
	ours := r.store.Repo.Objects.Resolve(refs.Ledger(shard))
	return ours != "" && ours == r.store.Repo.Objects.Resolve(r.seenPrefix()+string(shard))
}

// brokenHere names a ref of ours that cannot be read. One is enough to make
// every "git fetch" fail, through no fault of the remote.
func (r *Remote) brokenHere() error {
	listed, _ := r.store.Repo.Refs(refs.LedgerPrefix, refs.RemotesPrefix, r.stagingPrefix())
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if r.store.Repo.Objects.Resolve(name) == "" {
			return brokenRef(name)
		}
	}
	return nil
}

func brokenRef(name string) *objects.Refusal {
	return objects.Refuse(objects.ObjectCorrupt, "the ref %s cannot be read", name).Then("git pncc sync --repair")
}

// orAll gives the empty shard, with which every shard's name starts, for none.
func orAll(shards []objects.Shard) []objects.Shard {
	if len(shards) == 0 {
		return []objects.Shard{""}
	}
	return shards
}

func union(sets ...refs.Shards) []objects.Shard {
	var shards []objects.Shard
	for _, set := range sets {
		shards = slices.AppendSeq(shards, maps.Keys(set))
	}
	slices.Sort(shards)
	return slices.Compact(shards)
}

// commits lists what the shards point at, broken refs aside.
func commits(shards refs.Shards) []objects.ID {
	return slices.DeleteFunc(slices.Collect(maps.Values(shards)), func(id objects.ID) bool { return id == "" })
}
