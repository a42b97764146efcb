package capture

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"example.com/git-pncc/internal/agent/blame"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// defaultTip is the commit of the remote's default branch, if there is one.
func (p Push) defaultTip() objects.ID { return p.Theirs[gate.DefaultRef(p.Theirs)] }

// isProposed reports whether a ref is a branch that may yet be merged in another shape.
func (p Push) isProposed(ref string) bool {
	to := gate.DestinationAmong(p.Theirs, ref)
	return strings.HasPrefix(ref, git.BranchPrefix) && p.defaultTip() != "" && to.DefaultBranch != ref
}

// commitNotes returns the notes on the patches of single commits, and of whole runs. A commit
// that names its session needs none on the default branch, where its message stays.
func (p *Parcel) commitNotes() (notes []objects.PatchNote, err error) {
	mayChange := slices.ContainsFunc(slices.Collect(maps.Keys(p.push.Tips)), p.push.isProposed)
	commits := lists.Filter(p.commits, func(m *verify.Making) bool {
		return len(m.Ties) > 0 && len(m.Parents) > 0 && (mayChange || !m.IsNamedRightly())
	})
	if len(commits) == 0 {
		return nil, nil
	}
	patches, err := p.store.Repo.PatchIDs(lists.Map(commits, (*verify.Making).Span))
	if err != nil {
		return nil, err
	}
	for _, m := range commits {
		if first := m.Ties[0]; m.IsNamedRightly() && first.Session.Receipt.Patch != nil {
			notes = append(notes, p.keptNotes(m, first.Session.Receipt.Patch.ID)...)
		}
		kept := p.keptNotes(m, patches[m.ID])
		if len(kept) == 0 && mayChange && len(m.Parents) == 1 {
			// It was changed since its sessions made it, or was made in another clone.
			if kept, err = p.describe(m.Span(), []objects.ID{m.ID}); err != nil {
				return notes, err
			}
		}
		notes = append(notes, kept...)
	}
	return notes, nil
}

// keptNotes returns the notes on a patch that tell of a commit's own sessions, and of no commit that stays at home.
func (p *Parcel) keptNotes(m *verify.Making, patch objects.ID) (notes []objects.PatchNote) {
	shared := map[objects.SessionID]*verify.Session{}
	for _, tie := range m.Ties {
		if s := cmp.Or(p.captures[tie.ID], tie.Session); p.captures[tie.ID] != nil || s != nil && !s.IsDraft() {
			shared[s.ID] = s
		}
	}
	for _, note := range p.store.KeptNotes(patch) {
		s := shared[note.Sessions[0]]
		if s != nil && s.Kind() == objects.Capture {
			note.Commit = m.ID
		}
		if s != nil || note.Files != nil {
			notes = append(notes, note)
		}
	}
	return notes
}

// maxBranch is the most commits of a branch whose whole change gets a note.
const maxBranch = 1000

// branchNotes describes a branch's whole change against the default branch, and against
// the nearest other one, since a forge squashes it into either.
func (p *Parcel) branchNotes(ref string) (notes []objects.PatchNote, err error) {
	if !p.push.isProposed(ref) {
		return nil, nil
	}
	repo, tip := p.store.Repo, p.push.Tips[ref]
	others := maps.Clone(p.push.Theirs)
	maps.DeleteFunc(others, func(name string, id objects.ID) bool { return name == ref || id == tip })
	var bases []objects.ID
	for _, targets := range [][]objects.ID{{p.push.defaultTip()}, lists.Set(slices.Collect(maps.Values(others)))} {
		base, commits, err := repo.Fork(tip, targets, maxBranch)
		if err != nil {
			return notes, err
		}
		isTip := func(m *verify.Making) bool { return m.ID == tip }
		isNoted := len(commits) == 1 && slices.ContainsFunc(p.commits, isTip)
		if isNoted || base == "" || slices.Contains(bases, base) {
			continue
		}
		bases = append(bases, base)
		found, err := p.describe(git.Span{Base: base, Tip: tip}, commits)
		if notes = append(notes, found...); err != nil {
			return notes, err
		}
	}
	return notes, nil
}

// describe makes the note on a change, unless no session has a part in it.
func (p *Parcel) describe(span git.Span, ids []objects.ID) ([]objects.PatchNote, error) {
	commits, err := p.store.Repo.Commits(ids)
	namesOne := slices.ContainsFunc(commits, func(c git.Commit) bool { return len(c.Message.Sessions()) > 0 })
	if _, keeps := p.store.KeptSince(); err != nil || !namesOne && !keeps {
		return nil, err
	}
	later := git.Revisions([]objects.ID{span.Tip}, span.Base)
	found, err := makers(p.store, ids, later)
	lacksSession := func(c git.Commit) bool { return len(found.Of[c.ID].Unproven()) > 0 }
	if err == nil && slices.ContainsFunc(commits, lacksSession) && p.push.Fetch != nil {
		// A teammate has worked on the branch too.
		err = p.push.Fetch(func(store *refs.Store, ledger refs.Shards) {
			_, _ = verify.Reader{Store: store}.Makers(refs.Tips{Ledger: ledger}, commits, verify.Inquiry{Later: later})
		})
	}
	hasSession := func(c git.Commit) bool { return len(found.Of[c.ID].Ties) > 0 }
	if err != nil || !slices.ContainsFunc(commits, hasSession) {
		return nil, err
	}
	note, err := blame.Note(p.store, span)
	if note == nil {
		return nil, err
	}
	return []objects.PatchNote{*note}, nil
}

// enterNotes enters the notes that the ledger lacks.
func enterNotes(store *refs.Store, notes []objects.PatchNote) error {
	if len(notes) == 0 {
		return nil
	}
	by, err := settings.Attribution(store.Repo.Config, nil)
	if err != nil {
		return err
	}
	author, err := authorOf(store.Repo, by)
	if err != nil {
		return err
	}
	for _, note := range notes {
		err = errors.Join(err, enterNote(store, author, note))
	}
	return err
}

// enterNote does nothing if the ledger has a note that says the same, if of another commit.
func enterNote(store *refs.Store, author journal.Author, note objects.PatchNote) error {
	record, err := note.Mark()
	if err != nil {
		return err
	}
	ledger := store.Glance(record.Key.Shard()).Ledger
	known, err := verify.Reader{Store: store}.PatchNotes(ledger, []objects.ID{note.ID})
	if err != nil || slices.ContainsFunc(known[note.ID], note.SaysSameAs) {
		return err
	}
	mark, err := author.Mark(store, record)
	if err != nil {
		return err
	}
	subject := objects.Message("Note patch " + note.ID)
	return store.Enter(refs.Addition{Key: record.Key, Marks: []*refs.Mark{mark}, Subject: subject})
}
