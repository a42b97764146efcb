package replay

import (
	"context"
	"errors"
	"slices"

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
	for adopted := false; ; adopted = true {
		if blocked == nil {
			blocked = p.lockKey(p.request.Key.Prefix())
		}
		tips, err := p.judge(ctx)
		if err != nil {
			return err
		}
		if adopted || p.request.Kind != objects.Run || p.request.ID != "" || counts(p.Verdict) {
			break
		}
		if found, err := p.adoptEarlierKey(tips); err != nil {
			return err
		} else if !found {
			break
		}
	}
	p.noteEnded()
	if holder, ok := errors.AsType[*held](blocked); ok && p.Verdict == verify.Active {
		if holder.session = p.Session; !p.attempts.Force && p.mismatch() != nil {
			return p.mismatch() // no need to wait for that answer
		}
	}
	return blocked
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

// checkpointOf returns the session whose checkpoint HEAD says it is, or "".
func (p *pass) checkpointOf() objects.SessionID {
	if named := p.head.Message.Sessions(); len(named) > 0 && p.request.Kind == objects.Run && p.request.ID == "" {
		return named[len(named)-1]
	}
	return ""
}

func (p *pass) judge(ctx context.Context) (refs.Tips, error) {
	shards := []objects.Shard{p.request.Key.Shard()}
	if s := p.checkpointOf(); s != "" && s.Shard() != shards[0] {
		shards = append(shards, s.Shard())
	}
	if err := p.arbiter.fetch(ctx, p, shards); err != nil {
		return refs.Tips{}, err
	}
	tips, err := p.Store.Tips(shards...)
	if err != nil {
		return tips, err
	}
	if p.evidence, err = p.Reader(p.policy).Key(tips, p.request.Key); err != nil {
		return tips, err
	}
	p.Judgement = verify.Judge(p.evidence)
	return tips, nil
}

// counts reports whether a verdict stands in the way of a plain new attempt.
func counts(verdict verify.Verdict) bool {
	return verdict != "" && verdict != verify.Abandoned && verdict != verify.Revoked
}

// adoptEarlierKey finds the request that a run without an id repeats, now that
// HEAD has moved: one with the same fingerprint whose checkpoint is HEAD, or
// that is still open and began at an ancestor of HEAD.
func (p *pass) adoptEarlierKey(tips refs.Tips) (bool, error) {
	reader := p.Reader(p.policy)
	var candidates []*verify.Session
	if id := p.checkpointOf(); id != "" {
		found, err := reader.Prefixes(tips, id.Prefix())
		if err != nil {
			// Damage blocks this request only if its key could be behind it.
			candidates = append(candidates, &verify.Session{ID: id, Err: objects.AsRefusal(err)})
		}
		for _, e := range found {
			if s := e.Session(id); s != nil {
				candidates = append(candidates, s)
			}
		}
	}
	for _, stored := range p.Store.OpenSessions(tips, func(objects.SessionID) bool { return true }) {
		candidates = append(candidates, verify.Prove(stored))
	}
	var ancestors []objects.ID
	for _, s := range candidates {
		switch {
		case p.request.Key.Owns(s.ID) || s.Err == nil && s.Fingerprint() != p.request.Fingerprint:
		case s.Err != nil || s.Request == nil:
			// Nothing that it says can be believed, but its id gives its key away.
			if ancestors == nil {
				var err error
				if ancestors, err = p.repo().RevList([]string{string(p.head.ID)}, "--max-count=10000"); err != nil {
					return false, err
				}
			}
			keyAt := func(head objects.ID) objects.Key {
				return objects.DeriveKey(objects.Run, "", p.request.Fingerprint, head)
			}
			if i := slices.IndexFunc(ancestors, func(head objects.ID) bool { return keyAt(head).Owns(s.ID) }); i >= 0 {
				p.request.Key, p.keyHead = keyAt(ancestors[i]), ancestors[i]
				return true, nil
			}
		default:
			if repeats, err := p.repeats(s); repeats || err != nil {
				p.request.Key, p.request.ID, p.keyHead = s.Request.Key, s.Request.ID, s.KeyHead()
				return repeats, err
			}
		}
	}
	return false, nil
}

func (p *pass) repeats(s *verify.Session) (bool, error) {
	if s.Receipt != nil && s.Receipt.Repository.Head == p.head.ID {
		return true, nil
	}
	if s.InLedger() {
		return false, nil
	}
	// An open ref can outlive its session's entry in the ledger, and the session
	// may have closed since it was listed.
	if target, err := p.Reader(p.policy).Resolve(string(s.ID)); err != nil {
		return false, err
	} else if target.Named.InLedger() {
		return p.repeats(target.Named)
	}
	return p.repo().IsAncestor(s.Request.StartHead, p.head.ID)
}

// noteEnded records, on the first look only, the sessions that a new attempt
// may supersede.
func (p *pass) noteEnded() {
	if p.ended != nil {
		return
	}
	p.ended = map[objects.SessionID]bool{}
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
