package replay

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Forgotten lists the side refs that Forget deleted.
type Forgotten struct{ Here, Remote []string }

// Forget deletes side refs, here and on the engine's remote: those of the
// session that ref names or, with an empty ref, of every session in the ledger
// that began more than age ago. A request's id names all its attempts.
func (e *Engine) Forget(ctx context.Context, ref string, age time.Duration) (Forgotten, error) {
	here, err := e.repo().Refs(string(refs.Checkpoint), string(refs.Kept), string(refs.Salvage))
	if err != nil {
		return Forgotten{}, err
	}
	var there git.Refs
	if e.Remote != nil {
		if there, err = e.Remote.Sides(ctx); err != nil {
			return Forgotten{}, err
		}
	}
	sessions, err := e.candidates(ctx, ref, slices.Concat(slices.Collect(maps.Keys(here)), slices.Collect(maps.Keys(there))))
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
		} else if err := e.repo().RemoveBrokenRef(name); err != nil {
			return Forgotten{}, err
		}
	}
	if err := e.Store.Update(updates...); err != nil {
		return Forgotten{}, err
	}
	if e.Remote != nil {
		err = e.Remote.Delete(ctx, forgotten.Remote)
	}
	return forgotten, err
}

// candidates returns the sessions that ref names, or else those of the side refs.
func (e *Engine) candidates(ctx context.Context, ref string, names []string) (map[objects.SessionID]*verify.Session, error) {
	sessions := map[objects.SessionID]*verify.Session{}
	collect := func(evidence *verify.Evidence) {
		for _, s := range evidence.Sessions {
			sessions[s.ID] = s
		}
	}
	if ref != "" {
		target, _, err := e.resolve(ctx, ref)
		if err != nil {
			return nil, err
		}
		if sessions[target.Named.ID] = target.Named; target.Request {
			collect(target.Evidence)
		}
		return sessions, nil
	}
	if e.Remote != nil {
		if err := e.Remote.FetchAll(ctx); err != nil {
			return nil, err
		}
	}
	var prefixes []string
	for _, name := range names {
		if id := objects.SessionID(path.Base(name)); id.Valid() {
			prefixes = append(prefixes, id.Prefix())
		}
	}
	tips, err := e.Store.Tips()
	if err != nil {
		return nil, err
	}
	return sessions, e.Reader(nil).Each(tips, prefixes, collect)
}
