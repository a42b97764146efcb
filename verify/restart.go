package verify

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// This file has the one exception to the rule that a ledger only grows. Fetches,
// repairs, the server's hook and verify --strict all ask it what a shard may lack.

// Prunes are the prune records in one commit of a shard.
type Prunes struct {
	shard   Shard
	records []*pruneRecord
	// revocations are the marks that name one of the records.
	revocations []storedMark
	// unreadable are the marks that cannot be decoded.
	unreadable []unreadableMark
}

// An unreadableMark may be a prune record. One without an id stands for all, if they cannot be listed.
type unreadableMark struct {
	*refs.Mark
	fault *objects.Refusal
}

// fault says why the first of the unreadable marks is so, or returns nil.
func (p *Prunes) fault() *objects.Refusal {
	if len(p.unreadable) == 0 {
		return nil
	}
	return p.unreadable[0].fault
}

// A pruneRecord is judged only when it is needed, since that takes a signature and a policy.
type pruneRecord struct {
	*objects.Mark
	stored *refs.Mark
	proven func() (provenMark, error)
	// refusal says why the record does not count.
	refusal   func() *objects.Refusal
	authority func() authority
}

func (r *pruneRecord) counts() bool { return r.refusal() == nil }

// Prunes reads the commit's prune records. One that cannot be read takes nothing.
func (sh Shard) Prunes(by Pruners) *Prunes {
	marks, err := sh.Store.PruneRecords(sh.Name, sh.Tip)
	return sh.prunesAmong(marks, err, by)
}

func (sh Shard) prunesAmong(marks []*refs.Mark, unlisted error, by Pruners) *Prunes {
	p := &Prunes{shard: sh}
	if unlisted != nil {
		marks = []*refs.Mark{{Err: unlisted}}
	}
	for _, stored := range marks {
		switch mark, err := decodeMark(sh.Name.PruneKey(), stored); {
		case err != nil:
			p.unreadable = append(p.unreadable, unreadableMark{stored, objects.AsRefusal(err)})
		case mark.Type == objects.Restarted:
			p.records = append(p.records, sh.newRecord(mark, stored, by))
		case mark.Type == objects.Revoked:
			p.revocations = append(p.revocations, storedMark{stored.ID, mark})
		}
	}
	return p
}

func (sh Shard) newRecord(mark *objects.Mark, stored *refs.Mark, by Pruners) *pruneRecord {
	r := &pruneRecord{Mark: mark, stored: stored}
	r.proven = sync.OnceValues(func() (provenMark, error) {
		signature, err := signatureOf(mark, stored)
		return provenMark{mark: mark, signature: signature}, err
	})
	r.refusal = sync.OnceValue(func() *objects.Refusal { return sh.judge(r, by) })
	r.authority = sync.OnceValue(func() authority {
		m, err := r.proven()
		if _, missing := sh.tombstones(r); err != nil || missing != nil {
			return noAuthority
		}
		return by.authorityOf(m)
	})
	return r
}

// judge lets a record count if a pruner signed it, and its tombstones are there.
// Without those, anyone could reuse a true record to have a command run twice.
func (sh Shard) judge(record *pruneRecord, by Pruners) *objects.Refusal {
	m, err := record.proven()
	if refusal := cmp.Or(objects.AsRefusal(err), by.refuse(m)); refusal != nil {
		return refusal
	}
	_, missing := sh.tombstones(record)
	return missing
}

// tombstones reads those that a record lists. Each must have the record's own signer.
func (sh Shard) tombstones(record *pruneRecord) (found []objects.Mark, missing *objects.Refusal) {
	prune := record.Prune
	if len(prune.Tombstones) == 0 {
		return nil, nil
	}
	prefixes := lists.Map(prune.Tombstones, objects.SessionID.Prefix)
	dirs, _ := sh.Store.Find(refs.Shards{sh.Name: sh.Tip}, prefixes...) // What cannot be read is missing.
	sh.Store.Read(dirs)
	byID := map[objects.SessionID]*objects.Mark{}
	for _, dir := range dirs {
		for _, stored := range dir.Marks {
			m, err := proveMark(dir.Key, stored)
			if err == nil && m.mark.Remains != nil && record.isSignedAs(m.signature) {
				byID[stored.ID] = m.mark
			}
		}
	}
	for _, id := range prune.Tombstones {
		if byID[id] == nil || !prune.Takes(byID[id].Session) {
			return nil, objects.Refuse(objects.RecordInvalid, "its tombstone %s is missing or damaged", id)
		}
		found = append(found, *byID[id])
	}
	return found, nil
}

