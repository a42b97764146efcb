package check

import (
	"context"
	"os"
	"time"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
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

// tidy keeps the cache within its limit, but for what has been used since began. It drops
// the drafts that are too old, and what killed checks have left. What it cannot drop waits
// for the next time.
func tidy(ctx context.Context, host session.Host, began time.Time) {
	store, now := host.Store, time.Now()
	if fault := settings.CacheFault(store.Repo); fault != nil {
		host.Notice.Warnf("%s; %s", fault.Cause, fault.Next)
	}
	if dir, err := settings.Cache(store.Repo); err == nil {
		rescue := checkout.Rescue(ctx, host.Notice)
		dir.Tidy(now, rescue)
		if limit, err := settings.CacheSize(store.Repo.Config); err != nil {
			host.Notice.Warn("the cache is not kept to a size", err)
		} else {
			dir.Trim(limit, began, rescue)
		}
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
	dropKilled(store, host.Notice)
	git.DropStaleSnapshots(now)
}

// dropKilled drops the open sessions that killed checks have left. The next check
// of the same content would do so, but uncommitted content seldom comes again.
func dropKilled(store *refs.Store, sink notice.Sink) {
	tips, err := store.Tips()
	if err != nil {
		return
	}
	registry := lease.In(store.Repo)
	for _, stored := range store.OpenSessions(tips, func(id objects.SessionID) bool { return !registry.Live(id) }) {
		if s := verify.Prove(stored); s.DiedOpen() && s.Request.StaysLocal() {
			_ = store.Drop(stored)
		}
	}
	workspace.Sweep(store, sink) // A check that was killed before it was opened has left files too.
}
