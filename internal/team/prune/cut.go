package prune

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A cut is what goes of one shard.
type cut struct {
	pick
	// earlier are the shard's records of earlier prunes.
	earlier *verify.Prunes
	// recent has the newest keys that stay, if all have been read.
	recent []refs.Written
	// record is the blob of the new prune record, or of one of them, once written.
	record objects.ID
}

type cuts map[objects.Shard]*cut

// plan finds the shards that must be started anew, and what goes of each.
func (p Pruner) plan(choice Choice, ours, seen refs.Shards) (cuts, error) {
	store := p.Reader.Store
	pruners := verify.PrunersOf(store.Repo)
	all := cuts{}
	for shard, tip := range ours {
		all[shard] = &cut{earlier: verify.Shard{Store: store, Name: shard, Tip: tip}.Prunes(pruners)}
	}
	if err := p.choose(choice, ours, all); err != nil {
		return nil, err
	}
	for shard, c := range all {
		if c.ids = lists.Set(c.ids); len(c.ids) > 0 {
			continue
		}
		returned, err := c.earlier.Returned(ours[shard], seen[shard])
		if err != nil {
			return nil, err
		}
		if len(returned) == 0 {
			delete(all, shard)
		}
	}
	return all, nil
}

// choose proves the keys that the choice may take, and adds its picks to the cuts.
func (p Pruner) choose(choice Choice, ours refs.Shards, all cuts) error {
	tips, err := p.Reader.Store.Tips(choice.shards()...)
	if err != nil {
		return err
	}
	tips.Ledger = ours
	var refusal error
	consider := func(e *verify.Evidence) {
		picked, err := choice.from(e)
		refusal = cmp.Or(refusal, err)
		// A key that has only drafts or open sessions may have no shard.
		switch c := all[e.Sessions[0].ID.Shard()]; {
		case c == nil:
		case len(picked.sessions) == 0 && choice.Key == "":
			c.noteKept(e)
		case len(picked.sessions) > 0:
			c.add(picked)
		}
	}
	switch {
	case choice.Renew != nil:
		err = all.renew(choice.Renew)
	case choice.NotesOf != nil:
		err = p.chooseNotes(choice.NotesOf, ours, all)
	case choice.Key != "":
		err = p.Reader.Each(tips, []string{string(choice.Key)}, consider)
	case choice.Before != "":
		skimmer := p.Reader.Skimming(all.takerOfOld(choice, tips))
		err = cmp.Or(skimmer.Scan(tips, func(batch []*verify.Evidence, done float64) {
			for _, e := range batch {
				consider(e)
			}
			p.Progress(fmt.Sprintf("looking for old checks: %.0f%%", 100*done))
		})...)
	}
	return cmp.Or(err, refusal)
}

// takerOfOld returns a function that takes a lone check if it is surely due.
func (all cuts) takerOfOld(choice Choice, tips refs.Tips) func(verify.LoneCheck) bool {
	isInUse := map[string]bool{}
	for _, id := range tips.Local() {
		isInUse[id.Prefix()] = true
	}
	return func(check verify.LoneCheck) bool {
		r := check.Request
		if check.FinishedAt >= choice.Before || choice.Keep[r.Key] || isInUse[r.Key.Prefix()] {
			return false
		}
		all[r.Key.Shard()].add(pick{
			sessions: []Taken{{r.Session, objects.Check, r.Semantics.Name}},
			ids:      []objects.SessionID{r.Session}, keys: []objects.Key{r.Key},
		})
		return true
	}
}

func (all cuts) renew(record *verify.Session) error {
	for _, c := range all {
		renewal, err := c.earlier.Renew(record)
		if err != nil {
			return err
		}
		c.addRenewal(renewal)
	}
	return nil
}

