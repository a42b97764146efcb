package refs

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"example.com/git-pncc/objects"
)

// A Growth is what one commit of the ledger added.
type Growth struct {
	// Time is zero for a tip that cannot be read.
	Time time.Time
	Keys []objects.Key
	// Damaged is set if the commit or one of its folders cannot be read, or is
	// not a ledger's, so that Keys may lack some.
	Damaged bool
}

// Growth walks the ledger's history, newest commit first, but before all the
// tips that cannot be read. Nothing in a commit that is yet to come began after
// that second, so a reader of the latest sessions can stop early. A parent that
// cannot be read, as in a shallow ledger, counts as empty, and then its child
// yields all that it holds.
func (s *Store) Growth(shards Shards) iter.Seq[Growth] {
	type visit struct {
		shard objects.Shard
		objects.Commit
	}
	return func(yield func(Growth) bool) {
		var queue []visit // oldest first
		// One commit can be in two shards' histories, though it belongs in one.
		seen := map[[2]string]bool{}
		enqueue := func(shard objects.Shard, id objects.ID, commit result[objects.Commit]) {
			if place := [2]string{string(shard), string(id)}; commit.err == nil && !seen[place] {
				seen[place] = true
				at, _ := slices.BinarySearchFunc(queue, commit.value.Time, func(v visit, t int64) int { return cmp.Compare(v.Time, t) })
				queue = slices.Insert(queue, at, visit{shard, commit.value})
			}
		}
		tips := s.commits(slices.Collect(maps.Values(shards)))
		for shard, id := range shards {
			if id != "" && tips[id].err == nil {
				enqueue(shard, id, tips[id])
			} else if !yield(Growth{Damaged: true}) {
				return
			}
		}
		for len(queue) > 0 {
			next := queue[len(queue)-1]
			queue = queue[:len(queue)-1]
			var steps []treePair
			for id, parent := range s.commits(next.Parents) {
				enqueue(next.shard, id, parent)
				steps = append(steps, treePair{parent.value.Tree, next.Tree})
			}
			if len(steps) == 0 {
				steps = []treePair{{New: next.Tree}}
			}
			diffs := s.diffTrees(steps)
			damaged := slices.ContainsFunc(slices.Concat(diffs...), func(c Change) bool {
				return c.Err != nil || c.New.ID != "" && c.Path.Key(next.shard) == ""
			})
			if !yield(Growth{time.Unix(next.Time, 0), addedToAll(next.shard, diffs), damaged}) {
				return
			}
		}
	}
}

// addedToAll lists the keys in which a commit has something that no parent has.
func addedToAll(shard objects.Shard, diffs [][]Change) []objects.Key {
	var keys []objects.Key
	count := map[Path]int{}
	for _, change := range slices.Concat(diffs...) {
		if key := change.Path.Key(shard); key != "" && change.New.ID != "" {
			if count[change.Path]++; count[change.Path] == len(diffs) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// entryAt returns what a shard's commit holds at path, or the zero entry.
func (s *Store) entryAt(tip objects.ID, path Path) (objects.Entry, error) {
	commit, err := s.commit(tip)
	if err != nil || tip == "" {
		return objects.Entry{}, err
	}
	return s.Repo.Entry(commit.Tree, string(path))
}

// EverGone lists what any commit that the past ones reach holds, and tip does
// not. Each change has the old entry, and what tip holds in its place.
func (s *Store) EverGone(tip objects.ID, past []objects.ID) ([]Change, error) {
	graph, err := s.Repo.Graph(past)
	if err != nil {
		return nil, damaged("the ledger's history", err)
	}
	// Whatever is gone was dropped by some commit, or is in a past tip.
	var steps []treePair
	for _, node := range graph {
		for _, parent := range node.Parents {
			steps = append(steps, treePair{graph[parent].Tree, node.Tree})
		}
	}
	for _, id := range past {
		steps = append(steps, treePair{graph[id].Tree, graph[tip].Tree})
	}
	var dropped []Change
	steppedAside := map[Change]bool{}
	for batch := range slices.Chunk(steps, 512) {
		for _, change := range slices.Concat(s.diffTrees(batch)...) {
			if change.Err != nil && change.Old.ID != "" {
				return nil, change.Err
			}
			if change.Old.ID != "" {
				steppedAside[change], dropped = true, append(dropped, change)
			}
		}
	}
	var gone []Change
	listed := map[Change]bool{}
	for _, change := range dropped {
		if change.New, err = s.entryAt(tip, change.Path); err != nil {
			return nil, err
		}
		// A version that once displaced the tip's is the forgery, not the loss.
		undone := steppedAside[Change{Path: change.Path, Old: change.New, New: change.Old}]
		if change.New != change.Old && !undone && !listed[change] {
			listed[change], gone = true, append(gone, change)
		}
	}
	return gone, nil
}
