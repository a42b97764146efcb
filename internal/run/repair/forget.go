package repair

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Forgotten lists the refs that Forget deleted, and counts the logs.
type Forgotten struct {
	Here, Remote []string
	Logs         int
	// Quotes are the commits that outlast a pruned session.
	Quotes []Quote
}

// Forget deletes side refs, here and on the remote, and drafts, logs and what this clone holds from
// before a prune. It takes those of the session that ref names or, with an empty ref, of every closed
// session that began more than age ago. A request's id names all its attempts.
func Forget(
	ctx context.Context, store *refs.Store, remote *exchange.Remote, ref string, age time.Duration,
) (Forgotten, error) {
	chosen := choice{age: age}
	if ref != "" {
		policy, _ := signers(store.Repo, notice.Sink{})
		target, err := attempt.ResolveBy(ctx, store, remote, policy, ref)
		if id := objects.SessionID(ref); errors.Is(err, objects.NotFound) && id.Valid() {
			// A pruned check leaves no tombstone, and this clone may still hold it.
			chosen.named = sessionsByID{id: {ID: id}}
			if held, _ := chosen.dropHeld(store); len(held) > 0 {
				return Forgotten{Here: held}, nil
			}
		}
		if err != nil {
			return Forgotten{}, err
		}
		chosen.named = namedBy(target)
	}
	forgotten, err := forget(ctx, store, remote, chosen)
	isPruned := func(s *verify.Session) bool { return s.Tombstone != nil }
	if err == nil && slices.ContainsFunc(slices.Collect(maps.Values(chosen.named)), isPruned) {
		// Whoever pruned it could not see the commits that only this clone has.
		forgotten.Quotes, err = findQuotes(ctx, store.Repo, remote, chosen.named)
	}
	return forgotten, err
}

func forget(ctx context.Context, store *refs.Store, remote *exchange.Remote, chosen choice) (Forgotten, error) {
	forgotten, err := forgetSides(ctx, store, remote, chosen)
	if err != nil || chosen.dryRun {
		return forgotten, err
	}
	if dir, absent := settings.Cache(store.Repo); absent == nil {
		if forgotten.Logs, err = dir.RemoveLogs(chosen.includes); err != nil {
			return forgotten, err
		}
	}
	// A commit may name a capture of any age, so only its id deletes one.
	captures, err := store.DropCaptures(func(id objects.SessionID) bool { return chosen.named[id] != nil })
	if forgotten.Here = append(forgotten.Here, captures...); err != nil {
		return forgotten, err
	}
	drafts, err := store.DropDrafts(chosen.includes)
	forgotten.Here = append(forgotten.Here, drafts...)
	if err != nil {
		return forgotten, err
	}
	held, err := chosen.dropHeld(store)
	forgotten.Here = append(forgotten.Here, held...)
	return forgotten, err
}

type sessionsByID map[objects.SessionID]*verify.Session

// A choice says which sessions are to be forgotten.
type choice struct {
	// named is nil if sessions are chosen by age alone.
	named sessionsByID
	age   time.Duration
	// dryRun only lists the side refs.
	dryRun bool
}

// includes reports whether a session that dates from when is chosen.
func (c choice) includes(id objects.SessionID, when time.Time) bool {
	isNamed := c.named == nil || c.named[id] != nil
	return isNamed && (c.age == 0 || time.Since(when) > c.age)
}

// dropHeld deletes the shards from before a prune that are old enough, and have anything of a chosen session.
func (c choice) dropHeld(store *refs.Store) ([]string, error) {
	return store.DropHeld(func(held refs.Held) bool {
		isOld := c.age == 0 || time.Since(held.Since) > c.age
		return isOld && (c.named == nil || c.named.areIn(verify.Shard{Store: store, Name: held.Shard, Tip: held.Tip}))
	})
}

