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

// A treePair is two trees of one shard. Either may be empty.
type treePair struct{ Old, New objects.ID }

// Diff lists the changes between two commits of a shard. Either may be empty.
// A folder that only one has is a change even if it cannot be read.
func (s *Store) Diff(from, to objects.ID) ([]Change, error) {
	commits := s.commits([]objects.ID{from, to})
	for _, commit := range commits {
		if commit.err != nil {
			return nil, damaged("the ledger", commit.err)
		}
	}
	changes := s.diffTrees([]treePair{{commits[from].value.Tree, commits[to].value.Tree}})[0]
	for _, change := range changes {
		if change.Err != nil && (change.Path == "" || change.Old.ID != "" && change.New.ID != "") {
			return nil, change.Err
		}
	}
	return changes, nil
}

// diffTrees lists the changes of each step. It reads only trees that differ,
// one level of all steps in each round trip.
func (s *Store) diffTrees(steps []treePair) [][]Change {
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
	changes := make([][]Change, len(steps))
	for len(level) > 0 {
		var ids []objects.ID
		for _, f := range level {
			ids = append(ids, f.Old, f.New)
		}
		trees := s.trees(ids)
		var next []folder
		for _, f := range level {
			before, after := trees[f.Old], trees[f.New]
			if err := cmp.Or(before.err, after.err); err != nil {
				changes[f.step] = append(changes[f.step], Change{f.path, folderEntry(f.Old), folderEntry(f.New), damaged("the ledger", err)})
				continue
			}
			for was, is := range before.value.Differences(after.value) {
				path := f.path.join(max(was.Name, is.Name))
				if (was.IsDir() || is.IsDir()) && path.isFolder() {
					next = append(next, folder{f.step, path, treePair{was.ID, is.ID}})
				} else {
					changes[f.step] = append(changes[f.step], Change{Path: path, Old: was, New: is})
				}
			}
		}
		level = next
	}
	return changes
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
	dir := &Directory{Key: key}
	marks := keyPath(key).join(marksDir)
	if path != marks.join(entry.Name) {
		dir.Sessions = []*Session{ledgerSession(key, entry)}
		s.readSessions(dir.Sessions)
		return dir
	}
	entries := objects.Tree{entry}
	if name, signature := strings.CutSuffix(entry.Name, ".sig"); signature {
		if record, _ := s.entryAt(tip, marks.join(name+".json")); record.ID != "" {
			entries = objects.Tree{record, entry}
		}
	}
	var files fetches
	dir.Marks = wantMarks(key, entries, &files)
	files.run(s.reader)
	dir.Marks[0].checkName()
	return dir
}
