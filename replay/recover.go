package replay

import (
	"context"
	"maps"
	"slices"

	"example.com/git-pncc/internal/exchange"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Recovery is what Recover did, and what it could not do.
type Recovery struct {
	Bound   []objects.SessionID
	Refused []verify.Finding
}

// Recover binds proven, unbound receipts, and nothing else: that of the session
// that ref names, or with an empty ref those of all open sessions.
func (e *Engine) Recover(ctx context.Context, ref string) (Recovery, error) {
	targets := []string{ref}
	if ref == "" {
		tips, err := e.Store.Tips()
		if err != nil {
			return Recovery{}, err
		}
		targets = nil
		for _, id := range slices.Sorted(maps.Keys(tips.Open)) {
			if !e.live(id) {
				targets = append(targets, string(id))
			}
		}
	}
	var recovery Recovery
	var bound []*verify.Session
	for _, target := range targets {
		var id objects.SessionID
		if ref == "" {
			id = objects.SessionID(target)
		}
		err := e.withSession(ctx, target, func(l *lease, t verify.Target, _ *verify.Policy) error {
			id = t.Named.ID
			if ref == "" && (t.Named.Verdict() == verify.Queued || t.Named.Kind() == objects.Check && t.Named.Err == nil && t.Named.Receipt == nil) {
				return nil // the next publish or check takes these up by itself
			}
			done, err := e.recoverOne(l, t)
			if done {
				recovery.Bound, bound = append(recovery.Bound, id), append(bound, t.Named)
			}
			return err
		})
		if err != nil {
			recovery.Refused = append(recovery.Refused, verify.Finding{Session: id, Refusal: objects.AsRefusal(err)})
		}
		if ctx.Err() != nil {
			break
		}
	}
	e.sweep()
	for _, s := range bound {
		e.tellRemote(ctx, s)
	}
	return recovery, nil
}

func (e *Engine) recoverOne(l *lease, t verify.Target) (bound bool, err error) {
	s := t.Named
	if refusal := explain(t, e.Remote); refusal != nil {
		return false, refusal
	}
	if s.Verdict() != verify.Unbound {
		return false, nil
	}
	err = e.bind(s, func() (git.Status, error) {
		if err := e.repo().NeedWorktree(); err != nil {
			return git.Status{}, err
		}
		if err := l.lockTree(e.repo(), lock.Shared); err != nil {
			return git.Status{}, err
		}
		return e.repo().Status()
	})
	return err == nil, err
}

// Explain returns the refusal that the verdict on a session stands for, or nil
// if it has a receipt to replay or stands in nobody's way.
func Explain(t verify.Target) *objects.Refusal { return explain(t, nil) }

func explain(t verify.Target, remote *exchange.Remote) *objects.Refusal {
	switch s := t.Named; t.VerdictOf(s) {
	case verify.Invalid:
		return s.Refusal()
	case verify.Conflict:
		return conflict(t.Current)
	case verify.Active:
		return objects.Refuse(objects.LeaseHeld, "session %s is running", s.ID).Then("repeat the request, which waits for its result")
	case verify.Claimed:
		return claimant(s, remote).refusal()
	case verify.Queued:
		return objects.Refuse(objects.SessionInterrupted, "the publication of session %s is queued", s.ID).Then("git pncc publish")
	case verify.Interrupted, verify.Unproven:
		return unfinished(s)
	}
	return nil
}
