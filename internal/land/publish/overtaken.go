package publish

import (
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// abandonOvertaken gives up the queued publications that can no longer move the
// branch forward. Their commits are now part of it, or were amended or rebased
// into the one just published. One that cannot be given up just stays queued.
func (w *publisher) abandonOvertaken(author journal.Author, published *objects.Receipt) {
	tips, err := w.store.Tips()
	if err != nil {
		return
	}
	registry := lease.In(w.store.Repo)
	for _, stored := range w.store.OpenSessions(tips, func(id objects.SessionID) bool { return !registry.Live(id) }) {
		s := verify.Prove(stored)
		if s.Verdict() != verify.Queued || s.Request.Key == published.Key || !w.overtakes(s.Request) {
			continue
		}
		l := registry.NewLease()
		if l.LockKey(s.ID.Prefix()) == nil {
			_ = journal.Abandon(w.store, author, s, s.Request.Key, "overtaken by "+string(published.Publication.ID))
		}
		l.Release()
	}
	workspace.Sweep(w.store, w.notice)
}

func (w *publisher) overtakes(queued *objects.Request) bool {
	if queued.Semantics.Ref != text.Name(w.ref) || queued.Semantics.Remote != text.Name(w.remote.URL) {
		return false
	}
	isAhead, err := w.store.Repo.IsAncestor(w.commit.ID, queued.StartHead)
	return err == nil && !isAhead
}
