package attempt

import (
	"context"
	"errors"
	"slices"

	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/compare"
	"example.com/git-pncc/internal/session/explain"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A lookup is what the store says about one Ask.
type lookup struct {
	reader verify.Reader
	ask    Ask
	// keyHead is the commit that the key is derived from. It is an earlier one
	// than the ask's head if the request turns out to repeat an earlier request.
	keyHead objects.ID
	fetched []objects.Shard

	tips      refs.Tips
	evidence  *verify.Evidence
	judgement verify.Judgement
}

// A firstLook is what a call saw before it waited for anything.
type firstLook struct {
	identity identity
	// ended holds the sessions that had ended by then. The call supersedes no
	// others, so that racing retries make one attempt between them.
	ended map[objects.SessionID]bool
}

// lookUp locks the work tree, reads the Git state, locks the key and judges it.
// A duplicate that finds a lock held still notes what has ended so far, before
// it lets go and waits.
func (c *lifecycle) lookUp(ctx context.Context, l *lease.Lease, tree *workspace.UserTree) (*lookup, error) {
	mode := c.work.TreeLock()
	blocked := tree.Lock(mode)
	if blocked != nil && !c.looksWithoutLock(blocked) {
		return nil, blocked
	}
	if blocked == nil && mode == lock.Exclusive {
		tree.ReadAhead() // Every path needs the status, so it runs beside the lookup.
	}
	ask, err := c.work.Identify(ctx)
	if err != nil {
		return nil, err
	}
	found := &lookup{reader: session.Reader(c.host.Store, ask.Policy), ask: ask, keyHead: ask.Head.ID}
	lockAndJudge := func() error {
		if blocked == nil {
			blocked = l.LockKey(found.ask.Request.Key.Prefix())
		}
		return found.judge(ctx, c.arbiter)
	}
	if err := lockAndJudge(); err != nil {
		return nil, err
	}
	earlier, err := found.earlierRequest(c.first, c.attempts.Force)
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		found.adopt(*earlier)
		if err := lockAndJudge(); err != nil {
			return nil, err
		}
	}
	if c.first == nil {
		c.first = &firstLook{identity: found.identity(), ended: endedSessions(found.evidence, c.arbiter)}
	}
	if blocked == nil {
		if err := found.dropDead(c.host.Notice); err != nil {
			return nil, err
		}
	}
	if held, isHeld := errors.AsType[*lease.Held](blocked); isHeld && found.judgement.Verdict == verify.Active {
		if !c.attempts.Force && c.situation(found).asksSomethingElse() {
			return nil, found.mismatch() // There is no need to wait for that answer.
		}
		held.Session = found.judgement.Session.ID
	}
	if errors.Is(blocked, lock.ErrUnwritable) && decide(c.situation(found)) == replayReceipt {
		return found, nil // A replay only reads, so it works in a read-only repository.
	}
	return found, blocked
}

// looksWithoutLock reports whether the key is worth looking up, although the
// work tree could not be locked for this reason.
func (c *lifecycle) looksWithoutLock(reason error) bool {
	_, isHeld := errors.AsType[*lease.Held](reason)
	return isHeld && c.first == nil || errors.Is(reason, lock.ErrUnwritable)
}

// judge reads the evidence for the key, after fetching it if there is an arbiter.
func (f *lookup) judge(ctx context.Context, arbiter *Arbiter) (err error) {
	key := f.ask.Request.Key
	shards := []objects.Shard{key.Shard()}
	if id := f.checkpointOf(); id != "" && id.Shard() != key.Shard() {
		shards = append(shards, id.Shard())
	}
	isFetched := func(s objects.Shard) bool { return slices.Contains(f.fetched, s) }
	stale := slices.DeleteFunc(slices.Clone(shards), isFetched)
	if err := arbiter.fetch(ctx, stale); err != nil {
		return err
	}
	f.fetched = append(f.fetched, stale...)
	if f.evidence, f.tips, err = f.reader.KeyNow(key, shards...); err != nil {
		return err
	}
	f.judgement = verify.Judge(f.evidence)
	return nil
}

