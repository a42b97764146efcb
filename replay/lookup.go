package replay

import (
	"context"
	"errors"

	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// look takes the work tree's lock, reads the Git state, takes the key's lock
// and judges the key. A duplicate that finds a lock held still notes what has
// ended so far, before it lets go and waits.
func (p *pass) look(ctx context.Context) error {
	blocked := p.lockTree(p.repo(), p.work.treeLock())
	if _, isHeld := errors.AsType[*held](blocked); blocked != nil && (!isHeld || p.ended != nil) {
		return blocked
	}
	if blocked == nil && p.work.treeLock() == lock.Exclusive {
		p.reading.Go(func() { _, _ = p.status() }) // needed on every path, so it runs beside the lookup
	}
	if err := p.work.identify(ctx, p); err != nil {
		return err
	}
	judge := func() (refs.Tips, error) {
		if blocked == nil {
			blocked = p.lockKey(p.request.Key.Prefix())
		}
		return p.judge(ctx)
	}
	tips, err := judge()
	if err != nil {
		return err
	}
	if earlier, err := p.earlierRequest(tips); err != nil {
		return err
	} else if earlier != nil {
		p.request.Key, p.request.ID, p.keyHead = earlier.key, earlier.id, earlier.head
		if _, err := judge(); err != nil {
			return err
		}
	}
	p.noteEnded()
	if h, ok := errors.AsType[*held](blocked); ok && p.Verdict == verify.Active {
		if h.session = p.Session; !p.attempts.Force && p.mismatch() != nil {
			return p.mismatch() // no need to wait for that answer
		}
	}
	return blocked
}

// readHead makes HEAD the pass's head, and its policy the pass's.
func (p *pass) readHead() (err error) {
	if p.head, err = p.repo().Head(); err == nil {
		p.policy, err = verify.LoadPolicy(p.repo(), p.head)
	}
	return err
}

// ask sets what the pass asks for.
func (p *pass) ask(request objects.Request) (err error) {
	request.Schema, request.StartHead = objects.RequestSchema, p.head.ID
	if request.Fingerprint, err = request.Semantics.Fingerprint(request.Kind); err != nil {
		return err
	}
	request.Key = objects.DeriveKey(request.Kind, request.ID, request.Fingerprint, p.head.ID)
	p.request, p.keyHead = request, p.head.ID
	return nil
}

func (p *pass) judge(ctx context.Context) (refs.Tips, error) {
	shards := []objects.Shard{p.request.Key.Shard()}
	if s := p.checkpointOf(); s != "" && s.Shard() != shards[0] {
		shards = append(shards, s.Shard())
	}
	if err := p.arbiter.fetch(ctx, p, shards); err != nil {
		return refs.Tips{}, err
	}
	evidence, tips, err := p.Reader(p.policy).KeyNow(p.request.Key, shards...)
	if err != nil {
		return tips, err
	}
	p.evidence, p.Judgement = evidence, verify.Judge(evidence)
	return tips, nil
}

// counts reports whether a verdict stands in the way of a plain new attempt.
func counts(verdict verify.Verdict) bool {
	return verdict != "" && verdict != verify.Abandoned && verdict != verify.Revoked
}

// noteEnded records, on the first look only, the request and those of its
// sessions that a new attempt may supersede.
func (p *pass) noteEnded() {
	if p.ended != nil {
		return
	}
	p.ended, p.first = map[objects.SessionID]bool{}, identity{p.request.Key, p.request.ID, p.keyHead}
	for _, s := range p.evidence.Sessions {
		switch s.Verdict() {
		case verify.Active:
		case verify.Claimed:
			p.ended[s.ID] = p.arbiter.owns(s.Claim)
		default:
			p.ended[s.ID] = true
		}
	}
}
