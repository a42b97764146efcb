package attempt

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sync/errgroup"

	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/verify"
)

// Do gives the result of a request, by replaying it or by running it once. With
// an arbiter, that holds across machines.
func Do(
	ctx context.Context, host session.Host, work Work, attempts Attempts, arbiter *Arbiter,
) (session.Result, error) {
	c := &lifecycle{host: host, work: work, attempts: attempts, arbiter: arbiter}
	return c.do(ctx)
}

func (c *lifecycle) do(ctx context.Context) (result session.Result, err error) {
	err = c.host.Waiter.With(ctx, func(l *lease.Lease) (err error) {
		result, err = c.steps(ctx, l)
		if _, isHeld := errors.AsType[*lease.Held](err); isHeld && c.onlyReplays {
			return ErrNoReplay
		}
		return err
	})
	if isMaintenanceDue(result) {
		c.host.Store.Repo.Maintain()
	}
	return result, err
}

// A lifecycle is one use of Do. It takes its steps again after each wait.
type lifecycle struct {
	host     session.Host
	work     Work
	attempts Attempts
	arbiter  *Arbiter
	// onlyReplays is set if the call must neither start the work nor wait.
	onlyReplays bool
	// first is nil until the key has been looked up once.
	first *firstLook
}

// steps runs from taking the locks to letting them go.
func (c *lifecycle) steps(ctx context.Context, l *lease.Lease) (session.Result, error) {
	// 1. Take the locks, and look the key up.
	tree := workspace.NewUserTree(c.host.Store, l, c.host.Stdout, c.host.Stderr, os.Stdout)
	found, err := c.lookUp(ctx, l, tree)
	if err != nil {
		return session.Result{}, err
	}

	// 2. Decide. Everything but a new attempt ends here.
	switch step := decide(c.situation(found)); step {
	case startAttempt:
		if c.onlyReplays {
			return session.Result{}, ErrNoReplay
		}
		if err := found.checkNoUntrustedAttempt(); err != nil && !c.attempts.Force {
			return session.Result{}, err
		}
	case replayReceipt:
		return c.replay(ctx, tree, found.judgement.Session)
	case bindReceipt:
		return c.bind(ctx, tree, found)
	default:
		return session.Result{Session: found.judgement.Session.ID}, found.refusal(step)
	}

	// 3. Require a place to work, and a command that can be started.
	s, err := c.newSession(l, found)
	if err != nil {
		return session.Result{}, err
	}
	defer s.Release()
	_ = c.host.Store.PrepareToWrite() // The first write reports a failure.
	if err := c.work.Prepare(ctx, tree, s); err != nil {
		return session.Result{}, err
	}
	if err := context.Cause(ctx); err != nil {
		return session.Result{}, err
	}

	// 4. Open the session, and only then start.
	if err := c.open(ctx, found, s); err != nil {
		return session.Result{}, err
	}
	outcome, isKnown := s.SavedOutcome() // A resumed session may have been cut off after its outcome.
	if !isKnown {
		if outcome, err = c.work.Perform(ctx, s); err != nil {
			c.withdraw(ctx, s)
			return session.Result{Session: s.ID}, err
		}
		s.AddOutcome(outcome)
	}

	// 5. Make the outcome durable, settle the tree, and issue the receipt.
	if err := c.close(ctx, found, s); err != nil {
		return s.Unclosed(outcome, err, c.work.Advice())
	}
	c.arbiter.Report(ctx, s.ID)
	return s.Result()
}

// replay answers from a proven receipt. It starts nothing and records nothing.
func (c *lifecycle) replay(ctx context.Context, tree *workspace.UserTree, s *verify.Session) (session.Result, error) {
	c.arbiter.Report(ctx, s.ID)
	output, err := c.work.Replay(ctx, tree, s)
	result := session.ResultOf(s)
	result.Output, result.Replayed = output, err == nil
	return result, err
}

// bind enters a draft in the ledger, or a session that crashed before its binding,
// so that it can be replayed.
func (c *lifecycle) bind(ctx context.Context, tree *workspace.UserTree, found *lookup) (session.Result, error) {
	s := found.judgement.Session
	if err := session.Bind(c.host.Store, s, tree.Status, c.host.Notice); err != nil {
		return session.ResultOf(s), err
	}
	if isLoneDraft := s.IsDraft() && len(found.evidence.Sessions) == 1; !isLoneDraft || c.attempts.Force {
		return session.Result{}, lease.ErrRetry // The key must be judged again.
	}
	result, err := c.replay(ctx, tree, s)
	result.Draft = false
	return result, err
}

func (c *lifecycle) close(ctx context.Context, found *lookup, s *session.Session) error {
	var group errgroup.Group
	if s.Journal.Request.Kind.Repeatable() {
		// Without its outcome such work only runs again, so that is written with the receipt.
		group.Go(s.Journal.CatchUp)
	} else {
		group.Go(s.Journal.Save)
	}
	group.Go(func() error { return c.work.Observe(s.Workspace) })
	if err := group.Wait(); err != nil {
		return err
	}
	end, err := c.work.Settle(ctx, s)
	if err != nil {
		return err
	}
	rule := found.ask.Drafts
	if rule == nil {
		return s.Close(end)
	}
	overPass := ledgerHasPass(found.judgement)
	return s.CloseIf(end, func(closed *verify.Session) bool { return rule.Enters(closed, overPass) })
}

// ledgerHasPass reports whether a check's verdict rests on a pass in the ledger.
// Of two receipts that conflict, one is a pass.
func ledgerHasPass(j verify.Judgement) bool {
	return j.Verdict == verify.Bound && j.CheckState() == verify.StatePassed || j.Verdict == verify.Conflict
}

// isMaintenanceDue picks one new session in 64 to let Git consider packing. That
// is long before Git's own threshold, and costs the other 63 nothing.
func isMaintenanceDue(result session.Result) bool {
	id := result.Session
	return result.Receipt != nil && !result.Replayed && id[len(id)-2:] < "04"
}
