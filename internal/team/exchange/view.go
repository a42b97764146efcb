package exchange

import (
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A view is three states of the same shards.
type view struct {
	// ours is this clone's ledger.
	ours refs.Shards
	// seen is the remote's ledger when we last fetched or pushed.
	seen refs.Shards
	// staged is what has been fetched and is not yet merged.
	staged refs.Shards
	// held has what this clone keeps of any shard from before a prune.
	held []refs.Held
}

// look lists the given shards, or all if there are none.
func (r *Remote) look(shards []objects.Shard) (view, error) {
	listed, err := r.store.Repo.Refs(append(r.localRefs(shards), refs.HeldPrefix)...)
	return view{
		held:   refs.HeldAmong(listed),
		ours:   refs.ShardsOf(listed, refs.LedgerPrefix),
		seen:   refs.ShardsOf(listed, r.seenPrefix()),
		staged: refs.ShardsOf(listed, r.stagingPrefix()),
	}, err
}

// localRefs names the refs that a view of the shards is read from.
func (r *Remote) localRefs(shards []objects.Shard) []string {
	var names []string
	for _, shard := range orAll(shards) {
		names = append(names, refs.Ledger(shard), r.seenRef(shard), r.stagingRef(shard))
	}
	return names
}

// unstage returns the updates that delete the staging refs.
func (r *Remote) unstage(staged refs.Shards) []git.Update {
	var updates []git.Update
	for shard, id := range staged {
		updates = append(updates, git.Update{Name: r.stagingRef(shard), Old: id})
	}
	return updates
}

// resolve returns the value of a local ref, or "" if it is absent or broken.
// It starts no process.
func (r *Remote) resolve(ref string) objects.ID { return r.store.Repo.Objects.Resolve(ref) }

// lastSeen returns where the remote had these shards when we last heard from it. It starts no process.
func (r *Remote) lastSeen(shards []objects.Shard) refs.Shards {
	seen := refs.Shards{}
	for _, shard := range shards {
		seen[shard] = r.resolve(r.seenRef(shard))
	}
	return seen
}

// inStep reports whether the remote surely had all of our shard when we last
// heard from it. It starts no process.
func (r *Remote) inStep(shard objects.Shard) bool {
	ours := r.resolve(refs.Ledger(shard))
	return ours != "" && ours == r.resolve(r.seenRef(shard))
}

// Holds reports whether the remote had all that our shard holds when we last
// heard from it. It starts no process.
func (r *Remote) Holds(shard objects.Shard) bool {
	return r.resolve(refs.Ledger(shard)) == "" || r.inStep(shard)
}

// brokenHere names a local ref of the shards that cannot be read. Such a ref
// can fail their fetch through no fault of the remote.
func (r *Remote) brokenHere(shards []objects.Shard) error {
	listed, _ := r.store.Repo.Refs(r.localRefs(shards)...)
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if r.resolve(name) == "" {
			return refs.BrokenRef(name)
		}
	}
	return nil
}

// isBroken reports whether the shard has a ref that cannot be read.
func isBroken(shards refs.Shards, shard objects.Shard) bool {
	id, exists := shards[shard]
	return exists && id == ""
}

// orAll turns no shards into the empty name, which is a prefix of every shard's name.
func orAll(shards []objects.Shard) []objects.Shard {
	if len(shards) == 0 {
		return []objects.Shard{""}
	}
	return shards
}

// shardsIn lists, in order, the shards that are in any of the sets.
func shardsIn(sets ...refs.Shards) []objects.Shard {
	var shards []objects.Shard
	for _, set := range sets {
		shards = slices.AppendSeq(shards, maps.Keys(set))
	}
	return lists.Set(shards)
}

func shardsOfKeys(keys []objects.Key) []objects.Shard {
	return lists.Set(lists.Map(keys, objects.Key.Shard))
}

// commits lists what the shards point at, and leaves out broken refs.
func commits(shards refs.Shards) []objects.ID {
	return slices.DeleteFunc(slices.Collect(maps.Values(shards)), func(id objects.ID) bool { return id == "" })
}
