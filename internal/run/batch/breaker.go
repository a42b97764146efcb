package batch

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"example.com/git-pncc/objects"
)

// A breaker keeps new runs from starting. It does not stop those under way.
type breaker struct {
	ctx    context.Context
	cancel context.CancelCauseFunc

	// mu is held by the run whose turn is next.
	mu        sync.Mutex
	lastStart time.Time
}

// newBreaker returns a breaker that the end of ctx trips too.
func newBreaker(ctx context.Context) *breaker {
	b := new(breaker)
	b.ctx, b.cancel = context.WithCancelCause(ctx)
	return b
}

// trip stops new runs. The first reason is the one that stays.
func (b *breaker) trip(reason *objects.Refusal) { b.cancel(reason) }

func (b *breaker) release() { b.cancel(nil) }

// reason is nil until the breaker has tripped.
func (b *breaker) reason() *objects.Refusal {
	cause := context.Cause(b.ctx)
	if refusal, ok := errors.AsType[*objects.Refusal](cause); ok || cause == nil {
		return refusal
	}
	return stopped()
}

// wait returns after d, or as soon as the breaker has tripped.
func (b *breaker) wait(d time.Duration) {
	select {
	case <-time.After(d):
	case <-b.ctx.Done():
	}
}

// startUp is about the processor time that a run takes to begin and to end.
const startUp = 150 * time.Millisecond

// pace keeps the starts of runs a little apart. Runs that start together compete for
// the cores, and tasks of equal length would then do so again in every round.
func (b *breaker) pace() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.wait(startUp/time.Duration(runtime.GOMAXPROCS(0)) - time.Since(b.lastStart))
	b.lastStart = time.Now()
}

func stopped() *objects.Refusal {
	return objects.Refuse(objects.Cancelled, "the batch was stopped by a signal").Then("repeat the command")
}