// IsEmpty reports whether the shard has never been pruned.
func (p *Prunes) IsEmpty() bool { return len(p.records) == 0 }

// idAt returns the id under which a record would list what stands at path.
func (p *Prunes) idAt(path refs.Path) objects.SessionID { return path.ID(p.shard.Name) }

// Take reports whether a record that counts lists this session or mark.
func (p *Prunes) Take(id objects.SessionID) bool {
	return slices.ContainsFunc(p.records, func(r *pruneRecord) bool { return r.Prune.Takes(id) && r.counts() })
}

// Unexcused returns the changes, other than those to what a record has taken.
func (p *Prunes) Unexcused(changes []refs.Change) []refs.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c refs.Change) bool { return p.Take(p.idAt(c.Path)) })
}

// EverLost lists what is proven in any commit that the past ones reach, is not in
// the records' own commit, and was not pruned. The past includes that commit.
func (p *Prunes) EverLost(past ...objects.ID) ([]Loss, error) {
	gone, err := p.shard.Store.EverGone(p.shard.Tip, past)
	if err != nil {
		return nil, err
	}
	return p.shard.Losses(p.Unexcused(gone)), nil
}

// Refusal is the refusal of a loss that the records do not excuse. It says why a
// record that might have excused it does not.
func (p *Prunes) Refusal(loss Loss, where string) *objects.Refusal {
	refusal := loss.Refusal(where)
	why := p.fault()
	if record := p.doubted(p.idAt(loss.Path)); record != nil {
		why = record.refusal()
		refusal = refusal.Then("if %q may prune: git fetch, and try again; if that was so only at an earlier commit: "+
			"git pncc fetch --policy REV; otherwise %s", record.By.ID, refusal.Next)
	}
	if why != nil {
		refusal.Cause += ", and its prune record does not count: " + why.Error()
	}
	return refusal
}

// doubted returns a record that lists id, unless one that does counts.
func (p *Prunes) doubted(id objects.SessionID) *pruneRecord {
	i := slices.IndexFunc(p.records, func(r *pruneRecord) bool { return r.Prune.Takes(id) })
	if i < 0 || p.Take(id) {
		return nil
	}
	return p.records[i]
}

// unconfirmed returns a record that lists id and may be a former admin's, unless one that lists it counts.
func (p *Prunes) unconfirmed(id objects.SessionID) *pruneRecord {
	i := slices.IndexFunc(p.records, func(r *pruneRecord) bool { return r.Prune.Takes(id) && r.mayBeTrue() })
	if i < 0 || p.Take(id) {
		return nil
	}
	return p.records[i]
}

// mayBeTrue reports whether the record's signer could prune at some time, as far as is known.
func (r *pruneRecord) mayBeTrue() bool { return r.counts() || r.authority() != noAuthority }

// notIn returns the records that other lacks.
func (p *Prunes) notIn(other *Prunes) *Prunes {
	isInOther := func(r *pruneRecord) bool {
		isSame := func(o *pruneRecord) bool { return o.stored.Record.ID == r.stored.Record.ID }
		return slices.ContainsFunc(other.records, isSame)
	}
	return &Prunes{shard: p.shard, records: slices.DeleteFunc(slices.Clone(p.records), isInOther)}
}

// Returned lists what the records take and these commits of the shard have all
// the same, in their trees or in their history.
func (p *Prunes) Returned(tips ...objects.ID) (returned []objects.SessionID, err error) {
	for _, tip := range slices.Compact(tips) {
		if p.IsEmpty() || tip == "" {
			continue
		}
		held, err := p.shard.Store.Contents(tip)
		if err != nil {
			return nil, err
		}
		gone, err := p.shard.Store.EverGone(tip, []objects.ID{tip})
		if err != nil {
			return nil, err
		}
		for _, c := range slices.Concat(held, gone) {
			if id := p.idAt(c.Path); p.Take(id) {
				returned = append(returned, id)
			}
		}
	}
	return returned, nil
}