// dropDead drops the key's dead sessions that have no place in the ledger. If
// there are any, it asks for another look, since they may hide an earlier verdict.
func (f *lookup) dropDead(sink notice.Sink) error {
	dropped := false
	for _, s := range f.evidence.Sessions {
		if !s.DiedOpen() || !s.Request.StaysLocal() {
			continue
		}
		if err := f.reader.Store.Drop(s.Stored); err != nil && !errors.Is(err, refs.ErrMoved) {
			return err
		}
		dropped = true
	}
	if !dropped {
		return nil
	}
	workspace.Sweep(f.reader.Store, sink)
	return lease.ErrRetry
}

// endedSessions picks the sessions that a new attempt may supersede.
func endedSessions(evidence *verify.Evidence, arbiter *Arbiter) map[objects.SessionID]bool {
	ended := map[objects.SessionID]bool{}
	for _, s := range evidence.Sessions {
		switch s.Verdict() {
		case verify.Active:
		case verify.Claimed:
			ended[s.ID] = arbiter.owns(s.Claim)
		default:
			ended[s.ID] = true
		}
	}
	return ended
}

func (c *lifecycle) situation(found *lookup) situation {
	s := situation{
		judgement:   found.judgement,
		fingerprint: found.ask.Request.Fingerprint,
		repeatable:  found.ask.Request.Kind.Repeatable(),
		attempts:    c.attempts,
		ended:       c.first.ended,
	}
	if rule := found.ask.Drafts; rule != nil && found.judgement.Verdict == verify.Draft {
		s.draftEnters = rule.Enters(found.judgement.Session, false)
		s.draftWouldEnter = !s.draftEnters && rule.WouldEnterNow(found.judgement.Session)
	}
	return s
}

// refusal is the error for a step that neither runs nor replays.
func (f *lookup) refusal(step step) error {
	s := f.judgement.Session
	switch step {
	case waitForHolder:
		if s.Stored == nil {
			return &lease.Held{Session: s.ID, Claim: s.Claim}
		}
		return &lease.Held{Session: s.ID}
	case refuseConflict:
		return explain.Conflict(f.judgement.Current)
	case refuseMismatch:
		return f.mismatch()
	case refusePruned:
		return explain.Pruned(s)
	case refuseUnfinished:
		return explain.Unfinished(s)
	}
	if s.Err != nil && s.Request == nil && s.IsOpen() {
		// The session's id alone cannot lead back to the key that a mark belongs under.
		return s.Refusal().Then("git pncc revoke %s --reason damaged", f.ask.Request.Key)
	}
	refusal := s.Refusal()
	if s.Err == nil && s.Signer() != "" {
		return refusal.Then("%s; or %s", pullForSigners, refusal.Next)
	}
	return refusal
}

// mismatch refuses a request whose id belongs to another, and shows how they differ.
func (f *lookup) mismatch() error {
	s := f.judgement.Session
	refusal := objects.Refuse(objects.FingerprintMismatch,
		"the id %q belongs to session %s, which was asked something else", f.ask.Request.ID, s.ID).
		Then("give this request its own --id, or add --force to run it as a new attempt under this one")
	if s.Request == nil {
		return refusal
	}
	keptArgs := f.reader.Store.KeptArgs(s.ID, s.Request.Semantics.Arguments)
	var args []string
	if keptArgs != nil {
		args = f.ask.Args
	}
	before := &compare.Side{Name: "session " + string(s.ID)}
	before.AddSemantics(s.Request.Semantics, keptArgs)
	after := &compare.Side{Name: "this request"}
	after.AddSemantics(f.ask.Request.Semantics, args)
	return refusal.With(compare.Unified(before, after))
}
