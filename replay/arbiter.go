package replay

import (
	"context"
	"slices"
	"time"

	"example.com/git-pncc/internal/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// An arbiter is the remote that decides which machine runs a request. Its
// methods do nothing on a nil arbiter, which is a request without one.
type arbiter struct {
	engine *Engine
	// owner names the caller in its claims, and share asks for side refs to go too.
	owner string
	share bool

	pass    *pass // the last to have fetched
	fetched []objects.Shard
	losses  int
}

// maxLosses bounds the claims that one invocation may lose to other requests
// in the same shard.
const maxLosses = 64

// fetch brings the shards up to date, once in each pass.
func (a *arbiter) fetch(ctx context.Context, p *pass, shards []objects.Shard) error {
	if a == nil {
		return nil
	}
	if a.pass != p {
		a.pass, a.fetched = p, nil
	}
	shards = slices.DeleteFunc(slices.Clone(shards), func(s objects.Shard) bool { return slices.Contains(a.fetched, s) })
	if len(shards) == 0 {
		return nil
	}
	a.fetched = append(a.fetched, shards...)
	return a.engine.Remote.FetchShards(ctx, shards...)
}

// owns reports whether the caller has vouched that a claim's holder is dead.
func (a *arbiter) owns(claim *objects.Mark) bool {
	return a != nil && a.owner != "" && a.owner == claim.Owner
}

// claim asks the remote for the right to run. The loser drops its session and
// looks again. A session whose claim is in doubt stays open: it never started,
// so the next attempt abandons it, and with it the claim.
func (a *arbiter) claim(ctx context.Context, p *pass, s *session) error {
	r := s.request
	mark, err := p.mark(objects.Mark{
		Type: objects.Claimed, Key: r.Key, Session: r.Session,
		Fingerprint: r.Fingerprint, Attempt: r.Attempt, Supersedes: r.Supersedes, Owner: a.owner,
	})
	if err != nil {
		return err
	}
	claim, err := p.Remote.Claim(ctx, p.evidence.Tip, s.id, refs.Addition{Key: r.Key, Marks: []*refs.Mark{mark}, Subject: subject("Claim", r)})
	if claim != exchange.Lost {
		return err
	}
	if s.finished = p.Store.Drop(s.saved.Stored) == nil; err != nil {
		return err
	}
	if a.losses++; a.losses == maxLosses {
		return objects.Refuse(objects.RemoteRefused, "%s is so busy that %d claims in a row came too late", p.Remote.Name, maxLosses).
			Then("try again")
	}
	if err := exchange.Pause(ctx, 10*time.Millisecond<<min(a.losses-1, 6)); err != nil {
		return err
	}
	return errAgain
}

// reportPatience bounds the push of a result after a signal.
const reportPatience = 20 * time.Second

// report pushes what the remote lacks of a session that has ended. The result
// stands whether or not that works.
func (a *arbiter) report(ctx context.Context, session objects.SessionID) {
	if a == nil {
		return
	}
	if ctx.Err() != nil { // others are waiting on the claim, so even a cancelled run tells them
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), reportPatience)
		defer cancel()
	}
	remote := a.engine.Remote
	// Side refs go first, so that whoever sees the receipt finds them.
	if a.share || remote.SharePending(session) {
		if err := remote.Share(ctx, session); err != nil {
			a.engine.warn("the checkpoint and output are not shared; the next replay or git pncc sync tries again", err)
		}
	}
	if err := remote.PushShards(ctx, session.Shard()); err != nil {
		a.engine.warn("the result is safe here but not pushed; the next replay or git pncc sync sends it", err)
	}
}