// A Following is what prunes mean for the union of our shard with theirs.
type Following struct {
	refs.Cut
	// Prunes are their records that count and that are new here.
	Prunes []*objects.Mark
	// Doubt is set if they lack something of ours by a record that does not count.
	// Our next push would bring back what may have been pruned rightly.
	Doubt *Loss
	// Unconfirmed is a former admin's record that lists something which they have gained.
	Unconfirmed *objects.Mark
}

// Follow says what the union of ours with the records' own commit must leave out.
// Seen is their commit that we last merged, if any.
func (p *Prunes) Follow(ours *Prunes, seen objects.ID) (Following, error) {
	var f Following
	if p.IsEmpty() && ours.IsEmpty() {
		return f, nil
	}
	store := p.shard.Store
	changes, err := store.Diff(p.shard.Tip, ours.shard.Tip)
	if err != nil {
		return f, err
	}
	for _, c := range changes {
		if id := p.idAt(c.Path); c.Old.ID == "" && p.doubted(id) != nil && !ours.Take(id) {
			f.Doubt = &Loss{Change: c.Reversed(), Session: id}
		}
	}
	arriving := p.notIn(ours)
	unsent := ours.notIn(p)
	both := &Prunes{shard: p.shard, records: slices.Concat(p.records, ours.records)}
	hasReturned, unconfirmed := both.gainedSince(seen)
	f.Unconfirmed = unconfirmed
	// What both sides hold needs a look only when one of them learns of a prune, or
	// when a plain "git fetch" may have brought us what has returned to them.
	if (len(arriving.records)+len(unsent.records) > 0 || hasReturned) && ours.shard.Tip != "" {
		if changes, err = store.WithUnchanged(p.shard.Tip, changes); err != nil {
			return f, err
		}
		for _, record := range arriving.records {
			if record.counts() {
				f.Prunes = append(f.Prunes, record.Mark)
			}
		}
	}
	for _, c := range changes {
		if !both.Take(p.idAt(c.Path)) {
			continue
		}
		if c.Old.ID != "" {
			f.Theirs = append(f.Theirs, c.Path)
		}
		if c.New.ID != "" {
			f.Ours = append(f.Ours, c.Path)
		}
	}
	f.OurHistory = len(f.Prunes)+len(f.Ours) > 0
	// Descending from a remote that has missed a prune would carry its bytes to the others.
	missed, err := unsent.Returned(p.shard.Tip)
	f.TheirHistory = len(missed) > 0
	return f, err
}

// gainedSince looks for pruned entries among those that the shard has gained since an earlier commit.
func (p *Prunes) gainedSince(earlier objects.ID) (mayHaveTaken bool, unconfirmed *objects.Mark) {
	changes, err := p.shard.Store.Diff(earlier, p.shard.Tip)
	mayHaveTaken = err != nil // The earlier commit may be the damage that is being repaired.
	for _, c := range changes {
		if c.New.ID == "" {
			continue
		}
		id := p.idAt(c.Path)
		mayHaveTaken = mayHaveTaken || p.Take(id)
		if record := p.unconfirmed(id); record != nil {
			unconfirmed = record.Mark
		}
	}
	return mayHaveTaken, unconfirmed
}

// Admit is for a server whose shard moves from old to the records' own commit by
// these changes. It refuses what brings pruned records back, and a new record that
// no pruner made. If the shard is restarted, a new record must count.
func (p *Prunes) Admit(old *Prunes, changes []refs.Change, restarted bool) error {
	arriving := p.notIn(old)
	if restarted && !slices.ContainsFunc(arriving.records, (*pruneRecord).counts) {
		why := p.fault()
		if len(arriving.records) > 0 {
			why = arriving.records[0].refusal()
		}
		if why == nil {
			return objects.Refuse(objects.LedgerRewritten, "a ref of the ledger cannot be rewound or replaced")
		}
		return objects.Refuse(objects.LedgerRewritten,
			"this ref of the ledger starts anew, and its prune record does not count: %s", why.Error()).
			Then("have one of the default branch's trust.admins run git pncc prune")
	}
	for _, record := range arriving.records {
		if record.authority() < formerAdmin {
			return record.forged()
		}
	}
	if restarted {
		var err error
		if changes, err = p.shard.Store.Contents(p.shard.Tip); err != nil {
			return err
		}
	}
	for _, c := range changes {
		// A record that was here before the entry cannot have been forged to keep it out.
		if id := p.idAt(c.Path); c.New.ID != "" && (p.Take(id) || !restarted && old.unconfirmed(id) != nil) {
			return objects.Refuse(objects.Pruned, "this push brings back %s, which was pruned", id).
				Then("upgrade git-pncc in this clone, and then git pncc sync")
		}
	}
	return nil
}

