package exchange

import (
	"cmp"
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
	updated []objects.Shard
	// refused holds the shards that could not be merged, and why.
	refused map[objects.Shard]error
}

func (m *merge) refuse(shard objects.Shard, err error) {
	if m.refused == nil {
		m.refused = map[objects.Shard]error{}
	}
	m.refused[shard] = err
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
	first := r.firstExchange()
	held, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	v, err := r.stage(ctx, shards, first)
	for err == nil {
		if err = r.absorb(v, v.staged, m, v.unstage(r)...); !errors.Is(err, refs.ErrMoved) {
			break
		}
		v, err = r.look(shards) // a session of this clone has just ended
	}
	return err
}

// stage fetches shards to the staging refs, with every object that they reach.
// A clone's first fetch stays a pack, as the clone itself did.
func (r *Remote) stage(ctx context.Context, shards []objects.Shard, first bool) (view, error) {
	r.store.Repo.ClearStaleLocks(r.stagingPrefix() + "*")
	var copies []git.Copy
	for _, shard := range orAll(shards) {
		copies = append(copies, git.Copy{From: refs.Ledger(shard), To: r.stagingPrefix() + string(shard)})
	}
	prepared := make(chan error, 1)
	go func() { prepared <- r.store.Prepare() }()
	if err := errors.Join(r.Mirror(ctx, first, []string{refs.LedgerPrefix, r.seenPrefix()}, copies...), <-prepared); err != nil {
		return view{}, cmp.Or(r.brokenHere(), err)
	}
	v, err := r.look(shards)
	if err == nil && r.store.Repo.Partial() && !maps.Equal(v.staged, v.seen) {
		err = r.Complete(ctx, commits(v.staged), commits(v.seen), copies...)
	}
	return v, err
}

// absorb merges the remote's shards, as theirs has them, into the ledger, and
// records them as seen, in one transaction with the further updates. It leaves
// v.ours as it has made the ledger.
//
// A crash can leave a shard seen and not merged. That is safe: what we have seen
// is merged again before any push.
func (r *Remote) absorb(v view, theirs refs.Shards, m *merge, updates ...git.Update) error {
	var batch []objects.Object
	merged := refs.Shards{}
	for _, shard := range union(v.ours, v.seen, theirs) {
		if m.refused[shard] != nil {
			continue
		}
		tip, fresh, err := r.mergeShard(shard, v, theirs[shard], m.repair)
		if err != nil {
			m.refuse(shard, err)
			continue
		}
		if batch = append(batch, fresh...); tip != v.ours[shard] {
			merged[shard], updates = tip, append(updates, git.Update{Name: refs.Ledger(shard), Old: v.ours[shard], New: tip})
		}
		if theirs[shard] != v.seen[shard] {
			updates = append(updates, git.Update{Name: r.seenPrefix() + string(shard), Old: v.seen[shard], New: theirs[shard]})
		}
	}
	if len(batch) > 0 {
		if err := r.store.Write(batch); err != nil {
			return err
		}
	}
	var report verify.Report
	if m.prove {
		var err error
		if report, err = r.prove(v.ours, merged); err != nil {
			return err
		}
	}
	if err := r.store.Update(updates...); err != nil {
		return err
	}
	maps.Copy(v.ours, merged)
	report.Sessions += m.report.Sessions
	m.report.Add(report)
	m.updated = append(m.updated, union(merged)...)
	return nil
}

// prove proves what the shards after hold that those before do not.
func (r *Remote) prove(before, after refs.Shards) (_ verify.Report, err error) {
	changes := map[objects.Shard][]refs.Change{}
	for shard, tip := range after {
		if changes[shard], err = r.store.Diff(before[shard], tip); err != nil {
			return verify.Report{}, err
		}
	}
	return verify.Reader{Store: r.store, Policy: r.Policy}.Additions(after, changes), nil
}

// mergeShard returns the union of our shard and theirs.
func (r *Remote) mergeShard(shard objects.Shard, v view, theirs objects.ID, repair bool) (objects.ID, []objects.Object, error) {
	ours, exists := v.ours[shard]
	if exists && ours == "" {
		return "", nil, brokenRef(refs.Ledger(shard))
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
