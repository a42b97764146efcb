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
	"example.com/git-pncc/internal/sys/clock"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

const (
	// pushBatch is how many shards go in one push. A forge can take a tenth of
	// a second for each ref, and the user should see progress.
	pushBatch = 64
	// maxRaces is how many races one push may lose. Each loss is another's win.
	maxRaces = 64
	// maxStalls is how often in a row a push may fail although the remote has not
	// moved. A rival may hold the server's lock and not have finished.
	maxStalls = 3
)

// PushShards pushes what the remote lacks of these shards. Given no shard, it pushes all.
func (r *Remote) PushShards(ctx context.Context, shards ...objects.Shard) error {
	if len(shards) == 1 && r.inStep(shards[0]) {
		return nil // This is so on nearly every replay.
	}
	var t transfer
	_, err := r.push(ctx, &t, shards)
	return cmp.Or(err, t.err())
}

// PushKeys pushes what the remote lacks of the shards that hold these keys.
// That takes one connection, or none if it lacks nothing, unless another clone
// pushes in between. Given no key, it does nothing.
//
// It is for a push that the caller can do without. A remote that is away gives
// REMOTE_UNAVAILABLE, and one that is read-only gives REMOTE_REFUSED at the
// first try. The receipts then stay here, and a later push sends them.
func (r *Remote) PushKeys(ctx context.Context, keys ...objects.Key) error {
	shards := slices.DeleteFunc(shardsOfKeys(keys), r.inStep)
	if len(shards) == 0 {
		return nil
	}
	t := transfer{optional: true}
	_, err := r.push(ctx, &t, shards)
	return cmp.Or(err, t.err())
}

// Unpushed returns those of the shards that differ from the remote's as last
// seen. Given no shard, it looks at all. It first makes each a fast-forward of
// the remote's that drops nothing. With an error it still returns the others.
func (r *Remote) Unpushed(shards ...objects.Shard) (refs.Shards, error) {
	var t transfer
	pending, _, err := r.unpushed(&t, shards)
	return pending, errors.Join(err, t.err())
}

func (r *Remote) unpushed(t *transfer, shards []objects.Shard) (pending, seen refs.Shards, err error) {
	v, err := r.mergeSeen(t, shards)
	if err != nil {
		return nil, nil, err
	}
	maps.DeleteFunc(v.ours, func(shard objects.Shard, id objects.ID) bool {
		return id == v.seen[shard] || t.isRefused(shard)
	})
	return v.ours, v.seen, nil
}

// mergeSeen merges what we have seen of the remote, and returns the view after that.
func (r *Remote) mergeSeen(t *transfer, shards []objects.Shard) (view, error) {
	for {
		v, err := r.look(shards)
		if err == nil {
			err = r.merge(t, v, v.seen)
		}
		if !errors.Is(err, refs.ErrMoved) {
			return v, err
		}
	}
}

// push returns how many shards it pushed. After any failure it fetches, because
// only that tells a lost race or a lost answer from a refusal.
func (r *Remote) push(ctx context.Context, t *transfer, shards []objects.Shard) (pushed int, err error) {
	pending, seen, err := r.unpushed(t, shards)
	if err != nil {
		return 0, err
	}
	return r.deliver(ctx, t, pending, seen)
}

// deliver is push for what unpushed has returned. It removes from pending what arrives.
func (r *Remote) deliver(ctx context.Context, t *transfer, pending, seen refs.Shards) (pushed int, err error) {
	wanted := shardsIn(pending)
	arrived := func() int {
		isLeft := func(shard objects.Shard) bool { return pending[shard] != "" || t.isRefused(shard) }
		return len(slices.DeleteFunc(wanted, isLeft))
	}
	stalls := 0
	for races := 0; len(pending) > 0; races++ {
		failure, err := r.send(ctx, pending)
		if err != nil || len(pending) == 0 {
			return arrived(), err
		}
		failed := shardsIn(pending)
		if err := clock.Pause(ctx, 10*time.Millisecond<<min(races+2*stalls, 6)); err != nil {
			return arrived(), err
		}
		if err := r.fetch(ctx, t, failed); err != nil {
			return arrived(), err
		}
		stillPending, seenNow, err := r.unpushed(t, failed)
		if err != nil {
			return arrived(), err
		}
		stalls++
		hasMoved := func(shard objects.Shard) bool { return seenNow[shard] != seen[shard] || t.isRefused(shard) }
		if slices.ContainsFunc(failed, hasMoved) {
			stalls = 0
		}
		pending = stillPending
		seen = seenNow

		readOnly := t.optional && stalls > 0 && len(failure.Rejected) == 0
		if len(pending) > 0 && (races >= maxRaces || stalls == maxStalls || readOnly) {
			if err := r.refuseFaulty(t, failure, seen, pending); err != nil {
				return arrived(), err
			}
			stalls = 0
		}
	}
	return arrived(), nil
}

