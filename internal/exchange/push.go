package exchange

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

const (
	// pushBatch is how many shards go in one push. A forge can take a tenth of
	// a second for each ref, and the user should see it move.
	pushBatch = 64
	// maxRaces bounds the races that one push may lose. Each loss is another's win.
	maxRaces = 64
	// maxStalls bounds failures that no rival's push explains. One may be a
	// rival that holds the server's lock and has not finished.
	maxStalls = 3
)

// PushShards pushes what the remote lacks of these shards, or of all.
func (r *Remote) PushShards(ctx context.Context, shards ...objects.Shard) error {
	var m merge
	if _, err := r.push(ctx, shards, &m); err != nil {
		return err
	}
	return m.err()
}

// Unpushed returns those of the shards, or of all, that differ from the
// remote's as last seen, each made a fast-forward of it that drops nothing.
func (r *Remote) Unpushed(shards ...objects.Shard) (refs.Shards, error) {
	var m merge
	pending, _, err := r.unpushed(shards, &m)
	return pending, errors.Join(err, m.err())
}

func (r *Remote) unpushed(shards []objects.Shard, m *merge) (pending, seen refs.Shards, err error) {
	for {
		v, err := r.look(shards)
		if err != nil {
			return nil, nil, err
		}
		if err := r.absorb(v, v.seen, m); errors.Is(err, refs.ErrMoved) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		maps.DeleteFunc(v.ours, func(shard objects.Shard, id objects.ID) bool { return id == v.seen[shard] || m.refused[shard] != nil })
		return v.ours, v.seen, nil
	}
}

// push returns how many shards it pushed. After any failure it fetches, which
// tells a lost race and a lost answer from a refusal.
func (r *Remote) push(ctx context.Context, shards []objects.Shard, m *merge) (pushed int, err error) {
	var failure git.Push
	var before refs.Shards
	for races, stalls := 0, 0; ; races++ {
		pending, seen, err := r.unpushed(shards, m)
		if err != nil || len(pending) == 0 {
			return pushed, err
		}
		shards = union(pending)
		if races > 0 && !slices.ContainsFunc(shards, func(s objects.Shard) bool { return seen[s] != before[s] }) {
			stalls++
		}
		if races == maxRaces || stalls == maxStalls {
			return pushed, r.Refusal(failure)
		}
		var failed []objects.Shard
		for i, batch := range slices.Collect(slices.Chunk(shards, pushBatch)) {
			r.progress(fmt.Sprintf("pushing shards to %s: %d/%d", r.Name, i*pushBatch, len(shards)))
			sent := refs.Shards{}
			for _, shard := range batch {
				sent[shard] = pending[shard]
			}
			result, err := r.Push(ctx, sent.Refs())
			if err != nil {
				return pushed, err
			}
			for _, shard := range batch {
				if !result.Took(refs.Ledger(shard)) {
					failure, failed = result, append(failed, shard)
					delete(sent, shard)
				}
			}
			if err := r.Pushed(ctx, sent); err != nil {
				return pushed, err
			}
			pushed += len(sent)
		}
		if len(failed) == 0 {
			return pushed, nil
		}
		if err := Pause(ctx, 10*time.Millisecond<<min(races, 6)); err != nil {
			return pushed, err
		}
		shards, before = failed, seen
		if err := r.fetch(ctx, failed, m); err != nil {
			return pushed, err
		}
	}
}

// Pushed records that the remote has taken these shards, which the ledger holds.
func (r *Remote) Pushed(ctx context.Context, shards refs.Shards) error {
	held, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	var updates []git.Update
	for shard, id := range shards {
		name := r.seenPrefix() + string(shard)
		updates = append(updates, git.Update{Name: name, Old: r.store.Repo.Objects.Resolve(name), New: id})
	}
	return r.store.Update(updates...)
}
