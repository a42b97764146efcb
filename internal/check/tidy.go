package check

import (
	"os"
	"time"

	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

const (
	draftLife = 14 * 24 * time.Hour
	// tidyInterval keeps the search for old drafts out of nearly every call.
	tidyInterval = time.Hour
)

// tidy drops the drafts, logs and checkouts that are too old, and the sessions of
// killed checks. What it cannot drop waits for the next time.
func tidy(store *refs.Store, now time.Time) {
	if dir, err := settings.Cache(store.Repo); err == nil {
		dir.Tidy(now)
	}
	stamp := store.LocalPath("drafts-tidied")
	if info, err := os.Stat(stamp); err == nil && now.Sub(info.ModTime()).Abs() < tidyInterval {
		return
	}
	if os.WriteFile(stamp, nil, 0o666) != nil {
		return
	}
	_, _ = store.DropDrafts(func(_ objects.SessionID, closed time.Time) bool {
		return !closed.IsZero() && now.Sub(closed) > draftLife
	})
	dropKilled(store)
}

// dropKilled drops the open sessions that killed checks have left. The next check
// of the same content would do so, but uncommitted content seldom comes again.
func dropKilled(store *refs.Store) {
	tips, err := store.Tips()
	if err != nil {
		return
	}
	registry := lease.In(store.Repo)
	dropped := false
	for _, stored := range store.OpenSessions(tips, func(id objects.SessionID) bool { return !registry.Live(id) }) {
		if s := verify.Prove(stored); s.DiedOpen() && s.Request.StaysLocal() {
			_ = store.Drop(stored)
			dropped = true
		}
	}
	if dropped {
		workspace.Sweep(store, notice.Sink{})
	}
}
