package refs

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// Contents lists the sessions, marks and strays of a shard's commit, each as a
// change that adds it.
func (s *Store) Contents(tip objects.ID) ([]Change, error) { return s.Diff("", tip) }

// WithUnchanged adds to a diff that starts at tip all else that tip holds, each
// as a change that has the same entry on both sides.
func (s *Store) WithUnchanged(tip objects.ID, diff []Change) ([]Change, error) {
	contents, err := s.Contents(tip)
	changed := byPath(diff)
	for _, held := range contents {
		if _, differs := changed[held.Path]; !differs {
			diff = append(diff, Change{Path: held.Path, Old: held.New, New: held.New})
		}
	}
	return diff, err
}

// PruneRecords reads the marks under a shard's key for prune records.
func (s *Store) PruneRecords(shard objects.Shard, tip objects.ID) ([]*Mark, error) {
	if tip == "" {
		return nil, nil
	}
	dirs, errs := s.Find(Shards{shard: tip}, string(shard.PruneKey()))
	if len(errs) > 0 || len(dirs) == 0 {
		return nil, cmp.Or(errs...)
	}
	s.Read(dirs)
	return dirs[0].Marks, dirs[0].Err
}

// FindWithPrunes is Find. In the same round trips, it lists the directory of prune
// records of each shard that it looks into.
func (s *Store) FindWithPrunes(shards Shards, prefixes ...string) (found, records []*Directory, errs []error) {
	isWanted := map[objects.Shard]bool{}
	for _, prefix := range prefixes {
		shard := objects.Shard(prefix[:2])
		isWanted[shard] = isWanted[shard] || strings.HasPrefix(string(shard.PruneKey()), prefix)
	}
	prefixes = slices.Clip(prefixes)
	for shard, wanted := range isWanted {
		if !wanted {
			prefixes = append(prefixes, string(shard.PruneKey()))
		}
	}
	dirs, errs := s.Find(shards, prefixes...)
	for _, dir := range dirs {
		hasRecords := dir.Key == dir.Key.Shard().PruneKey()
		if hasRecords {
			records = append(records, dir)
		}
		if !hasRecords || isWanted[dir.Key.Shard()] {
			found = append(found, dir)
		}
	}
	return found, records, errs
}

// MarkID is the id under which a prune record lists a mark of this key.
func MarkID(key objects.Key, m *Mark) objects.SessionID {
	return strayID(key, marksDir+"/"+markName(m.Record.Data))
}

// Restart encodes a commit without parents that holds what tip does, less what
// stands at the paths, and with these marks. The commit is the last of the objects.
// Recent has the newest keys that stay, newest first, or none if they are unknown.
func (s *Store) Restart(
	shard objects.Shard, tip objects.ID, gone []Path, marks map[objects.Key][]*Mark, recent []Written,
) ([]objects.Object, error) {
	var batch []objects.Object
	changes := edits{}
	for _, path := range gone {
		changes[path] = objects.Entry{}
	}
	for key, under := range marks {
		batch = append(batch, changes.addMarks(key, under)...)
	}
	old, err := s.commit(tip)
	if err != nil {
		return nil, damaged(Ledger(shard), err)
	}
	root, err := s.edit(old.Tree, changes, &batch)
	if err != nil {
		return nil, damaged(Ledger(shard), err)
	}
	message := "Prune shard " + objects.Message(shard) + describeRecent(recent)
	commit := commitOn(root, message, map[objects.ID]objects.Commit{tip: old})
	commit.Parents = nil
	return append(batch, s.Repo.Format.Commit(commit)), nil
}

// HeldPrefix has the shards as they were before this clone followed a prune.
// These refs are never shared.
const HeldPrefix = "refs/pncc/pruned/"

// HeldFor is how long such a ref stays.
const HeldFor = 30 * 24 * time.Hour

// HeldRef names the ref that holds a shard's commit from now on.
func HeldRef(shard objects.Shard, tip objects.ID, now time.Time) string {
	return fmt.Sprintf("%s%s/%d-%s", HeldPrefix, shard, now.Unix(), tip.Short())
}

// A Held is a shard as it was before a prune.
type Held struct {
	Ref   string
	Shard objects.Shard
	Tip   objects.ID
	Since time.Time
}

// HeldAmong picks the held shards out of a list of refs.
func HeldAmong(listed git.Refs) []Held {
	var held []Held
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		rest, isHeld := strings.CutPrefix(name, HeldPrefix)
		shard := objects.Shard(path.Dir(rest))
		since, _, _ := strings.Cut(path.Base(rest), "-")
		seconds, err := strconv.ParseInt(since, 10, 64)
		if isHeld && shard.Valid() && err == nil && listed[name] != "" {
			held = append(held, Held{name, shard, listed[name], time.Unix(seconds, 0)})
		}
	}
	return held
}

// DropHeld deletes the held shards that drop accepts, and returns their refs.
func (s *Store) DropHeld(drop func(Held) bool) (deleted []string, err error) {
	listed, err := s.Repo.Refs(HeldPrefix)
	if err != nil {
		return nil, err
	}
	gone := git.Refs{}
	for _, held := range HeldAmong(listed) {
		if drop(held) {
			gone[held.Ref] = held.Tip
		}
	}
	return slices.Sorted(maps.Keys(gone)), s.Delete(gone)
}

// DropBeside deletes the drafts of the keys that these ids belong to, and the kept notes
// that name one of them. It comes before a prune takes them, because a draft that a later
// result has disproved counts again once that result is gone.
func (s *Store) DropBeside(ids []objects.SessionID) error {
	if len(ids) == 0 {
		return nil
	}
	prefixes, isGone := map[string]bool{}, map[objects.SessionID]bool{}
	for _, id := range ids {
		prefixes[id.Prefix()], isGone[id] = true, true
	}
	_, err := s.DropDrafts(func(id objects.SessionID, _ time.Time) bool { return prefixes[id.Prefix()] })
	return cmp.Or(err, s.DropKeptNotes(func(id objects.SessionID) bool { return isGone[id] }))
}
