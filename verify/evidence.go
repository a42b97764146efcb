package verify

import (
	"cmp"
	"slices"
	"sync"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// Evidence is all that is known about one key.
type Evidence struct {
	// Key is empty if only a damaged open session tells of it.
	Key objects.Key
	// Sessions are in the order of their attempts, and then of their start.
	Sessions []*Session
	// Tip is the commit of the shard that the evidence was read from.
	Tip objects.ID

	// directories and marks are what the ledger stores, even if a tombstone hides it.
	directories []objects.SessionID
	marks       []storedMark
}

// A Reader gathers evidence from a store.
type Reader struct {
	Store *refs.Store
	// Policy says whose records count. With none, or no signers, anyone's do.
	Policy *Policy
	// Live tells whether an open session is running. With none, none is.
	Live func(objects.SessionID) bool

	// returned, if set, is told of each pruned entry that the ledger has all the same.
	returned func(objects.SessionID, *objects.Refusal)
	// takeLone is set by Skimming.
	takeLone func(LoneCheck) bool
}

// Key gathers the evidence for one key. Damage that hides whether there is any
// is an error.
func (r Reader) Key(tips refs.Tips, key objects.Key) (*Evidence, error) {
	found, err := r.Prefixes(tips, string(key))
	if err != nil {
		return nil, err
	}
	evidence := &Evidence{Key: key, Tip: tips.Ledger[key.Shard()]}
	for _, e := range found {
		evidence.Sessions = append(evidence.Sessions, e.Sessions...)
		evidence.directories = append(evidence.directories, e.directories...)
		evidence.marks = append(evidence.marks, e.marks...)
	}
	return evidence, nil
}

// KeyNow is Key at the present tips of the shards, which must include the key's.
// While Git lists them it proves what they will most likely lead to.
func (r Reader) KeyNow(key objects.Key, shards ...objects.Shard) (*Evidence, refs.Tips, error) {
	var guess refs.Tips
	var evidence *Evidence
	var ahead sync.WaitGroup
	ahead.Go(func() {
		guess = r.Store.Glance(key.Shard())
		evidence, _ = r.Key(guess, key) // an error is met again below
	})
	tips, err := r.Store.Tips(shards...)
	ahead.Wait()
	if err != nil {
		return nil, tips, err // the guess is unconfirmed
	}
	if evidence == nil || !tips.Confirms(guess)(key) {
		evidence, err = r.Key(tips, key)
	}
	return evidence, tips, err
}

// assemble proves the sessions of one key and puts its marks on them.
func (r Reader) assemble(dir *refs.Directory, open []*refs.Session) *Evidence {
	e := &Evidence{Key: dir.Key}
	for _, stored := range dir.Sessions {
		e.directories = append(e.directories, stored.ID)
	}
	byID := map[objects.SessionID]*Session{}
	for _, stored := range slices.Concat(dir.Sessions, open) {
		s := Prove(stored)
		if stored.Draft {
			s.proveDraft()
		}
		if entered := byID[s.ID]; entered != nil {
			// The ledger's copy counts, except that a receipt outranks an abandonment.
			if entered.Err == nil && entered.Receipt == nil && s.Receipt != nil {
				*entered = *s
			}
			continue
		}
		if s.Request != nil {
			e.Key = cmp.Or(e.Key, s.Request.Key)
		}
		byID[s.ID], e.Sessions = s, append(e.Sessions, s)
	}
	session := func(id objects.SessionID) *Session {
		if byID[id] == nil {
			byID[id] = &Session{ID: id}
			e.Sessions = append(e.Sessions, byID[id])
		}
		return byID[id]
	}
	// Approvals come first, because they decide who may revoke them. A tombstone
	// replaces all that is known of its session, other than the marks that follow.
	var tombstones, marks []provenMark
	for _, stored := range dir.Marks {
		m, err := proveMark(dir.Key, stored)
		if err != nil {
			session(stored.ID).Err = objects.AsRefusal(err)
			continue
		}
		e.marks = append(e.marks, storedMark{stored.ID, m.mark})
		if m.mark.PatchNote() != nil {
			continue // It is about a patch, and no session of this key.
		}
		switch m.mark.Type {
		case objects.Approved:
			session(m.mark.Session).putApproval(m, r.Policy)
		case objects.Restarted:
			session(m.mark.Session).putPruneRecord(m, r.Policy)
		case objects.Tombstone:
			tombstones = append(tombstones, m)
		default:
			marks = append(marks, m)
		}
	}
	for _, m := range tombstones {
		session(m.mark.Session).putTombstone(m, r, e.CheckName() != "")
	}
	signers := r.Policy.signersOfCheck(e.CheckName())
	abandoned := map[objects.SessionID]bool{}
	for _, m := range marks {
		id := m.mark.Session
		abandoned[id] = abandoned[id] || m.mark.Type == objects.Abandoned
		allowed := signers
		if s := byID[id]; s != nil && s.Approval != nil {
			allowed = r.Policy.approvers(*s.Approval.Approval)
		}
		if allowed.refuse(m.signature, m.mark.At) == nil {
			session(id).put(m.mark)
		}
	}
	for _, s := range e.Sessions {
		switch {
		case s.Receipt != nil:
			s.Untrusted = signers.refuse(s.signature, s.Receipt.FinishedAt)
		case s.Err == nil && s.InLedger() && !abandoned[s.ID]:
			s.Err = objects.Refuse(objects.BindingPartial,
				"it has no receipt and no binding, and was never abandoned")
		}
		s.Live = r.Live != nil && s.IsOpen() && r.Live(s.ID)
	}
	slices.SortFunc(e.Sessions, func(a, b *Session) int {
		return cmp.Or(cmp.Compare(a.Attempt(), b.Attempt()), earlier(a, b))
	})
	return e
}

// CheckName returns the name of the check that the key belongs to, or "". The
// name is part of the key, so every proven request has the same one.
func (e *Evidence) CheckName() string {
	for _, s := range e.Sessions {
		if s.Request != nil && s.Request.Key == e.Key {
			return s.Request.Semantics.Name
		}
	}
	return ""
}

// Session returns the session with this id, or nil.
func (e *Evidence) Session(id objects.SessionID) *Session {
	if i := slices.IndexFunc(e.Sessions, func(s *Session) bool { return s.ID == id }); i >= 0 {
		return e.Sessions[i]
	}
	return nil
}

// asked returns what the session's request, or else its tombstone or its claim, says of it.
func (s *Session) asked() (attempt int, fingerprint objects.Digest, supersedes []objects.SessionID) {
	switch {
	case s.Request != nil:
		return s.Request.Attempt, s.Request.Fingerprint, s.Request.Supersedes
	case s.remains != nil:
		return s.remains.Attempt, s.remains.Fingerprint, s.remains.Supersedes
	case s.Claim != nil:
		return s.Claim.Attempt, s.Claim.Fingerprint, s.Claim.Supersedes
	}
	return 0, "", nil
}

// Attempt is the session's number among its key's, or 0 if that is unknown.
func (s *Session) Attempt() int {
	attempt, _, _ := s.asked()
	return attempt
}

// Fingerprint is that of the session's request, or "" if it is unknown.
func (s *Session) Fingerprint() objects.Digest {
	_, fingerprint, _ := s.asked()
	return fingerprint
}

// StartedAt is when the session began, as far as that is known.
func (s *Session) StartedAt() objects.Time {
	if len(s.Journal) > 0 {
		return s.Journal[0].At
	}
	if mark := cmp.Or(s.Approval, s.PruneRecord, s.Tombstone, s.Claim, s.Abandonment, s.Revocation); mark != nil {
		return mark.At
	}
	return ""
}

// Kind is that of the session's request, or of the mark in its place. Any other
// session is a run, because only a run is ever claimed.
func (s *Session) Kind() objects.Kind {
	switch {
	case s.Request != nil:
		return s.Request.Kind
	case s.Approval != nil:
		return objects.Approve
	case s.PruneRecord != nil:
		return objects.Pruning
	case s.Tombstone != nil:
		return s.Tombstone.Remains.Kind
	}
	return objects.Run
}
