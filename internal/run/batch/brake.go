package batch

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"example.com/git-pncc/objects"
)

// A brake keeps new runs from starting. It does not stop those under way.
type brake struct {
	ctx    context.Context
	cancel context.CancelCauseFunc

	// mu is held by the run whose turn is next.
	mu        sync.Mutex
	lastStart time.Time
}

// newBrake returns a brake that the end of ctx pulls too.
func newBrake(ctx context.Context) *brake {
	b := new(brake)
	b.ctx, b.cancel = context.WithCancelCause(ctx)
	return b
}

// pull applies the brake. The first reason is the one that stays.
func (b *brake) pull(reason *objects.Refusal) { b.cancel(reason) }

func (b *brake) release() { b.cancel(nil) }

// reason is nil until the brake is pulled.
func (b *brake) reason() *objects.Refusal {
	cause := context.Cause(b.ctx)
	if refusal, ok := errors.AsType[*objects.Refusal](cause); ok || cause == nil {
		return refusal
	}
	return stopped()
}

// wait returns after d, or as soon as the brake is pulled.
func (b *brake) wait(d time.Duration) {
	select {
	case <-time.After(d):
	case <-b.ctx.Done():
	}
}

// startUp is about the processor time that a run takes to begin and to end.
const startUp = 150 * time.Millisecond

// pace keeps the starts of runs a little apart. Runs that start together compete for
// the cores, and tasks of equal length would then do so again in every round.
func (b *brake) pace() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.wait(startUp/time.Duration(runtime.GOMAXPROCS(0)) - time.Since(b.lastStart))
	b.lastStart = time.Now()
}

func stopped() *objects.Refusal {
	return objects.Refuse(objects.Cancelled, "the batch was stopped by a signal").Then("repeat the command")
}