// areIn reports whether a shard has the key of one of the sessions, or a note on its patch.
func (named sessionsByID) areIn(shard verify.Shard) bool {
	for id := range named {
		prefix := id.Prefix()
		if id.Shard().PruneKey().Owns(id) {
			prefix = shard.Name.PruneKey().Prefix() // The same prune has a record in each shard.
		}
		if found, _ := shard.Store.Find(refs.Shards{shard.Name: shard.Tip}, prefix); len(found) > 0 {
			return true
		}
	}
	notes, _ := shard.NotesNaming(func(id objects.SessionID) bool { return named[id] != nil }, nil)
	return len(notes) > 0
}

// namedBy returns the session that a target names, or all the attempts of a
// request. A draft takes the drafts before it along, or one of them would count
// again: a pass, say, that the named failure has disproved.
func namedBy(target verify.Target) sessionsByID {
	last := target.Named
	named := sessionsByID{last.ID: last}
	for _, s := range target.Evidence.Sessions {
		// Nobody knows which attempt a damaged draft was.
		mayBeEarlier := last.Err != nil || s.Attempt() < last.Attempt()
		if target.Request || last.IsDraft() && s.IsDraft() && mayBeEarlier {
			named[s.ID] = s
		}
	}
	return named
}

// forgetSides deletes the chosen sessions' checkpoint, kept and salvage refs.
func forgetSides(ctx context.Context, store *refs.Store, remote *exchange.Remote, chosen choice) (Forgotten, error) {
	here, err := store.Repo.Refs(string(refs.Checkpoint), string(refs.Kept), string(refs.Salvage))
	if err != nil {
		return Forgotten{}, err
	}
	var there git.Refs
	if remote != nil {
		if there, err = remote.Sides(ctx); err != nil {
			return Forgotten{}, err
		}
	}
	sessions := chosen.named
	if sessions == nil {
		names := slices.AppendSeq(slices.Collect(maps.Keys(here)), maps.Keys(there))
		if sessions, err = ownersInLedger(ctx, store, remote, names); err != nil {
			return Forgotten{}, err
		}
	}
	due := func(listed git.Refs) (names []string) {
		for _, name := range slices.Sorted(maps.Keys(listed)) {
			s := sessions[objects.SessionID(path.Base(name))]
			if s != nil && !s.Live && chosen.includes(s.ID, s.StartedAt().Time()) {
				names = append(names, name)
			}
		}
		return names
	}
	forgotten := Forgotten{Here: due(here), Remote: due(there)}
	if chosen.dryRun {
		return forgotten, nil
	}
	maps.DeleteFunc(here, func(name string, _ objects.ID) bool {
		_, isDue := slices.BinarySearch(forgotten.Here, name)
		return !isDue
	})
	if err := store.Delete(here); err != nil {
		return Forgotten{}, err
	}
	if remote != nil {
		err = remote.Delete(ctx, forgotten.Remote)
	}
	return forgotten, err
}

// ownersInLedger reads the ledger's sessions for the keys that these side refs belong to.
func ownersInLedger(
	ctx context.Context, store *refs.Store, remote *exchange.Remote, names []string,
) (sessionsByID, error) {
	var prefixes []string
	for _, name := range names {
		if id := objects.SessionID(path.Base(name)); id.Valid() {
			prefixes = append(prefixes, id.Prefix())
		}
	}
	if remote != nil {
		lookUp := func(store *refs.Store, ledger refs.Shards) { store.Find(ledger, prefixes...) }
		if _, err := remote.FetchAllFor(ctx, lookUp); err != nil {
			return nil, err
		}
	}
	tips, err := store.Tips()
	if err != nil {
		return nil, err
	}
	sessions := sessionsByID{}
	err = session.Reader(store, nil).Each(tips, prefixes, func(evidence *verify.Evidence) {
		for _, s := range evidence.Sessions {
			if s.InLedger() || s.Tombstone != nil {
				sessions[s.ID] = s
			}
		}
	})
	return sessions, err
}
