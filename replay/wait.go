package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/git-pncc/internal/exchange"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/internal/text"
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
		holder := e.holderOf(h)
		waited := time.Since(w.since)
		if e.Wait.Never && (holder.name != "" || waited > replayPatience) || e.Wait.Timeout > 0 && waited >= e.Wait.Timeout {
			return holder.refusal()
		}
		if holder.name != "" && holder.name != w.announced {
			w.announced = holder.name
			e.notice("waiting for %s", holder.name)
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

// A holder is the session that is in the way, in words, and what the user can
// do about it. Its name is empty if no session holds the lock.
type holder struct{ name, next string }

func (h holder) refusal() *objects.Refusal {
	return objects.Refuse(objects.LeaseHeld, "the lease is held by %s", cmp.Or(h.name, "another git pncc")).Then("%s", h.next)
}

func (e *Engine) holderOf(h *held) holder {
	var id objects.SessionID
	switch s := h.session; {
	case s != nil && s.Stored == nil:
		return claimant(s, e.Remote)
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
		return holder{next: "try again in a moment"}
	case !lock.Held(e.ownerPath(id)) && e.live(id): // in that order, since a session that closes lets go of both
		return holder{
			fmt.Sprintf("session %s, whose git pncc has died while what it started lives on", id),
			fmt.Sprintf("wait for that command or hook, or end it; to go on regardless, git pncc abandon --force %s", id),
		}
	}
	return holder{"session " + string(id), fmt.Sprintf("wait for it; git pncc inspect %s shows how far it is", id)}
}

// claimant is the holder of another clone's claim. The remote may be nil: a
// claim does not say where it was made.
func claimant(s *verify.Session, remote *exchange.Remote) holder {
	name := fmt.Sprintf("session %s, claimed by %s at %s", s.ID, s.Claim.By, s.Claim.At)
	if s.Claim.Owner != "" {
		name += " for " + s.Claim.Owner
	}
	where := "REMOTE"
	if remote != nil {
		where = text.Shell(remote.Name)
	}
	return holder{name, fmt.Sprintf("wait for it; if it is dead, git pncc abandon --remote %s %s, or --retry with its --claim-owner", where, s.ID)}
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
		if h, isHeld := errors.AsType[*held](err); isHeld {
			if err := e.await(ctx, &w, h); err != nil {
				return err
			}
		} else if !errors.Is(err, errAgain) {
			return err
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}
