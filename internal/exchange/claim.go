package exchange

import (
	"context"
	"errors"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Claim is how an attempt to claim a request came out.
type Claim int

// The outcomes of a claim.
const (
	// Unknown means that the remote may or may not hold the claim.
	Unknown Claim = iota
	Won
	// Lost means that the remote does not hold the claim.
	Lost
)

// Claim pushes a claim as a child of tip, the commit whose evidence allowed
// it. The server takes it only if nobody has added to the shard since, so of
// racing claims one wins. A claim enters our ledger only once it has won.
func (r *Remote) Claim(ctx context.Context, tip objects.ID, session objects.SessionID, claim refs.Addition) (Claim, error) {
	shard := claim.Key.Shard()
	commit, err := r.store.Propose(tip, claim)
	if err != nil {
		return Lost, err
	}
	for stalls := 1; ; stalls++ {
		result, err := r.Push(ctx, git.Refs{refs.Ledger(shard): commit})
		if err != nil {
			return Unknown, err
		} else if result.OK() && r.PushesApart() {
			// Winning counts only in the repository that the rivals read.
			if err := r.ReadBack(ctx, refs.Shards{shard: commit}); err != nil {
				return Unknown, err
			}
			return Won, nil
		} else if result.OK() {
			return Won, r.enter(ctx, shard, tip, commit)
		}
		// The push may have taken effect and only its answer been lost.
		if err := r.FetchShards(ctx, shard); err != nil {
			return Unknown, err
		}
		if now := r.store.Repo.Objects.Resolve(refs.Ledger(shard)); now != tip {
			return r.holds(now, claim.Key, session)
		}
		if stalls == maxStalls {
			seen := r.store.Repo.Objects.Resolve(r.seenPrefix() + string(shard))
			return Lost, r.refusal(result, refs.Shards{shard: seen}, refs.Shards{shard: commit})
		}
		if err := Pause(ctx, 25*time.Millisecond<<(2*stalls-2)); err != nil {
			return Unknown, err
		}
	}
}

// enter brings a claim that has won into our ledger.
func (r *Remote) enter(ctx context.Context, shard objects.Shard, tip, commit objects.ID) error {
	won := refs.Shards{shard: commit}
	err := r.record(ctx, won, git.Update{Name: refs.Ledger(shard), Old: tip, New: commit})
	if errors.Is(err, refs.ErrMoved) { // another session of this clone has ended meanwhile
		if err = r.record(ctx, won); err == nil {
			_, err = r.Unpushed(shard)
		}
	}
	return err
}

func (r *Remote) holds(tip objects.ID, key objects.Key, session objects.SessionID) (Claim, error) {
	evidence, err := verify.Reader{Store: r.store}.Key(refs.Tips{Ledger: refs.Shards{key.Shard(): tip}}, key)
	switch {
	case err != nil:
		return Unknown, err
	case evidence.Session(session) != nil:
		return Won, nil
	}
	return Lost, nil
}
