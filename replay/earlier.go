package replay

import (
	"fmt"
	"slices"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// An identity is a run's key, and the id or the head that it is derived from.
type identity struct {
	key  objects.Key
	id   string
	head objects.ID
}

// maxAncestors bounds the search for the head behind a damaged session's key.
const maxAncestors = 10_000

// earlierRequest finds the request that a run without an id repeats. Its key
// comes from HEAD, so it is another one once the command, or anyone, commits.
func (p *pass) earlierRequest(tips refs.Tips) (*identity, error) {
	if p.request.Kind != objects.Run || p.request.ID != "" {
		return nil, nil
	}
	// A duplicate that has waited keeps to the session that it waited for.
	if p.ended != nil && p.first.key != p.request.Key {
		evidence, err := p.evidenceOf(p.first.key)
		if err != nil || slices.ContainsFunc(evidence.Sessions, func(s *verify.Session) bool { return counts(s.Verdict()) && !p.ended[s.ID] }) {
			return &p.first, err
		}
	}
	if counts(p.Verdict) {
		return nil, nil
	}
	if earlier, err := p.requestOfCheckpoint(tips); earlier != nil || err != nil {
		return earlier, err
	}
	for _, stored := range p.Store.OpenSessions(tips, func(id objects.SessionID) bool { return !p.request.Key.Owns(id) }) {
		if earlier, err := p.requestOfOpen(verify.Prove(stored)); earlier != nil || err != nil {
			return earlier, err
		}
	}
	return nil, nil
}

// checkpointOf returns the session whose checkpoint HEAD says it is, or "".
func (p *pass) checkpointOf() objects.SessionID {
	if named := p.head.Message.Sessions(); len(named) > 0 && p.request.Kind == objects.Run && p.request.ID == "" {
		return named[len(named)-1]
	}
	return ""
}

// requestOfCheckpoint returns the same request if HEAD is its checkpoint.
func (p *pass) requestOfCheckpoint(tips refs.Tips) (*identity, error) {
	id := p.checkpointOf()
	if id == "" || p.request.Key.Owns(id) {
		return nil, nil
	}
	found, err := p.Reader(p.policy).Prefixes(tips, id.Prefix())
	if err != nil {
		return p.identityBehind(id) // damage blocks this request only if it may hide its key
	}
	for _, evidence := range found {
		s := evidence.Session(id)
		switch {
		case s == nil || !counts(verify.Judge(evidence).Verdict):
		case s.Err != nil || s.Request == nil:
			return p.identityBehind(id)
		case p.isCheckpointOf(s):
			return p.identityOf(s)
		}
	}
	return nil, nil
}

// isCheckpointOf leaves out a named request under --force: a new attempt at
// that is for a caller who names it.
func (p *pass) isCheckpointOf(s *verify.Session) bool {
	return s.Receipt != nil && s.Receipt.Repository.Head == p.head.ID && (s.Request.ID == "" || !p.attempts.Force)
}

// requestOfOpen returns the same request if an open session is at work on it
// here: it began at an ancestor of HEAD, or on this branch of this work tree,
// whose history its command may have rewritten.
func (p *pass) requestOfOpen(open *verify.Session) (*identity, error) {
	earlier, err := p.identityOf(open)
	if earlier == nil {
		return nil, err
	}
	// The session may have been revoked, or have closed since it was listed.
	evidence, err := p.evidenceOf(earlier.key)
	if err != nil {
		return nil, err
	}
	s, here := evidence.Session(open.ID), false
	switch {
	case s == nil || !counts(s.Verdict()) || verify.Judge(evidence).Superseded(s):
	case s.Err != nil || s.Request == nil || p.isCheckpointOf(s):
		here = true
	case !s.InLedger():
		here, err = p.repo().IsAncestor(s.Request.StartHead, p.head.ID)
		if at := p.readSite(s.ID); !here && err == nil && at.GitDir == p.repo().GitDir && at.Branch != "" {
			var branch string
			branch, err = p.repo().Branch()
			here = branch == at.Branch
		}
	}
	if !here {
		return nil, err
	}
	return earlier, nil
}

// identityOf returns the identity of a session that has this pass's fingerprint.
func (p *pass) identityOf(s *verify.Session) (*identity, error) {
	switch {
	case s.Err != nil:
		return p.identityBehind(s.ID)
	case s.Fingerprint() == p.request.Fingerprint:
		return &identity{s.Request.Key, s.Request.ID, s.KeyHead()}, nil
	}
	return nil, nil
}

// identityBehind does the same for a session of which nothing can be believed.
// Its id still gives its key away.
func (p *pass) identityBehind(id objects.SessionID) (*identity, error) {
	ancestors, err := p.repo().RevList([]string{string(p.head.ID)}, fmt.Sprint("--max-count=", maxAncestors))
	for _, head := range ancestors {
		if key := objects.DeriveKey(objects.Run, "", p.request.Fingerprint, head); key.Owns(id) {
			return &identity{key: key, head: head}, nil
		}
	}
	return nil, err
}

func (p *pass) evidenceOf(key objects.Key) (*verify.Evidence, error) {
	evidence, _, err := p.Reader(p.policy).KeyNow(key, key.Shard())
	return evidence, err
}
