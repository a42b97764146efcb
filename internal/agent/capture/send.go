package capture

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Push is commits that a remote gets, or has got.
type Push struct {
	// Tips has the refs that are pushed, and their commits.
	Tips git.Refs
	// Theirs has the remote's HEAD and branches.
	Theirs git.Refs
	// Known lists the commits whose history has been dealt with.
	Known []objects.ID
	// Fetch, if set, brings the records that a judge looks for from the remote.
	Fetch func(exchange.Judge) error
}

// A Parcel is what must enter the ledger, so that it goes with some commits: their
// captures, and the notes by which they are found once their messages are lost.
type Parcel struct {
	// Trimmed is set if a capture has been given a new receipt.
	Trimmed bool

	store   *refs.Store
	push    Push
	commits []*verify.Making
	// captures has each under the id that it had before it was trimmed.
	captures map[objects.SessionID]*verify.Session
	// damage is set if a part of the ledger may hide more.
	damage error
}

// Pack finds what goes with a push that the gate lets through. Nothing enters the ledger yet.
func Pack(store *refs.Store, push Push) (*Parcel, error) {
	p := &Parcel{store: store, push: push, captures: map[objects.SessionID]*verify.Session{}}
	since, keeps := store.KeptSince()
	if !keeps {
		return p, nil
	}
	revs := git.Revisions(slices.Collect(maps.Values(push.Tips)), push.Known...)
	history, err := store.Repo.Ancestry(revs, since.Unix())
	if err != nil {
		return nil, err
	}
	found, err := makers(store, slices.Sorted(maps.Keys(history)), revs)
	if err != nil {
		return nil, err
	}
	p.commits, p.damage = slices.Collect(maps.Values(found.Of)), found.Damage
	slices.SortFunc(p.commits, func(a, b *verify.Making) int { return cmp.Compare(a.ID, b.ID) })
	carriers := map[objects.SessionID][]carrier{}
	for _, m := range p.commits {
		for _, tie := range m.Ties {
			if carries(tie) && tie.Session.IsDraft() {
				carriers[tie.ID] = append(carriers[tie.ID], carrier{m.Commit, tie})
			}
		}
	}
	for id, its := range carriers {
		if p.captures[id], err = trim(store, its[0].Session, its); err != nil {
			return nil, err
		}
		p.Trimmed = p.Trimmed || p.captures[id] != its[0].Session
	}
	return p, nil
}

func makers(store *refs.Store, ids []objects.ID, later []string) (verify.Makings, error) {
	if len(ids) == 0 {
		return verify.Makings{}, nil
	}
	commits, err := store.Repo.Commits(ids)
	if err != nil {
		return verify.Makings{}, err
	}
	return makersOf(store, commits, verify.Inquiry{Later: later})
}

// Send enters the parcel in the ledger. A gate may rely on a capture, and none on a note,
// so a note that cannot be made is only warned of.
func (p *Parcel) Send(warn func(what string, cause error)) error {
	for _, s := range p.captures {
		if err := journal.Bind(p.store, s); err != nil {
			return err
		}
	}
	notes, err := p.commitNotes()
	for _, name := range slices.Sorted(maps.Keys(p.push.Tips)) {
		found, failure := p.branchNotes(name)
		notes, err = append(notes, found...), errors.Join(err, failure)
	}
	if err = errors.Join(err, enterNotes(p.store, notes)); err != nil {
		warn("blame may not know the authors after a squash", err)
	}
	return nil
}

// SendPushed enters in the ledger what goes with the commits that a remote has already.
// They may have been pushed without our hook.
func SendPushed(ctx context.Context, store *refs.Store, remote *exchange.Remote, sink notice.Sink) error {
	if err := Finish(store); err != nil {
		sink.Warn("a commit has no capture", err)
	}
	if _, keeps := store.KeptSince(); !keeps {
		return nil
	}
	theirs, err := remote.List(ctx, "HEAD", git.BranchPrefix+"*")
	if err != nil {
		return err
	}
	// Whatever fails here must not keep the ledger from being exchanged, or repaired.
	if err := sendWith(store, theirs, sink); err != nil {
		sink.Warn("captures are not sent", err)
	}
	return nil
}

// sendWith sends what goes with those of a remote's branches that this repository has.
func sendWith(store *refs.Store, theirs git.Refs, sink notice.Sink) error {
	known := store.Examined()
	tips := maps.Clone(theirs)
	maps.DeleteFunc(tips, func(name string, id objects.ID) bool {
		_, present := store.Repo.Lookup(string(id))
		return name == "HEAD" || !present
	})
	all := slices.Collect(maps.Values(tips))
	maps.DeleteFunc(tips, func(_ string, id objects.ID) bool { return slices.Contains(known, id) })
	parcel, err := Pack(store, Push{Tips: tips, Theirs: theirs, Known: known})
	if err != nil {
		return err
	}
	// Others describe their own branches.
	ours, err := store.Repo.Refs(git.BranchPrefix)
	if err != nil {
		return err
	}
	local := slices.Collect(maps.Values(ours))
	isTheirs := func(name string, id objects.ID) bool { return ours[name] == "" && !slices.Contains(local, id) }
	maps.DeleteFunc(parcel.push.Tips, isTheirs)
	if err := parcel.Send(sink.Warn); err != nil || parcel.damage != nil {
		return err
	}
	store.SetExamined(all)
	return nil
}
