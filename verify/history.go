package verify

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A worth ranks the versions of one session or mark.
type worth int

const (
	worthless worth = iota // absent or invalid
	unfinished
	whole
)

// A Shard is one commit of a shard, in a store.
type Shard struct {
	Store *refs.Store
	Name  objects.Shard
	Tip   objects.ID
}

// weigh proves one version of what stands at path, and names its session.
func (sh Shard) weigh(path refs.Path, entry objects.Entry) (worth, objects.SessionID) {
	key := path.Key(sh.Name)
	if key == "" || entry.ID == "" {
		return worthless, ""
	}
	dir := sh.Store.Version(sh.Tip, key, path, entry)
	if len(dir.Marks) > 0 {
		m, err := proveMark(key, dir.Marks[0])
		if err != nil {
			return worthless, ""
		}
		return whole, m.mark.Session
	}
	switch s := Prove(dir.Sessions[0]); {
	case s.Err != nil:
		return worthless, s.ID
	case s.Receipt == nil:
		return unfinished, s.ID
	default:
		return whole, s.ID
	}
}

// Better picks between two versions of one path: a proven one over an invalid
// one, and a receipt over an abandonment. Ties go by id, so that every clone
// picks the same; rivals is set if the loser is proven all the same.
func (sh Shard) Better(c refs.Change) (better objects.Entry, rivals bool) {
	was, _ := sh.weigh(c.Path, c.Old)
	is, _ := sh.weigh(c.Path, c.New)
	if cmp.Or(cmp.Compare(is, was), cmp.Compare(c.Old.ID, c.New.ID), cmp.Compare(c.Old.Mode, c.New.Mode)) > 0 {
		return c.New, is == was && is != worthless
	}
	return c.Old, is == was && is != worthless
}

// A Loss is a proven record that a shard once held and no longer does.
type Loss struct {
	refs.Change
	Session objects.SessionID
}

// Refusal describes the loss, in the ledger that where names.
func (l Loss) Refusal(where string) *objects.Refusal {
	what := "changed"
	if l.New.ID == "" {
		what = "dropped"
	}
	return objects.Refuse(objects.LedgerRewritten,
		"%s has %s a record of %s", where, what, cmp.Or(l.Session, "unknown origin")).
		Then("git pncc sync --repair, in a clone that has the record")
}

// Losses picks, of the changes that led to this commit, those that
// drop or alter something proven.
// Replacing damage, or an abandonment by its receipt, loses nothing.
func (sh Shard) Losses(changes []refs.Change) []Loss {
	var losses []Loss
	for _, c := range changes {
		if c.Old.ID == "" {
			continue
		}
		if c.Err != nil { // what cannot be read may have been proven
			losses = append(losses, Loss{Change: c})
			continue
		}
		if was, session := sh.weigh(c.Path, c.Old); was != worthless {
			if is, _ := sh.weigh(c.Path, c.New); is <= was {
				losses = append(losses, Loss{c, session})
			}
		}
	}
	return losses
}

// Additions proves what the changes bring to the shards whose new commits are tips.
func (r Reader) Additions(tips refs.Shards, changes map[objects.Shard][]refs.Change) Report {
	var report Report
	var keys []string
	added := map[objects.SessionID]bool{}
	for shard, inShard := range changes {
		var strays []string
		for _, c := range inShard {
			if key := c.Path.Key(shard); key != "" && c.New.ID != "" {
				keys, added[c.Path.Session(key)] = append(keys, string(key)), true
			} else if c.Err != nil {
				report.fail("", c.Err)
			} else if c.New.ID != "" {
				strays = append(strays, string(c.Path))
			}
		}
		if len(strays) > 0 {
			report.fail("", refs.StrayEntries(shard, strays).Then("git pncc sync"))
		}
	}
	err := r.Each(refs.Tips{Ledger: tips}, keys, func(e *Evidence) {
		report.tally(e, func(id objects.SessionID) bool { return added[id] })
	})
	if err != nil {
		report.fail("", err)
	}
	report.sort()
	return report
}

// proveHistory proves that each shard still holds all that it, or a remote as
// we saw it, ever held, other than what was pruned.
func (r Reader) proveHistory(tips refs.Tips, report *Report) {
	past, err := r.Store.Repo.Refs(refs.RemotesPrefix)
	if err != nil {
		report.fail("", err)
		return
	}
	seen := map[objects.Shard][]objects.ID{}
	for name, id := range past {
		if shard := objects.Shard(name[strings.LastIndexByte(name, '/')+1:]); shard.Valid() && id != "" {
			seen[shard] = append(seen[shard], id)
		}
	}
	for shard, id := range tips.Ledger {
		if id != "" {
			seen[shard] = append(seen[shard], id)
		}
	}
	var mu sync.Mutex
	pruners := PrunersOf(r.Store.Repo)
	inParallel(r, slices.Sorted(maps.Keys(seen)), func(r Reader, shard objects.Shard) {
		prunes := Shard{r.Store, shard, tips.Ledger[shard]}.Prunes(pruners)
		var found Report
		prunes.prove(r, &found)
		losses, err := prunes.EverLost(seen[shard]...)
		mu.Lock()
		defer mu.Unlock()
		report.Add(found)
		if err != nil {
			report.fail("", err)
		}
		for _, loss := range losses {
			report.fail(loss.Session, prunes.Refusal(loss, refs.Ledger(shard)))
		}
	})
}
