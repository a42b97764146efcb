package exchange

import (
	"cmp"
	"context"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A Survey is one listing of a remote's branches and shards. It tells which
// shards have moved, so that its methods connect again only if one of those matters.
type Survey struct {
	// Branches holds the remote's HEAD and branches.
	Branches git.Refs

	remote    *Remote
	hasLedger bool
	// moved lists the shards that differ from what we last saw, and are not fetched yet.
	moved []objects.Shard
	// unsettled lists our shards that differed from the remote's as we last saw them.
	unsettled []objects.Shard
	transfer  transfer
	// ours is our ledger as it was listed, until that may have changed.
	ours refs.Shards
}

// Survey lists the remote with one connection.
func (r *Remote) Survey(ctx context.Context) (*Survey, error) {
	listed, v, err := r.listAndLook(ctx, "HEAD", "refs/heads/*", refs.LedgerPrefix+"*")
	if err != nil {
		return nil, err
	}
	theirs := refs.ShardsOf(listed, refs.LedgerPrefix)
	s := &Survey{Branches: listed, remote: r, hasLedger: len(theirs) > 0, ours: v.ours}
	for _, shard := range shardsIn(theirs, v.seen) {
		delete(s.Branches, refs.Ledger(shard))
		if theirs[shard] != v.seen[shard] {
			s.moved = append(s.moved, shard)
		}
	}
	s.unsettled = slices.DeleteFunc(shardsIn(v.ours, v.seen), func(shard objects.Shard) bool {
		return v.ours[shard] == v.seen[shard]
	})
	return s, nil
}

// listAndLook lists the remote's refs and our own at the same time.
func (r *Remote) listAndLook(ctx context.Context, patterns ...string) (git.Refs, view, error) {
	var v view
	looked := make(chan error, 1)
	go func() {
		var err error
		v, err = r.look(nil)
		looked <- err
	}()
	listed, listErr := r.List(ctx, patterns...)
	if err := cmp.Or(listErr, <-looked); err != nil {
		return nil, v, err
	}
	r.expireHeld(v)
	return listed, v, nil
}

// HasLedger reports whether the remote holds any shard.
func (s *Survey) HasLedger() bool { return s.hasLedger }

// TakeLedger spares its first caller a listing of our own ledger. It
// returns nil to any other, and if the survey may have merged something.
func (s *Survey) TakeLedger() refs.Shards {
	ours := s.ours
	s.ours = nil
	return ours
}

// A Judge looks keys up in a ledger, as a gate does. It must change nothing.
type Judge func(store *refs.Store, ledger refs.Shards)

// ShardsFor returns the shards in which the judge looks keys up.
func (r *Remote) ShardsFor(judge Judge) ([]objects.Shard, error) {
	tips, err := r.store.Tips()
	if err != nil {
		return nil, err
	}
	return r.store.ShardsReadBy(func(store *refs.Store) { judge(store, tips.Ledger) }), nil
}

// FetchFor fetches the shards that the judge needs, if they have moved. It learns
// which those are by calling the judge. What it fetches can make the judge need
// more, so it repeats that until nothing is missing.
//
// The same connection fetches the moved shards that have something to push.
// A shard that is refused is an error only if the judge needs it.
func (s *Survey) FetchFor(ctx context.Context, judge Judge) error {
	var pending refs.Shards
	var err error
	if len(s.unsettled)+len(s.moved) > 0 {
		s.ours = nil
	}
	if len(s.unsettled) > 0 {
		// This also merges what an earlier fetch has seen and a crash left unmerged.
		if pending, _, err = s.remote.unpushed(&s.transfer, s.unsettled); err != nil {
			return err
		}
	}
	var needed []objects.Shard
	for len(s.moved) > 0 || len(s.transfer.refused) > 0 {
		if needed, err = s.remote.ShardsFor(judge); err != nil {
			return err
		}
		if !slices.ContainsFunc(needed, s.hasMoved) {
			break
		}
		if err := s.fetchMoved(ctx, slices.Concat(needed, shardsIn(pending))); err != nil {
			return err
		}
	}
	return s.transfer.errAmong(needed)
}

// Push pushes shards that Unpushed has just returned, with one connection for each
// 64 of them. It first fetches those that have moved, since their push would fail.
func (s *Survey) Push(ctx context.Context, pending refs.Shards) (err error) {
	shards := shardsIn(pending)
	if !slices.ContainsFunc(shards, s.hasMoved) && len(s.transfer.refused) == 0 {
		_, err = s.remote.deliver(ctx, &s.transfer, pending, s.remote.lastSeen(shards))
	} else if err = s.fetchMoved(ctx, shards); err == nil {
		_, err = s.remote.push(ctx, &s.transfer, shards)
	}
	return cmp.Or(err, s.transfer.errAmong(shards))
}

func (s *Survey) hasMoved(shard objects.Shard) bool { return slices.Contains(s.moved, shard) }

// fetchMoved fetches those of the shards that have moved. It tries each only once.
func (s *Survey) fetchMoved(ctx context.Context, shards []objects.Shard) error {
	wanted := slices.DeleteFunc(lists.Set(shards), func(shard objects.Shard) bool { return !s.hasMoved(shard) })
	if len(wanted) == 0 {
		return nil
	}
	s.moved = slices.DeleteFunc(s.moved, func(shard objects.Shard) bool { return slices.Contains(wanted, shard) })
	return s.remote.fetchEach(ctx, &s.transfer, wanted)
}
