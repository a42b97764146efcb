package refs

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/git-pncc/objects"
)

// Find lists the directories whose keys start with one of the prefixes, and does
// not read them. A prefix has at least two digits. Each error stands for a part
// of the ledger that may hide more such keys.
func (s *Store) Find(shards Shards, prefixes ...string) (found []*Directory, errs []error) {
	wanted := map[objects.Shard][]string{}
	for _, prefix := range prefixes {
		shard := objects.Shard(prefix[:2])
		if s.lookedUp != nil && prefix != string(shard) {
			s.lookedUp.add(shard)
		}
		if _, exists := shards[shard]; exists {
			wanted[shard] = append(wanted[shard], prefix)
		}
	}
	order := slices.Sorted(maps.Keys(wanted))
	tips := s.commits(mapped(order, func(shard objects.Shard) objects.ID { return shards[shard] }))
	for _, shard := range order {
		tip := tips[shards[shard]]
		switch {
		case shards[shard] == "":
			errs = append(errs, brokenRef(Ledger(shard)))
		case tip.err != nil:
			errs = append(errs, damaged(Ledger(shard), tip.err))
		default:
			dirs, unreadable := s.findInShard(shard, tip.value.Tree, wanted[shard])
			found = append(found, dirs...)
			errs = append(errs, unreadable...)
		}
	}
	return found, errs
}

// findInShard goes down the two levels of a shard: its folders, then their keys.
func (s *Store) findInShard(shard objects.Shard, root objects.ID, prefixes []string) (found []*Directory, errs []error) {
	// A folder is a tree that holds the keys that start with its prefix.
	type folder struct {
		prefix string
		id     objects.ID
	}
	isWanted := func(prefix string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return p == string(shard) || overlap(p, prefix) })
	}
	left := shardAllowance()
	for level := []folder{{string(shard), root}}; len(level) > 0; {
		trees := s.treesWithin(left, mapped(level, func(f folder) objects.ID { return f.id }))
		var next []folder
		for _, f := range level {
			tree := trees[f.id]
			left.entries -= len(tree.value)
			if left.exceeded() {
				return nil, []error{shardTooLarge(Ledger(shard))}
			}
			if tree.err != nil {
				errs = append(errs, damaged(Ledger(shard), tree.err))
			}
			isRoot := f.prefix == string(shard)
			for _, entry := range tree.value {
				prefix := entry.Name
				if isRoot {
					prefix = f.prefix + entry.Name
				}
				switch {
				case !isWanted(prefix):
				case isRoot && entry.IsDir() && objects.Shard(entry.Name).Valid():
					next = append(next, folder{prefix, entry.ID})
				case !isRoot && entry.IsDir() && objects.Key(prefix).Valid() && strings.HasPrefix(prefix, f.prefix):
					found = append(found, &Directory{Key: objects.Key(prefix), tree: entry.ID})
				default:
					errs = append(errs, strayEntry(shard, entry.Name))
				}
			}
		}
		level = next
	}
	return found, errs
}

func overlap(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

func strayEntry(shard objects.Shard, name string) *objects.Refusal {
	return objects.Refuse(objects.RecordInvalid, "%s holds %q, which is no part of a ledger", Ledger(shard), name).Then(repairAdvice)
}

// ShardsReadBy calls read, and returns the shards in which it looked a key up,
// whether or not they exist. The store that read gets is for reading only, and
// must not be closed.
func (s *Store) ShardsReadBy(read func(*Store)) []objects.Shard {
	lookedUp := &shardSet{members: map[objects.Shard]bool{}}
	read(&Store{Repo: s.Repo, reader: s.reader, writer: s.writer, lookedUp: lookedUp})
	return slices.Sorted(maps.Keys(lookedUp.members))
}

// A shardSet is shared by a store and its forks.
type shardSet struct {
	mu      sync.Mutex
	members map[objects.Shard]bool
}

func (s *shardSet) add(shard objects.Shard) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.members[shard] = true
}
