package verify

import (
	"cmp"
	"slices"
	"sync"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// This file has the one exception to the rule that a ledger only grows. Fetches,
// repairs, the server's hook and verify --strict all ask it what a shard may lack.

// Prunes are the prune records in one commit of a shard.
type Prunes struct {
	shard   Shard
	pruners Pruners
	records []*pruneRecord
	// unreadable is the fault of the first record that cannot be decoded.
	unreadable *objects.Refusal
}

type pruneRecord struct {
	*objects.Mark
	stored *refs.Mark
	// refusal says why the record does not count. Finding that out takes a
	// signature and a policy, so it waits until the record is needed.
	refusal func() *objects.Refusal
}

func (r *pruneRecord) counts() bool { return r.refusal() == nil }

// Prunes reads the commit's prune records. One that cannot be read takes nothing.
func (sh Shard) Prunes(by Pruners) *Prunes {
	marks, err := sh.Store.PruneRecords(sh.Name, sh.Tip)
	p := &Prunes{shard: sh, pruners: by, unreadable: objects.AsRefusal(err)}
	for _, stored := range marks {
		mark, err := decodeMark(sh.Name.PruneKey(), stored)
		if err != nil {
			p.unreadable = cmp.Or(p.unreadable, objects.AsRefusal(err))
		} else if mark.Type == objects.Restarted {
			record := &pruneRecord{Mark: mark, stored: stored}
			record.refusal = sync.OnceValue(func() *objects.Refusal { return sh.judge(record, by) })
			p.records = append(p.records, record)
		}
	}
	return p
}

// judge lets a record count if a pruner signed it, and its tombstones are there.
// Without those, anyone could reuse a true record to have a command run twice.
func (sh Shard) judge(record *pruneRecord, by Pruners) *objects.Refusal {
	signature, err := signatureOf(record.stored)
	if refusal := cmp.Or(objects.AsRefusal(err), by.refuse(signature, record.At)); refusal != nil {
		return refusal
	}
	for _, id := range record.Prune.Tombstones {
		if !sh.hasTombstone(id, record.Prune) {
			return objects.Refuse(objects.RecordInvalid, "its tombstone %s is missing or damaged", id)
		}
	}
	return nil
}

func (sh Shard) hasTombstone(id objects.SessionID, prune *objects.Prune) bool {
	dirs, _ := sh.Store.Find(refs.Shards{sh.Name: sh.Tip}, id.Prefix())
	sh.Store.Read(dirs)
	for _, dir := range dirs {
		for _, stored := range dir.Marks {
			if stored.ID != id {
				continue
			}
			m, err := proveMark(dir.Key, stored)
			if err == nil && m.mark.Remains != nil && prune.Takes(m.mark.Session) {
				return true
			}
		}
	}
	return false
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
	why := p.unreadable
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
}

// Follow says what the union of ours with the records' own commit must leave out.
func (p *Prunes) Follow(ours *Prunes) (Following, error) {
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
	// What both sides hold needs a look only when one of them learns of a prune.
	if len(arriving.records)+len(unsent.records) > 0 && ours.shard.Tip != "" {
		if changes, err = store.WithUnchanged(p.shard.Tip, changes); err != nil {
			return f, err
		}
		for _, record := range arriving.records {
			if record.counts() {
				f.Prunes = append(f.Prunes, record.Mark)
			}
		}
	}
	both := &Prunes{shard: p.shard, records: slices.Concat(p.records, ours.records)}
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

// Admit is for a server whose shard moves from old to the records' own commit by
// these changes. It refuses what brings pruned records back, and a new record that
// no pruner made. If the shard is restarted, a new record must count.
func (p *Prunes) Admit(old *Prunes, changes []refs.Change, restarted bool) error {
	arriving := p.notIn(old)
	if restarted && !slices.ContainsFunc(arriving.records, (*pruneRecord).counts) {
		why := p.unreadable
		if len(arriving.records) > 0 {
			why = arriving.records[0].refusal()
		}
		if why == nil {
			return objects.Refuse(objects.LedgerRewritten, "a ref of the ledger cannot be rewound or replaced")
		}
		return objects.Refuse(objects.LedgerRewritten,
			"the shard is started anew, and its prune record does not count: %s", why.Error()).
			Then("have one of the default branch's trust.admins run git pncc prune")
	}
	for _, record := range arriving.records {
		if valid, _ := record.isHistory(p.pruners); !valid {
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
		if id := p.idAt(c.Path); c.New.ID != "" && p.Take(id) {
			return objects.Refuse(objects.Pruned, "this push brings back %s, which was pruned", id).
				Then("upgrade git-pncc in this clone, and then git pncc sync")
		}
	}
	return nil
}

// isHistory reports whether the record was valid when it was made, as far as known.
func (r *pruneRecord) isHistory(by Pruners) (valid, unknown bool) {
	signature, err := signatureOf(r.stored)
	if err != nil {
		return false, false
	}
	return by.formerly(r.Mark, signature)
}

func (r *pruneRecord) forged() *objects.Refusal {
	return objects.Refuse(objects.LedgerRewritten,
		"the prune record %s does not count: %s", r.Session, r.refusal().Error()).
		Then("git pncc sync --repair, in a clone that has what it took; "+
			"then git pncc revoke %s --reason forged", r.Session)
}

// prove is the part of verify --strict that needs no earlier state of the shard.
func (p *Prunes) prove(r Reader, report *Report) {
	for _, record := range p.records {
		if record.counts() {
			continue
		}
		valid, unknown := record.isHistory(p.pruners)
		switch {
		case valid && record.refusal().Code == objects.UntrustedReceipt: // Its signer is no pruner any more.
		case unknown || p.isRevoked(r, record) || p.isUndone(record):
			report.warn(record.Session, record.forged().Then(""))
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

func (p *Prunes) isRevoked(r Reader, record *pruneRecord) bool {
	evidence, err := r.Key(refs.Tips{Ledger: refs.Shards{p.shard.Name: p.shard.Tip}}, record.Key)
	return err == nil && evidence.Session(record.Session) != nil && evidence.Session(record.Session).Revocation != nil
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

// wasPruned reports whether a record that is valid history took the session.
func (r Reader) wasPruned(tips refs.Tips, id objects.SessionID) bool {
	by := PrunersOf(r.Store.Repo)
	prunes := Shard{r.Store, id.Shard(), tips.Ledger[id.Shard()]}.Prunes(by)
	return slices.ContainsFunc(prunes.records, func(record *pruneRecord) bool {
		if !record.Prune.Takes(id) {
			return false
		}
		valid, unknown := record.isHistory(by)
		return valid || unknown
	})
}
