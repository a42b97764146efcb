package verify

import (
	"bytes"
	"cmp"
	"slices"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// What was pruned can come back without any exchange of ours, as by a plain
// "git fetch". A pass may then lack the record that withdrew it, so each lookup
// goes by the prune records of its shard.

// fewPrefixes is how many are quicker to search for in a record than it is to decode it.
const fewPrefixes = 16

// prunesFor reads the directories of prune records. For a shard in which few keys
// are wanted, it keeps only the records that may mention one of them.
func (r Reader) prunesFor(ledger refs.Shards, records []*refs.Directory, prefixes []string) map[objects.Shard]*Prunes {
	if len(records) == 0 {
		return nil
	}
	wanted := map[objects.Shard][][]byte{}
	for _, prefix := range prefixes {
		shard := objects.Shard(prefix[:2])
		wanted[shard] = append(wanted[shard], []byte(prefix[:min(len(prefix), keyDigitsInID)]))
	}
	by := r.pruners()
	prunes := map[objects.Shard]*Prunes{}
	for batch := range r.Store.ReadInBatches(records) {
		for _, dir := range batch {
			shard := dir.Key.Shard()
			if starts := wanted[shard]; len(starts) <= fewPrefixes {
				dir.Marks = slices.DeleteFunc(dir.Marks, func(m *refs.Mark) bool { return !mayMention(m, starts...) })
			}
			prunes[shard] = Shard{r.Store, shard, ledger[shard]}.prunesAmong(dir.Marks, dir.Err, by)
		}
	}
	return prunes
}

func mayMention(m *refs.Mark, texts ...[]byte) bool {
	isThere := func(text []byte) bool { return bytes.Contains(m.Record.Data, text) }
	return m.Err != nil || slices.ContainsFunc(texts, isThere)
}

// refuseHidden refuses a check's pass that an unreadable record may have taken, together with
// what withdrew it. Any other session has a tombstone under its own key. The prunes may be nil.
func (r Reader) refuseHidden(p *Prunes, e *Evidence) error {
	if p == nil || len(p.unreadable) == 0 || !slices.ContainsFunc(e.Sessions, (*Session).isPass) {
		return nil
	}
	for _, m := range p.unreadable {
		if m.ID == "" {
			return m.Err
		}
		if mayMention(m.Mark, []byte(e.Key.Prefix())) && !p.isRevoked(r, m.ID) {
			refusal := (&Session{ID: m.ID, Err: m.fault}).Refusal()
			refusal.Cause = "a prune record that may withdraw a pass cannot be read: " + refusal.Cause
			return refusal
		}
	}
	return nil
}

// assembleWithout is assemble, less what the shard's prunes have taken. They may be nil.
func (r Reader) assembleWithout(p *Prunes, dir *refs.Directory, open []*refs.Session) *Evidence {
	if p == nil || p.IsEmpty() {
		return r.assemble(dir, open)
	}
	isTaken := func(id objects.SessionID) bool {
		taken := p.Take(id)
		if taken && r.returned != nil {
			r.returned(id, Returned(refs.Ledger(p.shard.Name), "REMOTE"))
		}
		return taken
	}
	dir.Sessions = slices.DeleteFunc(dir.Sessions, func(s *refs.Session) bool { return isTaken(s.ID) })
	dir.Marks = slices.DeleteFunc(dir.Marks, func(m *refs.Mark) bool { return isTaken(m.ID) })
	e := r.assemble(dir, open)
	e.Sessions = slices.DeleteFunc(e.Sessions, p.outdates)
	for _, id := range e.directories {
		record := p.unconfirmed(id)
		if record == nil {
			continue
		}
		// Whoever is no admin now must not be able to hide a failure, so only a pass is set aside.
		if s := e.Session(id); s.isPass() {
			s.Revocation = cmp.Or(s.Revocation, record.Mark)
		}
		if r.returned != nil {
			r.returned(id, ReturnedDespite(record.Mark, refs.Ledger(p.shard.Name), "REMOTE"))
		}
	}
	return e
}

func (s *Session) isPass() bool { return s.Kind() == objects.Check && s.CheckState() == StatePassed }

// outdates reports whether the session is the draft of a check whose key was pruned
// after it. What disproved the draft may have gone.
func (p *Prunes) outdates(s *Session) bool {
	if !s.IsDraft() || s.Receipt == nil || s.Kind() != objects.Check {
		return false
	}
	return slices.ContainsFunc(p.records, func(r *pruneRecord) bool {
		return s.Receipt.FinishedAt < r.At && r.Prune.TakesUnder(s.Request.Key) && r.counts()
	})
}
