package refs

import (
	"cmp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/objects"
)

// A Change is a session, a mark or a stray entry that differs between two
// states of a shard. Old or New is the zero entry where it is absent.
type Change struct {
	Path     Path
	Old, New objects.Entry
	// Err is set where Old or New is a folder that cannot be read.
	Err error
}

// Reversed is the change that undoes c.
func (c Change) Reversed() Change { return Change{c.Path, c.New, c.Old, c.Err} }

// A treePair is two trees of one shard. Either may be empty.
type treePair struct{ Old, New objects.ID }

// Diff lists the changes between two commits of a shard. Either may be empty.
// A folder that only one has is a change even if it cannot be read.
// A difference that is larger than a shard may be is LIMIT_EXCEEDED.
func (s *Store) Diff(from, to objects.ID) ([]Change, error) {
	commits := s.commits([]objects.ID{from, to})
	if err := cmp.Or(commits[from].err, commits[to].err); err != nil {
		return nil, damaged("the ledger", err)
	}
	changes, withinLimits := s.diffTree(treePair{commits[from].value.Tree, commits[to].value.Tree})
	if !withinLimits {
		return nil, shardTooLarge("a part of the ledger")
	}
	for _, change := range changes {
		inBoth := change.Old.ID != "" && change.New.ID != ""
		if change.Err != nil && (change.Path == "" || inBoth) {
			return nil, change.Err
		}
	}
	return changes, nil
}

func (s *Store) diffTree(step treePair) (changes []Change, withinLimits bool) {
	diffs, withinLimits := s.diffTrees([]treePair{step})
	if !withinLimits {
		return nil, false
	}
	return diffs[0], true
}

// diffTrees lists the changes of each step, unless all of them together are over
// the limits of a shard. It reads only trees that differ, and one level of all
// the steps in each round trip.
func (s *Store) diffTrees(steps []treePair) (changes [][]Change, withinLimits bool) {
	type folder struct {
		step int
		path Path
		treePair
	}
	var level []folder
	for i, step := range steps {
		if step.Old != step.New {
			level = append(level, folder{i, "", step})
		}
	}
	changes = make([][]Change, len(steps))
	left := shardAllowance()
	for len(level) > 0 {
		var ids []objects.ID
		for _, f := range level {
			ids = append(ids, f.Old, f.New)
		}
		trees := s.treesWithin(left, ids)
		var next []folder
		for _, f := range level {
			if left.exceeded() {
				return nil, false
			}
			before := trees[f.Old]
			after := trees[f.New]
			if err := cmp.Or(before.err, after.err); err != nil {
				unreadable := Change{f.path, folderEntry(f.Old), folderEntry(f.New), damaged("the ledger", err)}
				changes[f.step] = append(changes[f.step], unreadable)
				continue
			}
			for was, is := range before.value.Differences(after.value) {
				path := f.path.join(cmp.Or(was.Name, is.Name))
				if (was.IsDir() || is.IsDir()) && path.isFolder() {
					next = append(next, folder{f.step, path, treePair{was.ID, is.ID}})
				} else {
					changes[f.step] = append(changes[f.step], Change{Path: path, Old: was, New: is})
					left.entries--
				}
			}
		}
		level = next
	}
	return changes, !left.exceeded()
}

func folderEntry(id objects.ID) objects.Entry {
	if id == "" {
		return objects.Entry{}
	}
	return objects.Entry{Mode: filemode.Dir, ID: id}
}

// Version reads one version of what stands at path in a shard, as a directory
// that holds nothing else. A signature is read with the mark that it signs, as
// tip has it.
func (s *Store) Version(tip objects.ID, key objects.Key, path Path, entry objects.Entry) *Directory {
	marks := KeyPath(key).join(marksDir)
	if path != marks.join(entry.Name) {
		session := ledgerSession(key, entry)
		s.readSession(session)
		return &Directory{Key: key, Sessions: []*Session{session}}
	}
	entries := objects.Tree{entry}
	if name, isSignature := strings.CutSuffix(entry.Name, ".sig"); isSignature {
		if record, _ := s.entryAt(tip, marks.join(name+".json")); record.ID != "" {
			entries = objects.Tree{record, entry}
		}
	}
	dir := &Directory{Key: key, Marks: listMarks(key, entries)}
	s.readMarks(new(objects.MaxRecord), dir.Marks)
	return dir
}