// chooseNotes reads all the shards, since a note lies under the key of its patch.
func (p Pruner) chooseNotes(sessions map[objects.SessionID]bool, ours refs.Shards, all cuts) error {
	isGone := func(id objects.SessionID) bool { return sessions[id] }
	for i, shard := range slices.Sorted(maps.Keys(ours)) {
		p.Progress(fmt.Sprintf("looking for notes on its patches: %d/%d refs", i, len(ours)))
		held := verify.Shard{Store: p.Reader.Store, Name: shard, Tip: ours[shard]}
		notes, err := held.NotesNaming(isGone, p.Reader.Policy)
		for _, note := range notes {
			if !all[shard].earlier.Take(note.Entry) {
				err = cmp.Or(err, all[shard].addNote(note, isGone))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write stores the commit that starts each shard anew, and points no ref at it.
func (p Pruner) write(
	ctx context.Context, all cuts, ours, seen refs.Shards,
) (map[objects.Shard]exchange.Restart, error) {
	store := p.Reader.Store
	restarts := map[objects.Shard]exchange.Restart{}
	var batch []objects.Object
	for _, shard := range slices.Sorted(maps.Keys(all)) {
		p.Progress(fmt.Sprintf("starting refs anew: %d/%d", len(restarts), len(all)))
		c := all[shard]
		marks, err := p.sign(shard, c)
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return nil, err
		}
		c.record = marks[shard.PruneKey()][0].Record.ID
		gone, err := c.paths(store, shard, ours[shard])
		if err != nil {
			return nil, err
		}
		fresh, err := store.Restart(shard, ours[shard], gone, marks, c.recent)
		if err != nil {
			return nil, err
		}
		commit := fresh[len(fresh)-1]
		restarts[shard] = exchange.Restart{Seen: seen[shard], From: ours[shard], To: commit.ID, Taken: c.ids}
		batch = append(batch, fresh...)
	}
	return restarts, store.Write(batch)
}

// paths finds in a commit of the shard what goes now, and what went before and is back.
func (c *cut) paths(store *refs.Store, shard objects.Shard, tip objects.ID) (gone []refs.Path, err error) {
	// A first prune by age is by far the largest, and need not look into any key.
	if len(c.keys) > 0 && c.earlier.IsEmpty() {
		for _, key := range c.keys {
			gone = append(gone, refs.KeyPath(key))
		}
		return gone, nil
	}
	contents, err := store.Contents(tip)
	for _, held := range contents {
		id := held.Path.ID(shard)
		if _, isNew := slices.BinarySearch(c.ids, id); isNew || c.earlier.Take(id) {
			gone = append(gone, held.Path)
		}
	}
	return gone, err
}

// sign makes a shard's tombstones, notes and prune records, and returns them by key.
func (p Pruner) sign(shard objects.Shard, c *cut) (map[objects.Key][]*refs.Mark, error) {
	marks := map[objects.Key][]*refs.Mark{}
	add := func(mark objects.Mark) (objects.SessionID, error) {
		signed, err := p.Sign(mark)
		if err != nil {
			return "", err
		}
		marks[mark.Key] = append(marks[mark.Key], signed)
		return refs.MarkID(mark.Key, signed), nil
	}
	for _, note := range c.notes {
		if _, err := add(note); err != nil {
			return nil, err
		}
	}
	parts := slices.Collect(slices.Chunk(c.ids, objects.MaxPruned))
	if len(parts) == 0 {
		parts = append(parts, nil) // Clones know a new start by its record, even if nothing new goes.
	}
	key := shard.PruneKey()
	for _, taken := range parts {
		prune := &objects.Prune{Policy: p.Policy, Taken: taken}
		for _, tombstone := range c.tombstones {
			if !prune.Takes(tombstone.Session) {
				continue
			}
			id, err := add(tombstone)
			if err != nil {
				return nil, err
			}
			prune.Tombstones = append(prune.Tombstones, id)
		}
		prune.Tombstones = lists.Set(prune.Tombstones)
		record := objects.Mark{
			Type: objects.Restarted, Key: key, Session: objects.NewSessionID(key), Prune: prune, Reason: p.Reason,
		}
		if _, err := add(record); err != nil {
			return nil, err
		}
	}
	return marks, nil
}
