package exchange

import (
	"cmp"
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
	if len(shards) == 1 && r.inStep(shards[0]) {
		return nil // as on nearly every replay
	}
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
	pending, seen, err := r.unpushed(shards, m)
	for races, stalls := 0, 0; err == nil && len(pending) > 0; races++ {
		var failure git.Push
		sent, before := len(pending), seen
		if failure, err = r.send(ctx, pending); err != nil || len(pending) == 0 {
			return pushed + sent - len(pending), err
		}
		failed, refused := union(pending), len(m.refused)
		if err = Pause(ctx, 10*time.Millisecond<<min(races+2*stalls, 6)); err == nil {
			err = r.fetch(ctx, failed, m)
		}
		if err == nil {
			pending, seen, err = r.unpushed(failed, m)
		}
		pushed += sent - len(pending) - (len(m.refused) - refused)
		if stalls++; slices.ContainsFunc(failed, func(s objects.Shard) bool { return seen[s] != before[s] }) {
			stalls = 0
		}
		if err == nil && len(pending) > 0 && (races == maxRaces || stalls == maxStalls) {
			err = r.refusal(failure, seen, pending)
		}
	}
	return pushed, err
}

// send pushes each shard once, and removes those that arrive from pending. It
// returns the last push that failed.
func (r *Remote) send(ctx context.Context, pending refs.Shards) (failure git.Push, err error) {
	shards := union(pending)
	for i, batch := range slices.Collect(slices.Chunk(shards, pushBatch)) {
		if len(shards) > 1 {
			r.progress(fmt.Sprintf("pushing shards to %s: %d/%d", r.Name, i*pushBatch, len(shards)))
		}
		sent := refs.Shards{}
		for _, shard := range batch {
			sent[shard] = pending[shard]
		}
		result, err := r.Push(ctx, sent.Refs())
		if err != nil {
			return failure, err
		}
		for _, shard := range batch {
			if result.Took(refs.Ledger(shard)) {
				delete(pending, shard)
			} else {
				failure = result
				delete(sent, shard)
			}
		}
		if err := r.Pushed(ctx, sent); err != nil {
			return failure, err
		}
	}
	return failure, nil
}

// refusal names the cause of a push that no race explains. It may lie here, in
// an object that Git cannot read and so cannot send.
func (r *Remote) refusal(failure git.Push, seen, sent refs.Shards) error {
	report, err := r.prove(seen, sent)
	if err != nil {
		return err
	}
	for _, finding := range slices.Concat(report.Problems, report.Warnings) {
		if finding.Code == objects.ObjectCorrupt {
			return finding.Then("%s", cmp.Or(finding.Next, "git pncc sync --repair"))
		}
	}
	return r.Refusal(failure)
}

// Pushed records that the remote has taken these shards.
func (r *Remote) Pushed(ctx context.Context, shards refs.Shards) error { return r.record(ctx, shards) }

// ReadBack fetches shards that a push has delivered, and requires them to be there.
func (r *Remote) ReadBack(ctx context.Context, shards refs.Shards) error {
	if len(shards) == 0 {
		return nil
	}
	if err := r.FetchShards(ctx, union(shards)...); err != nil {
		return err
	}
	for _, shard := range union(shards) {
		seen := r.store.Repo.Objects.Resolve(r.seenPrefix() + string(shard))
		if seen == "" {
			return r.NotShown(refs.Ledger(shard))
		}
		if there, err := r.store.Repo.IsAncestor(shards[shard], seen); !there {
			return cmp.Or(err, r.NotShown(refs.Ledger(shard)))
		}
	}
	return nil
}

// NotShown refuses a remote that took a push to ref, and does not show it to a fetch.
func (r *Remote) NotShown(ref string) error {
	return objects.Refuse(objects.RemoteRefused, "the push URL of %s took %s, but a fetch does not show it: the two URLs lead to different repositories, or one lags",
		r.Name, ref).Then("name a remote that fetches from and pushes to one repository; git remote -v shows the URLs")
}

// record notes shards as seen, in one transaction with the further updates.
func (r *Remote) record(ctx context.Context, shards refs.Shards, updates ...git.Update) error {
	held, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	for shard, id := range shards {
		name := r.seenPrefix() + string(shard)
		updates = append(updates, git.Update{Name: name, Old: r.store.Repo.Objects.Resolve(name), New: id})
	}
	return r.store.Update(updates...)
}
