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
	// Damaged means that Keys may lack some. The commit or one of its folders
	// cannot be read, is over a limit, or holds what no ledger should.
	Damaged bool
}

// Growth walks the ledger's history, newest commit first. Tips that cannot be
// read come before all others.
//
// No session in a commit that is still to come began after the Time just
// yielded, so a reader of the latest sessions can stop early. A parent that
// cannot be read, as in a shallow ledger, counts as empty. Its child then
// yields all that it holds.
func (s *Store) Growth(shards Shards) iter.Seq[Growth] {
	return func(yield func(Growth) bool) {
		queue := commitQueue{seen: map[shardCommit]bool{}}
		tips := s.commits(slices.Collect(maps.Values(shards)))
		for shard, id := range shards {
			if id != "" && tips[id].err == nil {
				queue.add(shard, id, tips[id].value)
			} else if !yield(Growth{Damaged: true}) {
				return
			}
		}
		for len(queue.waiting) > 0 {
			next := queue.takeNewest()
			var steps []treePair
			for id, parent := range s.commits(next.commit.Parents) {
				if parent.err == nil {
					queue.add(next.shard, id, parent.value)
				}
				steps = append(steps, treePair{parent.value.Tree, next.commit.Tree})
			}
			if len(steps) == 0 {
				steps = []treePair{{New: next.commit.Tree}}
			}
			diffs, withinLimits := s.diffTrees(steps)
			growth := Growth{
				Time:    time.Unix(next.commit.Time, 0),
				Keys:    addedToAll(next.shard, diffs),
				Damaged: !withinLimits || addsDamage(next.shard, diffs),
			}
			if !yield(growth) {
				return
			}
		}
	}
}

// A commitQueue holds the commits that a walk has yet to visit, oldest first.
type commitQueue struct {
	waiting []queuedCommit
	seen    map[shardCommit]bool
}

type queuedCommit struct {
	shard  objects.Shard
	commit objects.Commit
}

// A shardCommit includes the shard, because a forged history can put one commit into two.
type shardCommit struct {
	shard objects.Shard
	id    objects.ID
}

func (q *commitQueue) add(shard objects.Shard, id objects.ID, commit objects.Commit) {
	if q.seen[shardCommit{shard, id}] {
		return
	}
	q.seen[shardCommit{shard, id}] = true
	at, _ := slices.BinarySearchFunc(q.waiting, commit.Time, func(c queuedCommit, t int64) int { return cmp.Compare(c.commit.Time, t) })
	q.waiting = slices.Insert(q.waiting, at, queuedCommit{shard, commit})
}

func (q *commitQueue) takeNewest() queuedCommit {
	last := len(q.waiting) - 1
	newest := q.waiting[last]
	q.waiting = q.waiting[:last]
	return newest
}

func addsDamage(shard objects.Shard, diffs [][]Change) bool {
	return slices.ContainsFunc(slices.Concat(diffs...), func(c Change) bool {
		isStray := c.New.ID != "" && c.Path.Key(shard) == ""
		return c.Err != nil || isStray
	})
}

// addedToAll lists the keys in which a commit has something that no parent has.
func addedToAll(shard objects.Shard, diffs [][]Change) []objects.Key {
	var keys []objects.Key
	parentsWithout := map[Path]int{}
	for _, change := range slices.Concat(diffs...) {
		key := change.Path.Key(shard)
		if key == "" || change.New.ID == "" {
			continue
		}
		parentsWithout[change.Path]++
		if parentsWithout[change.Path] == len(diffs) {
			keys = append(keys, key)
		}
	}
	return keys
}
