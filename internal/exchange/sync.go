package exchange

import (
	"cmp"
	"context"
	"maps"
	"slices"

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
	// Shared lists the sessions whose side refs an earlier --share had left unsent.
	Shared []objects.SessionID

	refused error
}

// Sync exchanges the shards that differ, and proves what comes in. With nothing
// new on either side it costs one "git ls-remote".
func (r *Remote) Sync(ctx context.Context, plan Plan) (Summary, error) {
	m := merge{repair: plan.Repair, prove: true}
	var summary Summary
	var err error
	if plan.Repair {
		err = r.repair(ctx, &m)
	}
	if err == nil {
		err = r.exchange(ctx, plan, &m, &summary)
	}
	slices.Sort(m.updated)
	summary.Report, summary.Fetched, summary.refused = m.report, len(slices.Compact(m.updated)), m.err()
	for _, shard := range slices.Sorted(maps.Keys(m.refused)) {
		summary.Problems = append(summary.Problems, verify.Finding{Refusal: objects.AsRefusal(m.refused[shard])})
	}
	return summary, err
}

// FetchAll merges all of the remote's ledger into ours. It leaves the proofs to
// those who read it.
func (r *Remote) FetchAll(ctx context.Context) error {
	var m merge
	err := r.exchange(ctx, Plan{Fetch: true}, &m, new(Summary))
	return cmp.Or(err, m.err())
}

func (r *Remote) exchange(ctx context.Context, plan Plan, m *merge, summary *Summary) error {
	stale, differing, err := r.survey(ctx, plan)
	if err != nil {
		return err
	}
	if len(stale) > 0 {
		r.progress("fetching " + text.Count(len(stale), "shard") + " from " + r.Name)
		if err := r.fetch(ctx, stale, m); err != nil {
			return err
		}
	}
	if !plan.Push {
		// Our ledger may lack what we have seen before.
		if rest := slices.DeleteFunc(differing, func(s objects.Shard) bool { return slices.Contains(stale, s) }); len(rest) > 0 {
			_, _, err = r.unpushed(rest, m)
		}
		return err
	}
	var shareErr error
	summary.Shared, shareErr = r.shareAllPending(ctx) // first, so that whoever sees a receipt finds them
	if len(differing) > 0 {
		summary.Pushed, err = r.push(ctx, differing, m)
	}
	return cmp.Or(err, shareErr)
}

// survey lists the shards that have moved on the remote since we saw them, and
// those that differ from ours. A push alone minds only the shards that we have.
func (r *Remote) survey(ctx context.Context, plan Plan) (stale, differing []objects.Shard, err error) {
	r.progress("asking " + r.Name)
	var v view
	looked := make(chan error, 1)
	go func() {
		var err error
		v, err = r.look(nil)
		looked <- err
	}()
	listed, err := r.List(ctx, refs.LedgerPrefix+"*")
	if err := cmp.Or(err, <-looked); err != nil {
		return nil, nil, err
	}
	theirs := refs.ShardsOf(listed, refs.LedgerPrefix)
	for _, shard := range union(v.ours, v.seen, theirs) {
		ours, exists := v.ours[shard]
		if !exists && !plan.Fetch {
			continue
		}
		if theirs[shard] != v.seen[shard] {
			stale = append(stale, shard)
		}
		if ours != theirs[shard] || exists && ours == "" {
			differing = append(differing, shard)
		}
	}
	return stale, differing, nil
}

// Err returns the first cause for which a shard could not be exchanged. An
// invalid session is none: it blocks only its own key.
func (s Summary) Err() error { return s.refused }
