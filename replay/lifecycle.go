package replay

import (
	"context"
	"sync"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/internal/organ"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// work is what differs between a run, a check and a publication.
type work interface {
	// treeLock says how the user's work tree is locked, or 0 if it is not used.
	treeLock() lock.Mode
	// identify fills in the pass's head, policy and request.
	identify(ctx context.Context, p *pass) error
	// holds proves that a receipt still answers the request, in the Git state now.
	holds(ctx context.Context, p *pass, s *verify.Session, result *Result) error
	// prepare does all that may still refuse without leaving a trace.
	prepare(ctx context.Context, p *pass, s *session) error
	// activate adds any events that must be durable together with the opening.
	activate(s *session)
	// perform does the work. An error means that it has no outcome.
	perform(ctx context.Context, s *session) (outcome, error)
	// settle brings the tree to the state that the session closes in.
	settle(ctx context.Context, s *session, status git.Status) (git.Commit, error)
}

// An outcome is how the work ended.
type outcome struct {
	organ.End
	usage  *objects.Usage
	output objects.Digest
}

// An invocation is one call of a command, which may take several passes.
type invocation struct {
	*Engine
	work     work
	attempts Attempts
	// arbiter is the engine's remote if this request is claimed there.
	arbiter *arbiter
	// ended holds the sessions that had ended when the invocation first looked.
	// It supersedes no others, so that racing retries make one attempt.
	ended map[objects.SessionID]bool
	// first is the request as it was at that look.
	first identity
}

// A pass is one go at the lifecycle, from taking the locks to letting them go.
type pass struct {
	*invocation
	*lease
	// status reads the state of the user's work tree, once.
	status func() (git.Status, error)

	head    git.Commit
	policy  *verify.Policy
	request objects.Request // without session and attempt
	keyHead objects.ID
	// args are a run's arguments, for showing how two requests differ.
	args []string

	evidence *verify.Evidence
	verify.Judgement
}

// carryOut gives the request's result, by replaying it or by running it once.
func (v *invocation) carryOut(ctx context.Context) (result Result, err error) {
	err = v.withLease(ctx, func(l *lease) (err error) {
		p := &pass{invocation: v, lease: l, status: sync.OnceValues(v.repo().Status)}
		result, err = p.lifecycle(ctx)
		return err
	})
	v.maintain(result)
	return result, err
}

func (p *pass) lifecycle(ctx context.Context) (Result, error) {
	// 1 and 2. Take the lease, and look the key up.
	if err := p.look(ctx); err != nil {
		return Result{}, err
	}
	switch step, err := p.decide(); {
	case err != nil:
		return Result{Session: p.Session.ID}, err
	case step == bindReceipt:
		return p.bindFirst()
	case step == replayReceipt:
		return p.replay(ctx)
	}

	// 3. Require a clean tree and a command that can be started.
	s, err := p.newSession()
	if err != nil {
		return Result{}, err
	}
	defer s.release()
	if err := p.work.prepare(ctx, p, s); err != nil {
		return Result{}, err
	}
	if err := context.Cause(ctx); err != nil {
		return Result{}, err
	}

	// 4. Make the opening durable, and only then start.
	if err := p.open(ctx, s); err != nil {
		return Result{}, err
	}
	ended, known := s.knownOutcome() // a publication may have been cut off after it
	if !known {
		if ended, err = p.work.perform(ctx, s); err != nil {
			return Result{Session: s.id}, p.withdraw(ctx, s, err)
		}
		s.addOutcome(ended)
	}

	// 5. Make the outcome durable, and checkpoint or roll back.
	status, err := s.saveOutcome()
	var end git.Commit
	if err == nil {
		end, err = p.work.settle(ctx, s, status)
	}

	// 6 to 9. Release the lease, prove closure; receipt first, binding second.
	var result Result
	if err == nil {
		result, err = s.close(end)
	}
	if err != nil {
		return s.unclosed(ended, err)
	}
	p.arbiter.report(ctx, s.id)
	return result, s.unlanded
}

// replay answers from a proven receipt. It starts nothing and records nothing.
func (p *pass) replay(ctx context.Context) (Result, error) {
	result := resultOf(p.Session, true)
	p.arbiter.report(ctx, p.Session.ID)
	if err := p.work.holds(ctx, p, p.Session, &result); err != nil {
		result.Replayed = false
		return result, err
	}
	return result, nil
}

// bindFirst finishes a session that crashed between receipt and binding.
func (p *pass) bindFirst() (Result, error) {
	if err := p.bind(p.Session, p.status); err != nil {
		return resultOf(p.Session, false), err
	}
	return Result{}, errAgain
}

// maintain lets Git consider packing after one new session in 64, which is
// long before its own threshold and costs the other 63 nothing.
func (e *Engine) maintain(result Result) {
	if id := result.Session; result.Receipt != nil && !result.Replayed && id[len(id)-2:] < "04" {
		e.repo().Maintain()
	}
}
