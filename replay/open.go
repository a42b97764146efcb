package replay

import (
	"context"
	"errors"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// open makes the session's first three events durable. Under a remote, the
// third waits until the claim is won.
func (p *pass) open(ctx context.Context, s *session) error {
	if s.saved != nil {
		return nil // a publication resumes
	}
	if err := p.abandonDead(s); err != nil {
		return err
	}
	root, err := p.repo().Root(p.head, p.Store.LocalPath("root"))
	if err != nil {
		return err
	}
	opened := objects.EventData{Repository: root}
	if p.request.ID == "" && p.keyHead != p.head.ID {
		opened.KeyHead = p.keyHead
	}
	s.add(objects.SessionOpened, opened)
	s.add(objects.LeaseAcquired, objects.EventData{Lease: objects.NewLeaseID(), Isolated: s.site.Isolated})
	if p.arbiter != nil {
		if err := s.save(); err != nil {
			return err
		}
		if err := p.arbiter.claim(ctx, p, s); err != nil {
			return err
		}
	}
	s.add(objects.OrganActivated, objects.EventData{})
	p.work.activate(s)
	return s.save()
}

// abandonDead enters the sessions that the new attempt replaces, and that have
// no receipt, as abandoned.
func (p *pass) abandonDead(next *session) error {
	add := refs.Addition{Key: p.request.Key, Subject: subject("Make way for", next.request)}
	for _, s := range p.Current {
		// An unsigned check would abandon the same session again and again.
		if s.Receipt != nil || s.Revocation != nil || !s.IsOpen() && (s.Abandonment != nil || s.Kind() != objects.Run) {
			continue
		}
		mark, err := p.mark(objects.Mark{Type: objects.Abandoned, Key: add.Key, Session: s.ID, Reason: "superseded by session " + string(next.id)})
		if err != nil {
			return err
		}
		if add.Marks = append(add.Marks, mark); s.IsOpen() {
			add.Sessions = append(add.Sessions, s.Stored)
		}
	}
	if len(add.Marks) == 0 {
		return nil
	}
	// A claim must rest on the very commit that was judged, so nothing may slip in between.
	tip, err := p.Store.EnterAt(p.evidence.Tip, add)
	if errors.Is(err, refs.ErrMoved) {
		return errAgain
	} else if err != nil {
		return err
	}
	p.evidence.Tip = tip
	p.sweep()
	return nil
}

// withdraw ends a session whose work gave no outcome. A command that could not
// be started leaves no trace; a publication stays queued.
func (p *pass) withdraw(ctx context.Context, s *session, cause error) error {
	if s.request.Kind == objects.Publish {
		return cause
	}
	var err error
	if p.arbiter != nil {
		err = p.giveUp(s.saved, s.request.Key, "its command could not be started")
		p.arbiter.report(ctx, s.id)
	} else {
		err = errors.Join(p.Store.SetSide(refs.Kept, s.id, ""), p.Store.Drop(s.saved.Stored))
	}
	if s.finished = err == nil; err != nil {
		p.warn("session "+string(s.id)+" stays open", err)
	}
	return cause
}
