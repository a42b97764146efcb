package refs

import (
	"cmp"
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// A Change is a session, a mark or a stray entry that differs between two
// states of a shard. Old or New is the zero entry where it is absent.
type Change struct {
	Path     Path
	Old, New objects.Entry
	// Err is set instead where a tree on the way cannot be read.
	Err error
}

// A Step is two trees of one shard. Either may be empty.
type Step struct{ Old, New objects.ID }

// Diff lists the changes between two commits of a shard. Either may be empty.
func (s *Store) Diff(from, to objects.ID) ([]Change, error) {
	commits := s.commits([]objects.ID{from, to})
	for _, commit := range commits {
		if commit.err != nil {
			return nil, damaged("the ledger", commit.err)
		}
	}
	changes := s.DiffTrees([]Step{{commits[from].value.Tree, commits[to].value.Tree}})[0]
	for _, change := range changes {
		if change.Err != nil {
			return nil, change.Err
		}
	}
	return changes, nil
}

// DiffTrees lists the changes of each step. It reads only trees that differ,
// one level of all steps in each round trip.
func (s *Store) DiffTrees(steps []Step) [][]Change {
	type folder struct {
		step int
		path Path
		Step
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
				changes[f.step] = append(changes[f.step], Change{Path: f.path, Err: damaged("the ledger", err)})
				continue
			}
			for was, is := range before.value.Differences(after.value) {
				path := f.path.join(max(was.Name, is.Name))
				if (was.IsDir() || is.IsDir()) && path.isFolder() {
					next = append(next, folder{f.step, path, Step{was.ID, is.ID}})
				} else {
					changes[f.step] = append(changes[f.step], Change{Path: path, Old: was, New: is})
				}
			}
		}
		level = next
	}
	return changes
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
	var steps []Step
	for _, node := range graph {
		for _, parent := range node.Parents {
			steps = append(steps, Step{graph[parent].Tree, node.Tree})
		}
	}
	for _, id := range past {
		steps = append(steps, Step{graph[id].Tree, graph[tip].Tree})
	}
	var gone []Change
	checked := map[Change]bool{}
	for batch := range slices.Chunk(steps, 512) {
		for _, change := range slices.Concat(s.DiffTrees(batch)...) {
			if change.Err != nil {
				return nil, change.Err
			}
			if change.New = (objects.Entry{}); change.Old.ID == "" || checked[change] {
				continue
			}
			checked[change] = true
			if change.New, err = s.entryAt(tip, change.Path); err != nil {
				return nil, err
			} else if change.New != change.Old {
				gone = append(gone, change)
			}
		}
	}
	return gone, nil
}
