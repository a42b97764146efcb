package attempt

import (
	"context"
	"errors"
	"slices"

	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// newSession starts the next attempt, or takes a queued one up again.
func (c *lifecycle) newSession(l *lease.Lease, found *lookup) (*session.Session, error) {
	if err := c.checkAuthor(found.ask); err != nil {
		return nil, err
	}
	if err := l.Inherit(); err != nil {
		return nil, err
	}
	if found.judgement.Verdict == verify.Queued {
		return session.Resume(c.host, found.judgement.Session)
	}
	request := found.ask.Request
	request.Session = objects.NewSessionID(request.Key)
	request.Attempt = found.judgement.Attempts + 1
	for _, s := range found.judgement.Current {
		if !s.IsDraft() {
			request.Supersedes = append(request.Supersedes, s.ID)
		}
	}
	slices.Sort(request.Supersedes)
	return session.New(c.host, &request)
}

// checkAuthor finds out, before anything starts, whether a receipt could be issued.
func (c *lifecycle) checkAuthor(ask Ask) error {
	author := c.host.Author
	if err := author.NeedHuman(); err != nil {
		return err
	}
	if ask.Request.Kind.Repeatable() {
		return author.WarnOfTrust(ask.Policy, ask.Request.Semantics.Name, c.host.Notice)
	}
	return author.NeedTrust(ask.Policy)
}

// open makes the session's first three events durable. With an arbiter, the
// third waits until the claim is won.
//
// A check's first attempt has no side effect to guard, and no earlier pass to keep from
// being replayed. So its session stores them only if its command lasts.
func (c *lifecycle) open(ctx context.Context, found *lookup, s *session.Session) error {
	j := s.Journal
	if isResumed := j.Saved != nil; isResumed {
		return nil
	}
	tip, err := c.abandonDead(found, j.Request)
	if err != nil {
		return err
	}
	root, err := rootOf(c.host.Store, found.ask)
	if err != nil {
		return err
	}
	opened := objects.EventData{Repository: root}
	if j.Request.ID == "" && found.keyHead != found.ask.Head.ID {
		opened.KeyHead = found.keyHead
	}
	j.Add(objects.SessionOpened, opened)
	j.Add(objects.LeaseAcquired, objects.EventData{Lease: objects.NewLeaseID(), Isolated: s.Workspace.Isolated()})
	if c.arbiter != nil {
		if err := j.Save(); err != nil {
			return err
		}
		mark, err := c.host.Author.Mark(c.host.Store, c.arbiter.claimFor(j.Request))
		if err != nil {
			return err
		}
		if err := c.arbiter.claim(ctx, tip, mark, j); err != nil {
			return err
		}
	}
	j.Add(objects.OrganActivated, objects.EventData{})
	c.work.Activate(j)
	if j.Request.Kind.Repeatable() && j.Request.Attempt == 1 {
		return nil
	}
	return j.Save()
}

// rootOf returns the commit that identifies the repository, or "" if there is no history yet.
func rootOf(store *refs.Store, ask Ask) (objects.ID, error) {
	commit := ask.Head
	if ask.Uncommitted {
		parents, err := store.Repo.Commits(commit.Parents)
		if len(parents) == 0 {
			return "", err
		}
		commit = parents[0]
	}
	return store.Repo.Root(commit, store.LocalPath("root"))
}

// abandonDead enters as abandoned the sessions without a receipt that the next
// attempt replaces. It returns the commit that the key's shard is then at.
func (c *lifecycle) abandonDead(found *lookup, next *objects.Request) (objects.ID, error) {
	add := refs.Addition{Key: next.Key, Subject: journal.Subject("Make way for", next)}
	for _, s := range found.judgement.Current {
		if !needsAbandoning(s) {
			continue
		}
		mark, err := c.host.Author.Mark(c.host.Store, objects.Mark{
			Type: objects.Abandoned, Key: next.Key, Session: s.ID,
			Reason: "superseded by session " + string(next.Session),
		})
		if err != nil {
			return "", err
		}
		add.Marks = append(add.Marks, mark)
		if s.IsOpen() {
			add.Sessions = append(add.Sessions, s.Stored)
		}
	}
	if len(add.Marks) == 0 {
		return found.evidence.Tip, nil
	}
	// A claim must rest on the very commit that was judged, so nothing may slip in between.
	tip, err := c.host.Store.EnterAt(found.evidence.Tip, add)
	if errors.Is(err, refs.ErrMoved) {
		return "", lease.ErrRetry
	} else if err != nil {
		return "", err
	}
	workspace.Sweep(c.host.Store, c.host.Notice)
	return tip, nil
}

func needsAbandoning(s *verify.Session) bool {
	switch {
	case s.Receipt != nil || s.Revocation != nil || s.Tombstone != nil:
		return false
	case s.IsOpen():
		return true
	}
	// Work that may run unsigned would abandon the same session again and
	// again, since its mark does not count.
	return s.Abandonment == nil && s.Kind().Commits()
}

// withdraw ends a session whose work gave no outcome. A command that could not
// be started leaves no trace, except to cancel its claim.
func (c *lifecycle) withdraw(ctx context.Context, s *session.Session) {
	var err error
	switch {
	case s.Journal.Request.Kind.Resumable():
	case c.arbiter != nil:
		err = s.Journal.Abandon(c.host.Author, "its command could not be started")
		c.arbiter.Report(ctx, s.ID)
	default:
		err = errors.Join(c.host.Store.SetSide(refs.Kept, s.ID, ""), s.Journal.Drop())
	}
	if err != nil {
		c.host.Notice.Warn("session "+string(s.ID)+" stays open", err)
	}
}
