package repair

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"example.com/git-pncc/internal/attempt"
	"example.com/git-pncc/internal/exchange"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Forgotten lists the side refs that Forget deleted.
type Forgotten struct{ Here, Remote []string }

// Forget deletes side refs, here and on the remote: those of the
// session that ref names or, with an empty ref, of every session in the ledger
// that began more than age ago. A request's id names all its attempts.
func Forget(ctx context.Context, store *refs.Store, remote *exchange.Remote, ref string, age time.Duration) (Forgotten, error) {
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
	sessions, err := candidates(ctx, store, remote, ref, slices.Concat(slices.Collect(maps.Keys(here)), slices.Collect(maps.Keys(there))))
	if err != nil {
		return Forgotten{}, err
	}
	cutoff := objects.At(time.Now().Add(-age))
	due := func(listed git.Refs) (names []string) {
		for name := range listed {
			s := sessions[objects.SessionID(path.Base(name))]
			if s != nil && !s.Live && (age == 0 || s.StartedAt() < cutoff) && (ref != "" || s.InLedger()) {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		return names
	}
	forgotten := Forgotten{due(here), due(there)}
	var updates []git.Update
	for _, name := range forgotten.Here {
		if here[name] != "" {
			updates = append(updates, git.Update{Name: name, Old: here[name]})
		} else if err := store.Repo.RemoveBrokenRef(name); err != nil {
			return Forgotten{}, err
		}
	}
	if err := store.Update(updates...); err != nil {
		return Forgotten{}, err
	}
	if remote != nil {
		err = remote.Delete(ctx, forgotten.Remote)
	}
	return forgotten, err
}

// candidates returns the sessions that ref names, or else those of the side refs.
func candidates(ctx context.Context, store *refs.Store, remote *exchange.Remote, ref string, names []string) (map[objects.SessionID]*verify.Session, error) {
	sessions := map[objects.SessionID]*verify.Session{}
	collect := func(evidence *verify.Evidence) {
		for _, s := range evidence.Sessions {
			sessions[s.ID] = s
		}
	}
	if ref != "" {
		policy, _ := signers(store.Repo, nil)
		target, err := attempt.ResolveBy(ctx, store, remote, policy, ref)
		if err != nil {
			return nil, err
		}
		sessions[target.Named.ID] = target.Named
		if target.Request {
			collect(target.Evidence)
		}
		return sessions, nil
	}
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
	return sessions, session.Reader(store, nil).Each(tips, prefixes, collect)
}
