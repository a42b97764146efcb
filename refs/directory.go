package refs

import (
	"iter"
	"strings"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// A Directory is what a shard holds under one key. None of it is proven.
type Directory struct {
	Key      objects.Key
	Sessions []*Session
	Marks    []*Mark
	// Err says why the directory cannot be listed.
	Err error

	tree objects.ID
}

// A Mark is the blob of a mark and, if it is signed, the blob of its signature.
type Mark struct {
	// ID is the name under which the mark is reported if it is invalid.
	ID                objects.SessionID
	Record, Signature objects.Object
	Err               error

	name  string
	files fileList
}

// maxBatch is the most keys that are read together.
const maxBatch = 128

// Read fills in directories that Find has listed.
func (s *Store) Read(dirs []*Directory) {
	for batch := range s.ReadInBatches(dirs) {
		for i, dir := range batch {
			*dirs[i] = *dir
		}
		dirs = dirs[len(batch):]
	}
}

// ReadInBatches yields filled-in copies of the directories, in their order. Each
// batch takes a few round trips and a bounded amount of memory.
func (s *Store) ReadInBatches(dirs []*Directory) iter.Seq[[]*Directory] {
	return func(yield func([]*Directory) bool) {
		size := maxBatch
		for rest := dirs; len(rest) > 0; {
			size = min(size, len(rest))
			batch := lists.Map(rest[:size], (*Directory).unread)
			if !s.readTogether(batch) {
				if size > 1 {
					size /= 2
					continue
				}
				batch[0] = s.readAlone(rest[0])
			}
			if !yield(batch) {
				return
			}
			rest = rest[size:]
			size = min(2*size, maxBatch)
		}
	}
}

func (d *Directory) unread() *Directory { return &Directory{Key: d.Key, tree: d.tree} }

// readTogether reads directories under one allowance. It returns false if that
// is too small, or if one object is. What it has read is then of no use.
func (s *Store) readTogether(dirs []*Directory) bool {
	left := batchAllowance()
	s.list(left, dirs)
	if left.exceeded() {
		return false
	}
	var sessions []*Session
	var marks []*Mark
	for _, dir := range dirs {
		sessions = append(sessions, dir.Sessions...)
		marks = append(marks, dir.Marks...)
	}
	s.readSessions(left, sessions)
	s.readMarks(&left.fileBytes, marks)
	return !left.exceeded()
}

// readAlone reads a large directory one session or mark at a time. One that is
// too large is then invalid by itself, and the mark that revokes it is still read.
func (s *Store) readAlone(unread *Directory) *Directory {
	dir := unread.unread()
	left := keyAllowance()
	s.list(left, []*Directory{dir})
	for _, session := range dir.Sessions {
		if left.exceeded() {
			break
		}
		entries, size := s.readSession(session)
		left.entries -= entries
		left.fileBytes -= size
	}
	for _, mark := range dir.Marks {
		if left.exceeded() {
			break
		}
		budget := objects.MaxRecord
		s.readMarks(&budget, []*Mark{mark})
		left.fileBytes -= objects.MaxRecord - max(budget, 0)
	}
	if left.exceeded() {
		return &Directory{Key: dir.Key, Err: keyTooLarge(dir.Key), tree: dir.tree}
	}
	return dir
}

// list gives each directory its sessions and marks, all still unread.
func (s *Store) list(left *allowance, dirs []*Directory) {
	trees := s.treesWithin(left, lists.Map(dirs, func(d *Directory) objects.ID { return d.tree }))
	markTrees := make([]objects.ID, len(dirs))
	for i, dir := range dirs {
		for _, entry := range dir.entries(left, trees[dir.tree]) {
			if entry.Name == marksDir && entry.IsDir() {
				markTrees[i] = entry.ID
			} else {
				dir.Sessions = append(dir.Sessions, ledgerSession(dir.Key, entry))
			}
		}
	}
	trees = s.treesWithin(left, markTrees)
	for i, dir := range dirs {
		dir.Marks = listMarks(dir.Key, dir.entries(left, trees[markTrees[i]]))
	}
}

// entries returns the entries of one of d's trees, if the allowance covers them.
func (d *Directory) entries(left *allowance, tree result[objects.Tree]) objects.Tree {
	if tree.err != nil {
		d.Err = damaged(Ledger(d.Key.Shard()), tree.err)
	}
	left.entries -= len(tree.value)
	if left.exceeded() {
		return nil
	}
	return tree.value
}

func ledgerSession(key objects.Key, entry objects.Entry) *Session {
	id := objects.SessionID(entry.Name)
	if key.Owns(id) && entry.IsDir() {
		return &Session{ID: id, Key: key, tree: entry.ID}
	}
	if !key.Owns(id) {
		id = strayID(key, entry.Name)
	}
	stray := objects.Refuse(objects.RecordInvalid, "%q is not the directory of a record of its key", entry.Name)
	return &Session{ID: id, Key: key, Err: stray}
}

// listMarks pairs each record with the signature that follows it in the tree.
func listMarks(key objects.Key, entries objects.Tree) []*Mark {
	var marks []*Mark
	previous := new(Mark)
	for _, entry := range entries {
		name, isSignature := strings.CutSuffix(entry.Name, ".sig")
		if isSignature && previous.name == name+".json" {
			previous.files.add(entry, &previous.Signature, &previous.Err)
			continue
		}
		mark := &Mark{ID: strayID(key, marksDir+"/"+entry.Name), name: entry.Name}
		mark.files.add(entry, &mark.Record, &mark.Err)
		marks = append(marks, mark)
		previous = mark
	}
	return marks
}

func (s *Store) readMarks(budget *int, marks []*Mark) {
	var files fileList
	for _, mark := range marks {
		files = append(files, mark.files...)
	}
	files.read(s.reader, budget)
	for _, mark := range marks {
		if mark.Err == nil && mark.name != markName(mark.Record.Data)+".json" {
			mark.Err = objects.Refuse(objects.RecordInvalid, "the mark %q is not named by its content", mark.name)
		}
	}
}
