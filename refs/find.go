package refs

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/git-pncc/internal/sys/lists"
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
	tips := s.commits(lists.Map(order, func(shard objects.Shard) objects.ID { return shards[shard] }))
	var roots []folder
	for _, shard := range order {
		tip := tips[shards[shard]]
		switch {
		case shards[shard] == "":
			errs = append(errs, BrokenRef(Ledger(shard)))
		case tip.err != nil:
			errs = append(errs, damaged(Ledger(shard), tip.err))
		default:
			roots = append(roots, folder{shard, string(shard), tip.value.Tree})
		}
	}
	search := keySearch{store: s, wanted: wanted, errs: errs}
	for together := range slices.Chunk(roots, shardsAtOnce) {
		if len(together) > 1 && search.descend(batchAllowance(), together) {
			continue
		}
		for _, root := range together {
			if !search.descend(shardAllowance(), []folder{root}) {
				search.errs = append(search.errs, shardTooLarge(Ledger(root.shard)))
			}
		}
	}
	return search.found, search.errs
}

// shardsAtOnce is how many shards are searched in the same round trips.
const shardsAtOnce = 32

// A folder is a tree of a shard that holds the keys that start with its prefix.
type folder struct {
	shard  objects.Shard
	prefix string
	id     objects.ID
}

// A keySearch collects the directories of the wanted prefixes.
type keySearch struct {
	store  *Store
	wanted map[objects.Shard][]string
	found  []*Directory
	errs   []error
}

// descend goes down the two levels of some shards: their folders, then their keys.
// If the allowance is too small for that, it collects nothing and returns false.
func (k *keySearch) descend(left *allowance, level []folder) bool {
	var found []*Directory
	var errs []error
	strays := map[objects.Shard][]string{}
	for len(level) > 0 {
		trees := k.store.treesWithin(left, lists.Map(level, func(f folder) objects.ID { return f.id }))
		var next []folder
		for _, f := range level {
			tree := trees[f.id]
			left.entries -= len(tree.value)
			if left.exceeded() {
				return false
			}
			if tree.err != nil {
				errs = append(errs, damaged(Ledger(f.shard), tree.err))
			}
			isRoot := f.prefix == string(f.shard)
			for _, entry := range tree.value {
				prefix := entry.Name
				if isRoot {
					prefix = f.prefix + entry.Name
				}
				switch {
				case !k.wants(f.shard, prefix):
				case isRoot && entry.IsDir() && objects.Shard(entry.Name).Valid():
					next = append(next, folder{f.shard, prefix, entry.ID})
				case !isRoot && entry.IsDir() && objects.Key(prefix).Valid() && strings.HasPrefix(prefix, f.prefix):
					found = append(found, &Directory{Key: objects.Key(prefix), tree: entry.ID})
				default:
					strays[f.shard] = append(strays[f.shard], entry.Name)
				}
			}
		}
		level = next
	}
	for _, shard := range slices.Sorted(maps.Keys(strays)) {
		errs = append(errs, StrayEntries(shard, strays[shard]))
	}
	k.found = append(k.found, found...)
	k.errs = append(k.errs, errs...)
	return true
}

func (k *keySearch) wants(shard objects.Shard, prefix string) bool {
	return slices.ContainsFunc(k.wanted[shard], func(p string) bool { return p == string(shard) || overlap(p, prefix) })
}

func overlap(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// StrayEntries is the refusal of what a shard holds outside any key. There is one for
// all the names, since one small commit can put thousands of them into every shard.
func StrayEntries(shard objects.Shard, names []string) *objects.Refusal {
	what := fmt.Sprintf("%q, which is", names[0])
	if len(names) > 1 {
		what = fmt.Sprintf("%q and %d more, which are", names[0], len(names)-1)
	}
	return objects.Refuse(objects.RecordInvalid, "%s holds %s no part of a ledger", Ledger(shard), what).
		Then(repairAdvice)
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