func (r *pruneRecord) forged() *objects.Refusal {
	return objects.Refuse(objects.LedgerRewritten, "a prune by %q on %s does not count: %s",
		r.By.ID, r.At.Time().Format(time.DateOnly), r.refusal().Error()).
		Then("if it was right, %s; otherwise git pncc sync --repair, in a clone that has what it took, "+
			"and then git pncc revoke %s --reason forged", signAgain(r.Mark, "REMOTE"), r.Session)
}

func signAgain(record *objects.Mark, remote string) string {
	return fmt.Sprintf("have an admin sign it again: git pncc prune %s --remote %s", record.Session, remote)
}

// prove is the part of verify --strict that needs no earlier state of the shard.
func (p *Prunes) prove(r Reader, report *Report) {
	for _, record := range p.records {
		switch {
		case record.counts() || record.authority() == formerAdmin || p.Take(record.stored.ID):
		case p.isRevoked(r, record.Session) || p.isUndone(record):
			report.warn(record.Session, record.forged().Then(""))
		case record.mayBeTrue():
			report.warn(record.Session, record.forged())
		default:
			report.fail(record.Session, record.forged())
		}
	}
	if returned, err := p.Returned(p.shard.Tip); err != nil {
		report.fail("", err)
	} else if len(returned) > 0 {
		report.warn(returned[0], Returned(refs.Ledger(p.shard.Name), "REMOTE"))
	}
}

func (p *Prunes) isRevoked(r Reader, record objects.SessionID) bool {
	evidence, err := r.Key(refs.Tips{Ledger: refs.Shards{p.shard.Name: p.shard.Tip}}, p.shard.Name.PruneKey())
	return err == nil && evidence.Session(record) != nil && evidence.Session(record).Revocation != nil
}

// isUndone reports whether the shard has all that the record lists, as after a repair.
func (p *Prunes) isUndone(record *pruneRecord) bool {
	contents, _ := p.shard.Store.Contents(p.shard.Tip) // What cannot be read is not there.
	held := map[objects.SessionID]bool{}
	for _, c := range contents {
		held[p.idAt(c.Path)] = true
	}
	return !slices.ContainsFunc(record.Prune.Taken, func(id objects.SessionID) bool { return !held[id] })
}

// Returned is the warning that a ledger still has, or has again, what was pruned.
func Returned(where, remote string) *objects.Refusal {
	return objects.Refuse(objects.Pruned, "%s holds records that were pruned", where).
		Then("upgrade git-pncc in every clone, and prune again: git pncc prune --again --remote %s", remote)
}

// ReturnedDespite is Returned for what a former admin's record lists.
func ReturnedDespite(record *objects.Mark, where, remote string) *objects.Refusal {
	return objects.Refuse(objects.Pruned, "%s holds records that %q pruned, who is no admin now", where, record.By.ID).
		Then("if that prune was right, %s", signAgain(record, remote))
}

// wasPruned reports whether a record that may be true took the session.
func (r Reader) wasPruned(tips refs.Tips, id objects.SessionID) bool {
	prunes := Shard{r.Store, id.Shard(), tips.Ledger[id.Shard()]}.Prunes(PrunersOf(r.Store.Repo))
	return prunes.Take(id) || prunes.unconfirmed(id) != nil
}

// isSignedAs reports whether the same key signed the record. Nil stands for no signature.
func (r *pruneRecord) isSignedAs(other *trust.Signature) bool {
	m, err := r.proven()
	if m.signature == nil || other == nil {
		return err == nil && m.signature == other
	}
	return m.signature.Key() == other.Key()
}
