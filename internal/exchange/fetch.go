package exchange

import (
	"context"
	"errors"
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A merge is the taking in of a remote's shards.
type merge struct {
	// repair goes on where the remote has lost or changed something.
	repair bool
	// prove proves all that is new. Without it, each lookup proves its own key.
	prove bool

	report  verify.Report
	updated int
	// refused holds the shards that could not be merged, and why.
	refused map[objects.Shard]error
}

func (m *merge) err() error {
	if len(m.refused) == 0 {
		return nil
	}
	return m.refused[slices.Min(slices.Collect(maps.Keys(m.refused)))]
}

// FetchShards merges these shards of the remote into ours, with one fetch.
func (r *Remote) FetchShards(ctx context.Context, shards ...objects.Shard) error {
	var m merge
	if err := r.fetch(ctx, shards, &m); err != nil {
		return err
	}
	return m.err()
}

func (r *Remote) fetch(ctx context.Context, shards []objects.Shard, m *merge) error {
	held, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	r.store.Repo.ClearStaleLocks(r.stagingPrefix() + "*")
	var copies []git.Copy
	for _, shard := range orAll(shards) {
		copies = append(copies, git.Copy{From: refs.Ledger(shard), To: r.stagingPrefix() + string(shard)})
	}
	prepared := make(chan error, 1)
	go func() { prepared <- r.store.Prepare() }()
	if err := errors.Join(r.Mirror(ctx, "refs/pncc/", copies...), <-prepared); err != nil {
		return err
	}
	for {
		v, err := r.look(shards)
		if err != nil {
			return err
		}
		if err := r.absorb(v, v.staged, m); errors.Is(err, refs.ErrMoved) {
			continue // a session of this clone has just ended
		} else if err != nil {
			return err
		}
		var leftovers []git.Update
		for shard, id := range v.staged {
			leftovers = append(leftovers, git.Update{Name: r.stagingPrefix() + string(shard), Old: id})
		}
		_ = r.store.Update(leftovers...) // the next fetch replaces any that stay
		return nil
	}
}

// absorb merges the remote's shards, as theirs has them, into the ledger, and
// records them as seen. It leaves v as it has made the refs.
func (r *Remote) absorb(v view, theirs refs.Shards, m *merge) error {
	var ledger, seen []git.Update
	var batch []objects.Object
	merged := refs.Shards{}
	for _, shard := range union(v.ours, v.seen, theirs) {
		tip, fresh, err := r.mergeShard(shard, v, theirs[shard], m.repair)
		if err != nil {
			if m.refused == nil {
				m.refused = map[objects.Shard]error{}
			}
			m.refused[shard] = err
			continue
		}
		if batch = append(batch, fresh...); tip != v.ours[shard] {
			merged[shard], ledger = tip, append(ledger, git.Update{Name: refs.Ledger(shard), Old: v.ours[shard], New: tip})
		}
		if theirs[shard] != v.seen[shard] {
			seen = append(seen, git.Update{Name: r.seenPrefix() + string(shard), Old: v.seen[shard], New: theirs[shard]})
		}
	}
	if len(batch) > 0 {
		if err := r.store.Write(batch); err != nil {
			return err
		}
	}
	var report verify.Report
	if m.prove {
		changes := map[objects.Shard][]refs.Change{}
		for shard, tip := range merged {
			var err error
			if changes[shard], err = r.store.Diff(v.ours[shard], tip); err != nil {
				return err
			}
		}
		report = verify.Reader{Store: r.store, Policy: r.Policy}.Additions(merged, changes)
	}
	// The ledger comes first: what is recorded as seen must never be missing from it.
	if err := r.store.Update(ledger...); err != nil {
		return err
	}
	maps.Copy(v.ours, merged)
	report.Sessions += m.report.Sessions
	m.report.Add(report)
	m.updated += len(ledger)
	return r.store.Update(seen...)
}

// mergeShard returns the union of our shard and theirs.
func (r *Remote) mergeShard(shard objects.Shard, v view, theirs objects.ID, repair bool) (objects.ID, []objects.Object, error) {
	ours, exists := v.ours[shard]
	if exists && ours == "" {
		return "", nil, objects.Refuse(objects.ObjectCorrupt, "the ref %s cannot be read", refs.Ledger(shard)).Then("git pncc sync --repair")
	}
	if seen := v.seen[shard]; seen != "" && seen != theirs && !repair {
		changes, err := r.store.Diff(seen, theirs)
		if err != nil {
			return "", nil, err
		}
		if losses := (verify.Shard{Store: r.store, Name: shard, Tip: seen}).Losses(changes); len(losses) > 0 {
			return "", nil, losses[0].Refusal(r.Name)
		}
	}
	if ours == theirs {
		return ours, nil, nil
	}
	var rewritten error
	tip, fresh, err := r.store.Union(shard, ours, theirs, func(c refs.Change) objects.Entry {
		better, rivals := verify.Shard{Store: r.store, Name: shard, Tip: ours}.Better(c)
		if !rivals {
			return better
		}
		if !repair {
			rewritten = verify.Loss{Change: c, Session: c.Path.Session(c.Path.Key(shard))}.Refusal(r.Name)
		}
		return c.Old
	})
	return tip, fresh, errors.Join(err, rewritten)
}

func union(sets ...refs.Shards) []objects.Shard {
	var shards []objects.Shard
	for _, set := range sets {
		shards = slices.AppendSeq(shards, maps.Keys(set))
	}
	slices.Sort(shards)
	return slices.Compact(shards)
}
