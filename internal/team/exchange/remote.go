// Package exchange shares the ledger through a Git remote: it fetches, merges
// by union and pushes without force, and lets the server arbitrate claims.
//
// Only a prune or a repair ever forces a ref.
//
// Only the ledger's shards travel, and the side refs that a user asks to share.
// Open sessions and drafts are never sent or fetched. A shard that cannot be
// exchanged is refused by itself, and the others go on.
package exchange

import (
	"context"
	"os"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/clock"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Remote is a Git remote that holds, or will hold, a ledger.
type Remote struct {
	*git.Remote
	// Policy says whose revocations excuse an invalid session.
	Policy *verify.Policy
	// Pruners say whose prunes this clone follows, and Notice is told when it does.
	Pruners verify.Pruners
	Notice  notice.Sink
	// Progress, if set, is told what is going on.
	Progress func(string)

	store *refs.Store
	id    string
	// saidReturned is set once the user knows that the remote has pruned records.
	saidReturned bool
}

// Open returns the remote that has this name, or else this URL or path.
func Open(store *refs.Store, name string) (*Remote, error) {
	remote, err := store.Repo.Remote(name)
	if err != nil {
		return nil, err
	}
	return over(store, remote), nil
}

// over returns the ledger that remote holds, as seen from store.
func over(store *refs.Store, remote *git.Remote) *Remote {
	id := objects.Sum(objects.LabelRemote, remote.URL).Short()
	return &Remote{Remote: remote, Pruners: verify.PrunersOf(store.Repo), store: store, id: id}
}

// seenPrefix holds the remote's shards as we last fetched or pushed them.
func (r *Remote) seenPrefix() string { return refs.RemotesPrefix + r.id + "/" }

// stagingPrefix holds what has been fetched and not yet compared or merged.
func (r *Remote) stagingPrefix() string { return "refs/pncc/staging/" + r.id + "/" }

func (r *Remote) seenRef(shard objects.Shard) string { return r.seenPrefix() + string(shard) }

func (r *Remote) stagingRef(shard objects.Shard) string { return r.stagingPrefix() + string(shard) }

func (r *Remote) lockPath() string { return r.store.LocalPath("remote-" + r.id) }

// firstExchange reports whether this clone has never had an exchange with the
// remote. Each exchange leaves the lock file behind.
func (r *Remote) firstExchange() bool {
	_, err := os.Lstat(r.lockPath())
	return err != nil
}

// lock keeps this clone's other processes away from the remote's staging refs.
// It also stops them from recording a newer state than the one that we compare.
func (r *Remote) lock(ctx context.Context) (*lock.Lock, error) {
	for {
		if held, err := lock.Try(r.lockPath(), lock.Exclusive); held != nil || err != nil {
			return held, err
		}
		if err := clock.Pause(ctx, 20*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (r *Remote) progress(message string) {
	if r.Progress != nil {
		r.Progress(message)
	}
}
