package exchange

import (
	"context"
	"errors"
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Plan says what Sync does.
type Plan struct {
	Fetch, Push bool
	// Repair fetches again what is damaged here, and puts back what the remote
	// or our own ledger has lost.
	Repair bool
}

// A Summary is what Sync did. The report counts the sessions that came in, and
// lists the invalid ones and the shards that could not be merged.
type Summary struct {
	verify.Report
	Fetched, Pushed int
}

// Sync exchanges the shards that differ. With nothing new on either side it
// costs one "git ls-remote".
func (r *Remote) Sync(ctx context.Context, plan Plan) (Summary, error) {
	if plan.Repair {
		if err := r.repair(ctx); err != nil {
			return Summary{}, err
		}
	}
	r.progress("asking " + r.Name)
	var v view
	looked := make(chan error, 1)
	go func() {
		var err error
		v, err = r.look(nil)
		looked <- err
	}()
	listed, err := r.List(ctx, refs.LedgerPrefix+"*")
	if err := errors.Join(err, <-looked); err != nil {
		return Summary{}, err
	}
	theirs := refs.ShardsOf(listed, refs.LedgerPrefix)
	var stale, differing []objects.Shard
	for _, shard := range union(v.ours, v.seen, theirs) {
		ours, exists := v.ours[shard]
		if theirs[shard] != v.seen[shard] && (plan.Fetch || ours != v.seen[shard]) {
			stale = append(stale, shard)
		}
		if ours != theirs[shard] && (plan.Fetch || ours != v.seen[shard]) || exists && ours == "" {
			differing = append(differing, shard)
		}
	}

	m := merge{repair: plan.Repair, prove: true}
	var summary Summary
	if len(stale) > 0 {
		r.progress("fetching " + text.Count(len(stale), "shard") + " from " + r.Name)
		err = r.fetch(ctx, stale, &m)
	}
	switch {
	case err != nil:
	case plan.Push:
		shareErr := r.sharePending(ctx)
		if len(differing) > 0 {
			summary.Pushed, err = r.push(ctx, differing, &m)
		}
		err = errors.Join(err, shareErr)
	case len(differing) > len(stale):
		_, _, err = r.unpushed(differing, &m) // our ledger may lack what we have seen before
	}
	summary.Report, summary.Fetched = m.report, m.updated
	for _, shard := range slices.Sorted(maps.Keys(m.refused)) {
		summary.Problems = append(summary.Problems, verify.Finding{Refusal: objects.AsRefusal(m.refused[shard])})
	}
	return summary, err
}

// Err returns the first cause for which a shard could not be exchanged. An
// invalid session is none: it blocks only its own key.
func (s Summary) Err() error {
	for _, problem := range s.Problems {
		if problem.Session == "" {
			return problem.Refusal
		}
	}
	return nil
}

// repair mends this clone, so that the merge that follows can mend the remote.
func (r *Remote) repair(ctx context.Context) error {
	repo := r.store.Repo
	r.progress("fetching the whole ledger again from " + r.Name)
	if err := r.Refetch(ctx, refs.LedgerPrefix); err != nil {
		return err
	}
	listed, err := repo.Refs(refs.LedgerPrefix, refs.RemotesPrefix, r.stagingPrefix())
	if err != nil {
		return err
	}
	for name, id := range listed {
		if id == "" {
			if err := repo.RemoveBrokenRef(name); err != nil {
				return err
			}
		}
	}
	for shard, tip := range refs.ShardsOf(listed, refs.LedgerPrefix) {
		if tip == "" {
			continue
		}
		losses, err := verify.Shard{Store: r.store, Name: shard, Tip: tip}.EverLost(tip)
		if err != nil {
			return err
		} else if len(losses) == 0 {
			continue
		}
		var lost []refs.Change
		for _, loss := range losses {
			lost = append(lost, loss.Change)
		}
		restored, err := r.store.Restore(tip, lost)
		if err != nil {
			return err
		}
		if err := r.store.Update(git.Update{Name: refs.Ledger(shard), Old: tip, New: restored}); err != nil {
			return err
		}
	}
	return nil
}

// FetchAll merges all of the remote's ledger into ours.
func (r *Remote) FetchAll(ctx context.Context) error {
	summary, err := r.Sync(ctx, Plan{Fetch: true})
	return errors.Join(err, summary.Err())
}
