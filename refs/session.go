package refs

import (
	"cmp"
	"maps"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// A Session is a session's directory as it is stored, none of it proven. A
// file that is absent has an empty id.
type Session struct {
	ID objects.SessionID
	// Key is the ledger directory that holds it, and empty for an open session.
	Key objects.Key
	// Commit is what its own ref pointed at when it was last read or written.
	Commit objects.ID
	// Draft is set if that ref is a draft's, and not an open session's.
	Draft bool
	// Capture is set if the draft is under the ref of a capture.
	Capture bool

	Request, Receipt, Signature, Binding objects.Object
	Journal                              []objects.Object
	// Err says why the directory cannot be read whole, or is not a session's.
	Err error

	tree   objects.ID
	stored map[objects.ID]bool
}

// OpenSessions reads the open sessions that keep accepts.
func (s *Store) OpenSessions(tips Tips, keep func(objects.SessionID) bool) []*Session {
	return s.sessionsAt(tips.Open, keep, false)
}

// ref is the name of the ref that holds a session outside the ledger.
func (d *Session) ref() string {
	switch {
	case d.Capture:
		return captureRef(d.ID)
	case d.Draft:
		return draftRef(d.ID)
	}
	return openRef(d.ID)
}

// sessionsAt reads sessions that each have a ref of their own.
func (s *Store) sessionsAt(
	tips map[objects.SessionID]objects.ID, keep func(objects.SessionID) bool, drafts bool,
) []*Session {
	var sessions []*Session
	for _, id := range slices.Sorted(maps.Keys(tips)) {
		if keep(id) {
			sessions = append(sessions, &Session{ID: id, Commit: tips[id], Draft: drafts})
		}
	}
	commits := s.commits(lists.Map(sessions, func(d *Session) objects.ID { return d.Commit }))
	for _, d := range sessions {
		d.tree = commits[d.Commit].value.Tree
		d.Err = commits[d.Commit].err
		if d.Commit == "" {
			d.Err = BrokenRef(d.ref())
		}
		s.readSession(d)
	}
	return sessions
}

// readSession fills in one session under the limits of a session. It returns
// how many entries and bytes that took.
func (s *Store) readSession(d *Session) (entries, size int) {
	left := sessionAllowance()
	s.readSessions(left, []*Session{d})
	full := sessionAllowance()
	for _, file := range append([]objects.Object{d.Request, d.Receipt, d.Signature, d.Binding}, d.Journal...) {
		size += len(file.Data)
	}
	if left.exceeded() {
		size += refusalCost
	} else {
		size += full.treeBytes - left.treeBytes
	}
	return full.entries - left.entries, size
}

// readSessions fills in sessions from their trees, in three round trips for all.
// A session that the allowance does not cover gets an error or is left unread.
func (s *Store) readSessions(left *allowance, sessions []*Session) {
	var files fileList
	dirs := s.treesWithin(left, lists.Map(sessions, func(d *Session) objects.ID { return d.tree }))
	journals := make([]objects.ID, len(sessions))
	for i, d := range sessions {
		left.entries -= len(dirs[d.tree].value)
		if d.Err == nil && left.entries >= 0 {
			journals[i] = d.wantRecords(dirs[d.tree], &files)
		}
	}
	events := s.treesWithin(left, journals)
	for i, d := range sessions {
		left.entries -= len(events[journals[i]].value)
		if d.Err == nil && left.entries >= 0 {
			d.wantJournal(events[journals[i]], &files)
		}
	}
	if left.entries >= 0 {
		files.read(s.reader, &left.fileBytes)
	}
}

// wantRecords adds the files of a session's tree to the list, and returns the journal's tree.
func (d *Session) wantRecords(dir result[objects.Tree], files *fileList) (journal objects.ID) {
	d.Err = dir.err
	var stray string
	for _, entry := range dir.value {
		file := d.file(entry.Name)
		switch {
		case file != nil:
			files.add(entry, file, &d.Err)
		case entry.Name == journalDir && entry.IsDir():
			journal = entry.ID
		default:
			stray = entry.Name
		}
	}
	if stray != "" {
		d.Err = objects.Refuse(objects.RecordInvalid, "%q does not belong in a record", stray)
	}
	return journal
}

func (d *Session) wantJournal(journal result[objects.Tree], files *fileList) {
	d.Err = journal.err
	if len(journal.value) > objects.MaxEvents {
		d.Err = objects.Refuse(objects.LimitExceeded, "the journal has more than %d events", objects.MaxEvents)
		return
	}
	d.Journal = make([]objects.Object, len(journal.value))
	for i, entry := range journal.value {
		if entry.Name != eventFile(i+1) {
			d.Err = objects.Refuse(objects.JournalBroken,
				"the journal has %q in place of %s", entry.Name, eventFile(i+1))
			return
		}
		files.add(entry, &d.Journal[i], &d.Err)
	}
}

func (d *Session) file(name string) *objects.Object {
	switch name {
	case requestFile:
		return &d.Request
	case receiptFile:
		return &d.Receipt
	case signatureFile:
		return &d.Signature
	case bindingFile:
		return &d.Binding
	}
	return nil
}

// encode returns d's tree, and the objects of it that the repository may lack.
func (d *Session) encode(format objects.Format) (objects.Object, []objects.Object) {
	all := slices.Clone(d.Journal)
	events := make(objects.Tree, len(d.Journal))
	for i, event := range d.Journal {
		events[i] = event.Entry(eventFile(i + 1))
	}
	journal := format.Tree(events)
	entries := objects.Tree{journal.Entry(journalDir)}
	for _, name := range []string{requestFile, receiptFile, signatureFile, bindingFile} {
		if file := *d.file(name); file.ID != "" {
			entries, all = append(entries, file.Entry(name)), append(all, file)
		}
	}
	tree := format.Tree(entries)
	return tree, slices.DeleteFunc(append(all, journal, tree), func(o objects.Object) bool { return d.stored[o.ID] })
}

// Extended returns a copy of d that can grow without changing d.
func (d *Session) Extended() *Session {
	next := *d
	next.Journal = slices.Clip(d.Journal)
	next.stored = map[objects.ID]bool{}
	if d.Commit != "" {
		for _, o := range append(slices.Clip(d.Journal), d.Request) {
			next.stored[o.ID] = true
		}
	}
	return &next
}

// Save makes d durable under its open ref, provided that the ref is still
// where d found it. If more is set, another write is sure to follow.
func (s *Store) Save(d *Session, more bool) error {
	s.writer.Ahead = more
	defer func() { s.writer.Ahead = false }()
	return s.save(d, nil)
}

func (s *Store) save(d *Session, alongside []objects.Object) error {
	tree, batch := d.encode(s.Repo.Format)
	commit := s.newCommit(tree.ID, objects.Message("Session "+d.ID), nil)
	if err := s.Write(slices.Concat(batch, alongside, []objects.Object{commit})); err != nil {
		return err
	}
	if err := s.Update(git.Update{Name: d.ref(), Old: d.Commit, New: commit.ID}); err != nil {
		return err
	}
	d.Commit = commit.ID
	return nil
}

// Write stores objects while the process that will name them starts.
func (s *Store) Write(batch []objects.Object) error {
	prepared := make(chan error, 1)
	go func() { prepared <- s.Prepare() }()
	return cmp.Or(s.writer.Write(batch), <-prepared)
}

// IsCurrent reports whether d's own ref is still where d found it. It starts no process.
func (s *Store) IsCurrent(d *Session) bool { return s.reader.Resolve(d.ref()) == d.Commit }

// Drop deletes d's own ref.
func (s *Store) Drop(d *Session) error {
	return s.Update(git.Update{Name: d.ref(), Old: d.Commit})
}

// DropIfUnreadable deletes d's open ref if it leads to no commit.
func (s *Store) DropIfUnreadable(d *Session) error {
	if d.Commit == "" {
		return s.Repo.RemoveBrokenRef(openRef(d.ID))
	}
	if _, readable := s.Repo.Lookup(string(d.Commit)); readable {
		return nil
	}
	return s.Drop(d)
}
