package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/git-pncc/internal/exchange"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// waiting is the state of an invocation's wait.
type waiting struct {
	since     time.Time
	pause     time.Duration
	announced string
}

// replayPatience is how long even --no-wait waits for a lock that no session
// holds: a replay has it, and will be done in a moment.
const replayPatience = 5 * time.Second

// await waits, holding nothing, until it is worth looking again.
func (e *Engine) await(ctx context.Context, w *waiting, h *held) error {
	if w.since.IsZero() {
		w.since, w.pause = time.Now(), 4*time.Millisecond
	}
	longest := 100 * time.Millisecond
	if h.path == "" {
		w.pause, longest = max(w.pause, 200*time.Millisecond), 5*time.Second // each look is a fetch
	}
	for {
		holder, next := e.describeHolder(h)
		waited := time.Since(w.since)
		if e.Wait.Never && (holder != "" || waited > replayPatience) || e.Wait.Timeout > 0 && waited >= e.Wait.Timeout {
			return objects.Refuse(objects.LeaseHeld, "the lease is held by %s", cmp.Or(holder, "another git pncc")).Then("%s", next)
		}
		if holder != "" && holder != w.announced {
			w.announced = holder
			e.notice("waiting for %s", holder)
		}
		pause := w.pause
		if e.Wait.Timeout > 0 {
			pause = min(pause, e.Wait.Timeout-waited)
		}
		if err := exchange.Pause(ctx, pause); err != nil {
			return err
		}
		if w.pause = min(w.pause*5/4, longest); h.path == "" || !lock.Blocks(h.path, h.mode) {
			return nil
		}
	}
}

// describeHolder names the session that is in the way, if there is one, and
// says what the user can do about it.
func (e *Engine) describeHolder(h *held) (holder, next string) {
	var id objects.SessionID
	switch s := h.session; {
	case s != nil && s.Stored == nil:
		return describeClaim(s)
	case s != nil:
		id = s.ID
	default:
		for _, other := range e.sites() {
			if e.live(other) && (h.path == e.keyLockPath(other.Prefix()) || h.path == treeLockPath(e.readSite(other).GitDir)) {
				id = other
			}
		}
	}
	switch {
	case id == "":
		return "", "try again in a moment"
	case !lock.Held(e.ownerPath(id)) && e.live(id): // in that order, since a session that closes lets go of both
		return fmt.Sprintf("session %s, whose git pncc has died while its command lives on", id),
			fmt.Sprintf("wait for that command or end it; to go on regardless, git pncc abandon --force %s", id)
	}
	return "session " + string(id), fmt.Sprintf("wait for it; git pncc inspect %s shows how far it is", id)
}

func describeClaim(s *verify.Session) (holder, next string) {
	holder = fmt.Sprintf("session %s, claimed by %s at %s", s.ID, s.Claim.By, s.Claim.At)
	if s.Claim.Owner != "" {
		holder += " for " + s.Claim.Owner
	}
	return holder, fmt.Sprintf("wait for it; if it is dead, git pncc abandon --remote REMOTE %s, or --retry with its --claim-owner", s.ID)
}

// errAgain ends a go that has learnt something which the next must start from.
var errAgain = errors.New("look again")

// withLease calls do with a fresh lease, and again after a wait for as long as
// it finds a lock or a claim held.
func (e *Engine) withLease(ctx context.Context, do func(*lease) error) error {
	var w waiting
	for {
		l := &lease{engine: e}
		err := do(l)
		l.release()
		if holder, isHeld := errors.AsType[*held](err); isHeld {
			if err := e.await(ctx, &w, holder); err != nil {
				return err
			}
		} else if !errors.Is(err, errAgain) {
			return err
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}
