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
	// Lost means that the remote does not hold the claim, and never will.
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
	before := r.store.Repo.Objects.Resolve(r.seenPrefix() + string(shard))
	for stalls := 1; ; stalls++ {
		result, err := r.Push(ctx, git.Refs{refs.Ledger(shard): commit})
		if err != nil {
			return Unknown, err
		}
		if result.OK() {
			err := r.store.Update(git.Update{Name: refs.Ledger(shard), Old: tip, New: commit})
			if errors.Is(err, refs.ErrMoved) {
				return Won, r.FetchShards(ctx, shard)
			} else if err != nil {
				return Won, err
			}
			return Won, r.Pushed(ctx, refs.Shards{shard: commit})
		}
		// The push may have taken effect and only its answer been lost.
		if err := r.FetchShards(ctx, shard); err != nil {
			return Unknown, err
		}
		now := r.store.Repo.Objects.Resolve(r.seenPrefix() + string(shard))
		if now != before {
			return r.holds(now, claim.Key, session)
		}
		// Git's own rejection means that the remote was ahead of tip all along.
		if rejection, rejected := result.Rejected[refs.Ledger(shard)]; rejected && !rejection.ByServer {
			return Lost, nil
		}
		if stalls == maxStalls {
			return Lost, r.Refusal(result)
		}
		if err := Pause(ctx, 50*time.Millisecond); err != nil {
			return Lost, err
		}
	}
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
