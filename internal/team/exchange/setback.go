package exchange

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// UndoSetback merges again what this clone has seen of its remotes, if a plain "git fetch"
// has run since the last call. A forced one can set the ledger back to before a revocation
// or a prune. It connects to no remote, and without such a fetch it starts no process.
func UndoSetback(store *refs.Store, sink notice.Sink) {
	fetched := lastPlainFetch(store.Repo)
	stamp := store.LocalPath("fetched")
	if last, _ := os.ReadFile(stamp); fetched == "" || fetched == string(last) {
		return
	}
	if _, err := os.Stat(filepath.Dir(stamp)); err != nil {
		return // This clone has never used git pncc.
	}
	listed, err := store.Repo.Refs(refs.RemotesPrefix, refs.LedgerPrefix)
	if err != nil {
		return // The command meets the same fault.
	}
	var ids []string
	for name := range listed {
		ids = append(ids, path.Base(path.Dir(name)))
	}
	pruners := verify.PrunersOf(store.Repo)
	var t transfer
	for _, id := range lists.Set(ids) {
		r := &Remote{Remote: &git.Remote{Name: "a remote"}, Pruners: pruners, store: store, id: id}
		seen := refs.ShardsOf(listed, r.seenPrefix())
		behind := slices.DeleteFunc(shardsIn(seen), func(shard objects.Shard) bool {
			ours := listed[refs.Ledger(shard)]
			return ours == seen[shard] || store.Descends(ours, seen[shard])
		})
		if len(behind) == 0 {
			continue
		}
		_, err := r.mergeSeen(&t, behind)
		if err := cmp.Or(err, t.err()); err != nil {
			sink.Warn("the ledger may lack what this clone has seen on a remote", err)
			return
		}
	}
	if len(t.updated) > 0 {
		sink.Say("the ledger had been set back, as by a forced git fetch; it has again what its remotes had")
	}
	_ = os.WriteFile(stamp, []byte(fetched), 0o666) // Without it, the next call looks again.
}

// lastPlainFetch returns when "git fetch" last ran in any work tree, or "". Our own fetches leave no such trace.
func lastPlainFetch(repo *git.Repo) string {
	linked, _ := fs.Glob(os.DirFS(repo.CommonDir), "worktrees/*") // The pattern is valid.
	var last time.Time
	for _, dir := range append(linked, ".") {
		info, err := os.Stat(filepath.Join(repo.CommonDir, dir, "FETCH_HEAD"))
		if err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	if last.IsZero() {
		return ""
	}
	return last.UTC().Format(time.RFC3339Nano)
}
