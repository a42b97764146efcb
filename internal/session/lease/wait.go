package lease

import (
	"context"
	"errors"
	"time"

	"example.com/git-pncc/internal/sys/clock"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/internal/sys/notice"
)

// Wait says how long to wait for a lock or a claim that someone else holds.
type Wait struct {
	// Never refuses at once.
	Never bool
	// Timeout is zero for no limit.
	Timeout time.Duration
}

// A Waiter repeats work until the locks that it needs are free.
type Waiter struct {
	Registry Registry
	Wait     Wait
	// Remote names the remote that has the claims, for advice. It may be empty.
	Remote string
	Notice notice.Sink
}

// ErrRetry makes a Waiter start over at once, because HEAD or the ledger
// changed after we read it.
var ErrRetry = errors.New("look again")

// With calls do with a new lease, which it then releases. If do returns Held,
// it waits and calls do again. After ErrRetry it does so without waiting.
func (w Waiter) With(ctx context.Context, do func(*Lease) error) error {
	var state waiting
	for {
		l := w.Registry.NewLease()
		err := do(l)
		l.Release()
		held, isHeld := errors.AsType[*Held](err)
		switch {
		case isHeld:
			if err := w.await(ctx, &state, held); err != nil {
				return err
			}
		case !errors.Is(err, ErrRetry):
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		}
	}
}

// waiting is what carries over from one wait to the next.
type waiting struct {
	since     time.Time
	pause     time.Duration
	announced string
}

// replayPatience is how long even --no-wait waits for a lock that no session
// holds. A replay has such a lock, and will be done in a moment.
const replayPatience = 5 * time.Second

// await waits, holding nothing, until it is worth looking again.
func (w Waiter) await(ctx context.Context, state *waiting, held *Held) error {
	if state.since.IsZero() {
		*state = waiting{since: time.Now(), pause: 4 * time.Millisecond}
	}
	longest := 100 * time.Millisecond
	isClaim := held.path == ""
	if isClaim { // Each look at a claim costs a fetch.
		state.pause = max(state.pause, 200*time.Millisecond)
		longest = 5 * time.Second
	}
	for {
		holder := w.holder(held)
		waited := time.Since(state.since)
		refusesToWait := w.Wait.Never && (holder.name != "" || waited > replayPatience)
		if refusesToWait || w.Wait.Timeout > 0 && waited >= w.Wait.Timeout {
			return holder.refusal()
		}
		if holder.name != "" && holder.name != state.announced {
			state.announced = holder.name
			w.Notice.Say("waiting for %s", holder.name)
			if holder.isOrphan {
				w.Notice.Say("next: %s", holder.next)
			}
		}
		pause := state.pause
		if w.Wait.Timeout > 0 {
			pause = min(pause, w.Wait.Timeout-waited)
		}
		if err := clock.Pause(ctx, pause); err != nil {
			return err
		}
		state.pause = min(state.pause*5/4, longest)
		if isClaim || !lock.Blocks(held.path, held.mode) {
			return nil
		}
	}
}
