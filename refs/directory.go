package refs

import (
	"maps"
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// A Directory is what a shard holds under one key, none of it proven.
type Directory struct {
	Key      objects.Key
	Sessions []*Session
	Marks    []*Mark
	// Err says why the directory cannot be listed.
	Err error

	tree objects.ID
}

// A Mark is a mark's blob and, if it is signed, its signature's.
type Mark struct {
	// ID names the mark itself, should it be invalid.
	ID                objects.SessionID
	Record, Signature objects.Object
	Err               error

	name string
}

// Find lists, still unread, the directories whose keys start with one of the
// prefixes. A prefix has at least two digits. Each error is a part of the
// ledger where such keys might be hidden.
func (s *Store) Find(shards Shards, prefixes ...string) (found []*Directory, errs []error) {
	wanted := map[objects.Shard][]string{}
	for _, prefix := range prefixes {
		shard := objects.Shard(prefix[:2])
		if _, exists := shards[shard]; exists {
			wanted[shard] = append(wanted[shard], prefix)
		}
	}
	// A folder is a tree that holds the keys that start with its prefix.
	type folder struct {
		prefix string
		id     objects.ID
	}
	var level []folder
	order := slices.Sorted(maps.Keys(wanted))
	tips := s.commits(mapped(order, func(shard objects.Shard) objects.ID { return shards[shard] }))
	for _, shard := range order {
		if tip := tips[shards[shard]]; shards[shard] == "" {
			errs = append(errs, brokenRef(Ledger(shard)))
		} else if tip.err != nil {
			errs = append(errs, damaged(Ledger(shard), tip.err))
		} else {
			level = append(level, folder{string(shard), tip.value.Tree})
		}
	}
	for len(level) > 0 {
		trees := s.trees(mapped(level, func(f folder) objects.ID { return f.id }))
		var next []folder
		for _, f := range level {
			shard := objects.Shard(f.prefix[:2])
			if err := trees[f.id].err; err != nil {
				errs = append(errs, damaged(Ledger(shard), err))
			}
			for _, entry := range trees[f.id].value {
				prefix, fits := entry.Name, objects.Key(entry.Name).Valid() && strings.HasPrefix(entry.Name, f.prefix)
				if len(f.prefix) == 2 {
					prefix, fits = f.prefix+entry.Name, objects.Shard(entry.Name).Valid()
				}
				switch {
				case !slices.ContainsFunc(wanted[shard], func(p string) bool { return overlap(p, prefix) || len(p) == 2 }):
				case !fits || !entry.IsDir():
					errs = append(errs, objects.Refuse(objects.RecordInvalid, "%s holds %q, which is no part of a ledger",
						Ledger(shard), entry.Name).Then("git pncc sync --repair"))
				case len(f.prefix) == 2:
					next = append(next, folder{prefix, entry.ID})
				default:
					found = append(found, &Directory{Key: objects.Key(prefix), tree: entry.ID})
				}
			}
		}
		level = next
	}
	return found, errs
}

func overlap(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// Read fills in directories, in a few round trips for all of them.
func (s *Store) Read(dirs []*Directory) {
	var sessions []*Session
	trees := s.trees(mapped(dirs, func(d *Directory) objects.ID { return d.tree }))
	markTrees := make([]objects.ID, len(dirs))
	for i, dir := range dirs {
		if err := trees[dir.tree].err; err != nil {
			dir.Err = damaged(Ledger(dir.Key.Shard()), err)
		}
		for _, entry := range trees[dir.tree].value {
			if entry.Name == marksDir && entry.IsDir() {
				markTrees[i] = entry.ID
			} else {
				dir.Sessions = append(dir.Sessions, ledgerSession(dir.Key, entry))
			}
		}
		sessions = append(sessions, dir.Sessions...)
	}
	s.readSessions(sessions)

	var files fetches
	trees = s.trees(markTrees)
	for i, dir := range dirs {
		if err := trees[markTrees[i]].err; err != nil {
			dir.Err = damaged(Ledger(dir.Key.Shard()), err)
		}
		dir.Marks = wantMarks(dir.Key, trees[markTrees[i]].value, &files)
	}
	files.run(s.reader)
	for _, dir := range dirs {
		for _, mark := range dir.Marks {
			mark.checkName()
		}
	}
}

func ledgerSession(key objects.Key, entry objects.Entry) *Session {
	d := &Session{ID: objects.SessionID(entry.Name), Key: key, tree: entry.ID}
	if !key.Owns(d.ID) || !entry.IsDir() {
		d.tree, d.Err = "", objects.Refuse(objects.RecordInvalid, "%q is not the directory of a session of its key", entry.Name)
	}
	if !key.Owns(d.ID) {
		d.ID = strayID(key, entry.Name)
	}
	return d
}

func wantMarks(key objects.Key, entries objects.Tree, files *fetches) []*Mark {
	var marks []*Mark
	for _, entry := range entries {
		budget := new(objects.MaxRecord) // its own: a bad mark must not take its revocation with it
		name, signature := strings.CutSuffix(entry.Name, ".sig")
		if last := len(marks) - 1; signature && last >= 0 && marks[last].name == name+".json" {
			files.add(entry, budget, &marks[last].Signature, &marks[last].Err)
			continue
		}
		mark := &Mark{ID: strayID(key, marksDir+"/"+entry.Name), name: entry.Name}
		files.add(entry, budget, &mark.Record, &mark.Err)
		marks = append(marks, mark)
	}
	return marks
}

func (m *Mark) checkName() {
	if m.Err == nil && m.name != markName(m.Record.Data)+".json" {
		m.Err = objects.Refuse(objects.RecordInvalid, "the mark %q is not named by its content", m.name)
	}
}
