package blame

import (
	"cmp"
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// evidence is what the ledger says about some commits.
type evidence struct {
	repo    *git.Repo
	commits map[objects.ID]*authorship
	// sessions holds the proven runs and captures that made a commit.
	sessions map[objects.SessionID]*verify.Session
	// captures holds the captures among them by the tree of their commit.
	captures map[objects.ID][]*verify.Session
	unproven map[objects.SessionID]bool
	damage   error
}

// gather ties commits to their sessions. The history that revs select is searched
// for the checkpoints of commits that a run's command made itself.
func gather(reader verify.Reader, ledger refs.Shards, commits []git.Commit, revs []string) (*evidence, error) {
	e := &evidence{
		repo:     reader.Store.Repo,
		commits:  map[objects.ID]*authorship{},
		sessions: map[objects.SessionID]*verify.Session{},
		captures: map[objects.ID][]*verify.Session{},
		unproven: map[objects.SessionID]bool{},
	}
	cut, err := e.repo.ShallowCommits()
	if err != nil {
		return nil, err
	}
	var prefixes []string
	for _, commit := range commits {
		c := &authorship{Commit: commit, cut: cut[commit.ID]}
		c.sessions = slices.Compact(slices.Sorted(slices.Values(commit.Message.Sessions())))
		e.commits[commit.ID] = c
		for _, id := range c.sessions {
			prefixes = append(prefixes, id.Prefix())
		}
		_, key := objects.CaptureKey(commit.Tree)
		prefixes = append(prefixes, key.Prefix())
	}
	inner, err := findInnerCommits(e.repo, e.commits, revs)
	if err != nil {
		return nil, err
	}
	for _, c := range inner {
		prefixes = append(prefixes, c.session.Prefix())
	}
	e.read(reader, refs.Tips{Ledger: ledger}, prefixes)

	same, err := e.samePatches(inner)
	if err != nil {
		return nil, err
	}
	for _, c := range e.commits {
		e.tie(c, same)
	}
	for _, c := range inner {
		if run := e.sessions[c.session]; run != nil && c.madeBy(run, same) {
			e.commits[c.id].run = runOrigin(run, Exact)
		}
	}
	return e, nil
}

// read proves the sessions of the keys with these prefixes, and keeps those that count.
func (e *evidence) read(reader verify.Reader, tips refs.Tips, prefixes []string) {
	keep := func(found *verify.Evidence) {
		for _, s := range found.Sessions {
			counts := s.Verdict() == verify.Bound && s.Untrusted == nil && s.Journal.Has(objects.CheckpointCommitted)
			if !counts || e.sessions[s.ID] != nil {
				continue
			}
			e.sessions[s.ID] = s
			if s.Kind() == objects.Capture {
				tree := s.Request.Semantics.Tree
				e.captures[tree] = append(e.captures[tree], s)
			}
		}
	}
	prefixes = slices.Compact(slices.Sorted(slices.Values(prefixes)))
	e.damage = reader.Each(tips, prefixes, keep)
	if e.damage == nil {
		return
	}
	// One damaged key hides its whole batch, so each key gets a try of its own.
	for _, prefix := range prefixes {
		_ = reader.Each(tips, []string{prefix}, keep) // The damage is noted already.
	}
}

// tie sorts the sessions of a commit by what they show about its lines.
func (e *evidence) tie(c *authorship, same map[tie]int) {
	sessions := map[objects.SessionID]*verify.Session{}
	for _, s := range e.captures[c.Tree] {
		// A person may reach the same tree again from another parent.
		if s.Receipt.Repository.Head == c.ID || s.Request.StartHead == c.span().Base {
			sessions[s.ID] = s
		}
	}
	for _, id := range c.sessions {
		if s := e.sessions[id]; s != nil {
			sessions[id] = s
		} else {
			e.unproven[id] = true
			c.unproven = true
		}
	}
	// In a squash, the latest session has the best claim to a line.
	newestFirst := func(a, b *verify.Session) int {
		return cmp.Or(cmp.Compare(b.Receipt.FinishedAt, a.Receipt.FinishedAt), cmp.Compare(a.ID, b.ID))
	}
	for _, s := range slices.SortedFunc(maps.Values(sessions), newestFirst) {
		samePatch := same[tie{c.ID, s.ID}] > 0
		switch isCapture := s.Kind() == objects.Capture; {
		case isCapture && s.Request.Semantics.Tree == c.Tree:
			c.inPlace = append(c.inPlace, captureRecord(s))
		case c.cut:
			// Git blames all older lines on this commit too, so it has more than the session's.
		case isCapture:
			moved := captureRecord(s)
			moved.samePatch = samePatch
			c.moved = append(c.moved, moved)
		case samePatch:
			c.run = runOrigin(s, Exact)
		default:
			c.named = append(c.named, s)
		}
	}
}
