package repair

import (
	"errors"
	"path"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// DropLeftovers deletes the open refs of sessions that the ledger holds whole. A
// crash right after a session has entered the ledger leaves such a ref, and no
// request would ever look at it again. It also deletes the pins of temporary
// repositories that someone has removed by hand.
func DropLeftovers(store *refs.Store, sink notice.Sink) {
	if err := dropLeftovers(store); err != nil {
		sink.Warn("the open ref of a closed session may stay", err)
	}
	if err := dropPins(store); err != nil {
		sink.Warn("the pin of a temporary repository that is gone may stay", err)
	}
}

func dropPins(store *refs.Store) error {
	pins, err := store.Repo.Refs(string(refs.Pin))
	for name := range pins {
		id := objects.SessionID(path.Base(name))
		if id.Valid() && !lease.In(store.Repo).Live(id) && !store.Repo.HasIsolated(git.TemporaryPrefix+string(id)) {
			err = errors.Join(err, store.SetSide(refs.Pin, id, ""))
		}
	}
	return err
}

func dropLeftovers(store *refs.Store) error {
	tips, err := store.Tips()
	if err != nil || len(tips.Open) == 0 {
		return err
	}
	var prefixes []string
	for id := range tips.Open {
		prefixes = append(prefixes, id.Prefix())
	}
	var failures []error
	live := lease.In(store.Repo).Live
	err = verify.Reader{Store: store}.Each(tips, prefixes, func(e *verify.Evidence) {
		for _, s := range e.Sessions {
			// If the open copy has a receipt that the ledger's lacks, s is the open copy.
			if commit := tips.Open[s.ID]; commit != "" && s.InLedger() && s.Err == nil && !live(s.ID) {
				failures = append(failures, store.Drop(&refs.Session{ID: s.ID, Commit: commit}))
			}
		}
	})
	return errors.Join(append(failures, err)...)
}