// send pushes each shard once, and removes from pending those that arrive.
// It returns the last push that failed.
func (r *Remote) send(ctx context.Context, pending refs.Shards) (failure git.Push, err error) {
	shards := shardsIn(pending)
	done := 0
	for batch := range slices.Chunk(shards, pushBatch) {
		if len(shards) > 1 {
			r.progress(fmt.Sprintf("pushing receipts to %s: %d/%d refs", r.Name, done, len(shards)))
		}
		done += len(batch)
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

// refuseFaulty handles a failed push that no race explains. One shard can fail
// all the others in its push, if Git cannot read it or the server's hook rejects
// it. So it takes each such shard out of pending, and the rest can be tried again.
// If no other shard would be left, it returns the cause instead.
func (r *Remote) refuseFaulty(t *transfer, failure git.Push, seen, pending refs.Shards) error {
	faults := map[objects.Shard]error{}
	for shard, tip := range pending {
		if err := r.fault(shard, seen[shard], tip, failure); err != nil {
			faults[shard] = err
		}
	}
	switch len(faults) {
	case 0:
		return r.Refusal(failure)
	case len(pending):
		return faults[shardsIn(pending)[0]]
	}
	for shard, err := range faults {
		t.refuse(shard, err)
		delete(pending, shard)
	}
	return nil
}

// fault returns what is wrong with a shard that failed to be pushed, or nil.
func (r *Remote) fault(shard objects.Shard, seen, tip objects.ID, failure git.Push) error {
	// The fetch after the failure has staged any refs that lie below the shard's name.
	if below, _ := r.store.Repo.Refs(r.stagingRef(shard) + "/"); len(below) > 0 {
		return r.onRemote(objects.Refuse(objects.RecordInvalid, "other refs are in the way of %s", refs.Ledger(shard)))
	}
	if err := cmp.Or(r.store.CheckShard(shard, seen, tip), r.missedPrune(shard, seen, tip)); err != nil {
		return err
	}
	report, err := r.prove(refs.Shards{shard: seen}, refs.Shards{shard: tip})
	if err != nil {
		return err
	}
	for _, finding := range slices.Concat(report.Problems, report.Warnings) {
		if finding.Code == objects.ObjectCorrupt {
			return finding.Then("%s", cmp.Or(finding.Next, "git pncc sync --repair"))
		}
	}
	rejection, rejected := failure.Rejected[refs.Ledger(shard)]
	if rejected && rejection.ByServer && len(report.Problems) > 0 {
		failure.Rejected = map[string]git.Rejection{refs.Ledger(shard): rejection}
		return r.Refusal(failure).Then("%s", report.Problems[0].Next)
	}
	return nil
}

// Pushed records that the remote has taken these shards.
func (r *Remote) Pushed(ctx context.Context, shards refs.Shards) error { return r.record(ctx, shards) }

// ReadBack fetches shards that a push has delivered, and requires them to be there.
func (r *Remote) ReadBack(ctx context.Context, shards refs.Shards) error {
	if len(shards) == 0 {
		return nil
	}
	if err := r.FetchShards(ctx, shardsIn(shards)...); err != nil {
		return err
	}
	for _, shard := range shardsIn(shards) {
		seen := r.resolve(r.seenRef(shard))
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
	return objects.Refuse(objects.RemoteRefused, "the push URL of %s took %s, but a fetch does not show it: "+
		"the two URLs lead to different repositories, or one lags", r.Name, ref).
		Then("name a remote that fetches from and pushes to one repository; git remote -v shows the URLs")
}

// record notes shards as seen. The further updates are made in the same transaction.
func (r *Remote) record(ctx context.Context, shards refs.Shards, updates ...git.Update) error {
	held, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	for shard, id := range shards {
		name := r.seenRef(shard)
		updates = append(updates, git.Update{Name: name, Old: r.resolve(name), New: id})
	}
	return r.store.Update(updates...)
}
