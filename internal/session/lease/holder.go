package lease

import (
	"cmp"
	"fmt"

	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// A holder describes the session that is in the way, and what the user can do
// about it. Its name is empty if no session holds the lock.
type holder struct {
	name, next string
	// isOrphan is set for a command that nothing will end, such as a test's server.
	isOrphan bool
}

func (h holder) refusal() *objects.Refusal {
	return objects.Refuse(objects.LeaseHeld, "this has to wait for %s", cmp.Or(h.name, "another git pncc")).
		Then("%s", h.next)
}

// Refusal words held for a caller that will not wait.
func (w Waiter) Refusal(held *Held) *objects.Refusal { return w.holder(held).refusal() }

func (w Waiter) holder(held *Held) holder {
	if held.Claim != nil {
		return claimant(held.Claim, w.Remote)
	}
	if held.path == w.Registry.checksPath() {
		return holder{
			name: "another check, as one of the two is exclusive",
			next: "wait for it; git pncc status shows what is running",
		}
	}
	id := held.Session
	if id == "" {
		id = w.Registry.holderOf(held.path)
	}
	switch {
	case id == "":
		return holder{next: "try again in a moment"}
	case !w.Registry.Owned(id) && w.Registry.Live(id): // In that order, since a session that closes lets go of both.
		return holder{
			name: fmt.Sprintf("a command that still runs, though its git pncc was killed (%s)", id),
			next: "wait for that command or hook, or end it; to go on regardless, " +
				"git pncc abandon --force " + string(id),
			isOrphan: true,
		}
	case held.Session == "" && held.path == w.Registry.keyPath(id.Prefix()): // It is not stored yet.
		return holder{name: fmt.Sprintf("another git pncc (%s)", id), next: "wait for it; it is just starting"}
	}
	return holder{
		name: fmt.Sprintf("another git pncc (%s)", id),
		next: fmt.Sprintf("wait for it; git pncc inspect %s shows how far it is", id),
	}
}

// holderOf finds a live session that holds the lock file at path, or returns "".
func (r Registry) holderOf(path string) objects.SessionID {
	for _, id := range r.Sessions() {
		if r.Live(id) && (path == r.keyPath(id.Prefix()) || path == treePath(r.Site(id).GitDir)) {
			return id
		}
	}
	return ""
}

// RefuseClaimed is the refusal of a request that another clone has claimed. A
// claim does not say on which remote it was made, so remote may be empty.
func RefuseClaimed(claim *objects.Mark, remote string) *objects.Refusal {
	return claimant(claim, remote).refusal()
}

func claimant(claim *objects.Mark, remote string) holder {
	name := fmt.Sprintf("session %s, claimed by %s at %s", claim.Session, claim.By, claim.At)
	if claim.Owner != "" {
		name += " for " + claim.Owner
	}
	return holder{
		name: name,
		next: fmt.Sprintf("wait for it; if it is dead, git pncc abandon --remote %s %s, "+
			"or --retry with its --claim-owner", text.Shell(cmp.Or(remote, "REMOTE")), claim.Session),
	}
}
