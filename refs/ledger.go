package refs

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// An Addition is what one ledger commit adds under one key.
type Addition struct {
	Key      objects.Key
	Sessions []*Session
	Marks    []*Mark
	// Subject describes the commit to readers of "git log".
	Subject objects.Message
}

// edits maps paths to their new entries. The zero entry removes one.
type edits map[Path]objects.Entry

// addMarks files marks under a key, and returns their blobs.
func (e edits) addMarks(key objects.Key, marks []*Mark) (blobs []objects.Object) {
	for _, m := range marks {
		for suffix, blob := range map[string]objects.Object{".json": m.Record, ".sig": m.Signature} {
			if blob.ID != "" {
				blobs = append(blobs, blob)
				e[KeyPath(key).join(marksDir).join(markName(m.Record.Data)+suffix)] = blob.Entry("")
			}
		}
	}
	return blobs
}

// encodeAddition encodes the commit that makes the addition on top of tip, which may
// be empty. The commit is the last of the objects.
func (s *Store) encodeAddition(tip objects.ID, add Addition) ([]objects.Object, error) {
	var batch []objects.Object
	changes := edits{}
	for _, d := range add.Sessions {
		tree, fresh := d.encode(s.Repo.Format)
		batch = append(batch, fresh...)
		changes[KeyPath(add.Key).join(string(d.ID))] = tree.Entry("")
	}
	batch = append(batch, changes.addMarks(add.Key, add.Marks)...)
	parent, err := s.commit(tip)
	if err != nil {
		return nil, damaged(Ledger(add.Key.Shard()), err)
	}
	root, err := s.edit(parent.Tree, changes, &batch)
	if err != nil {
		return nil, damaged(Ledger(add.Key.Shard()), err)
	}
	return append(batch, s.newCommit(root, add.Subject, map[objects.ID]objects.Commit{tip: parent})), nil
}

func (s *Store) newCommit(
	tree objects.ID, subject objects.Message, parents map[objects.ID]objects.Commit,
) objects.Object {
	return s.Repo.Format.Commit(commitOn(tree, subject, parents))
}

// commitOn is never older than its parents, whatever the clocks say, so that
// a walk by time meets children first.
func commitOn(tree objects.ID, subject objects.Message, parents map[objects.ID]objects.Commit) objects.Commit {
	commit := objects.Commit{Tree: tree, Time: time.Now().Unix(), Message: subject}
	for _, id := range slices.Sorted(maps.Keys(parents)) {
		if id != "" {
			commit.Parents = append(commit.Parents, id)
			commit.Time = max(commit.Time, parents[id].Time)
		}
	}
	return commit
}

// edit applies changes to a tree, and appends the trees that result to batch.
func (s *Store) edit(id objects.ID, changes edits, batch *[]objects.Object) (objects.ID, error) {
	old, err := s.tree(id)
	if err != nil {
		return "", err
	}
	tree, err := s.editTree(old, changes, batch)
	*batch = append(*batch, tree)
	return tree.ID, err
}

// editTree returns the changed tree, and appends the trees below it to batch.
func (s *Store) editTree(old objects.Tree, changes edits, batch *[]objects.Object) (objects.Object, error) {
	entries := make(map[string]objects.Entry, len(old))
	for _, entry := range old {
		entries[entry.Name] = entry
	}
	below := map[string]edits{}
	for path, entry := range changes {
		name, rest, deeper := strings.Cut(string(path), "/")
		switch {
		case deeper && below[name] == nil:
			below[name] = edits{Path(rest): entry}
		case deeper:
			below[name][Path(rest)] = entry
		case entry.ID == "":
			delete(entries, name)
		default:
			entry.Name = name
			entries[name] = entry
		}
	}
	folders := map[string]objects.ID{}
	for name := range below {
		if entries[name].IsDir() {
			folders[name] = entries[name].ID
		}
	}
	trees := s.trees(slices.Collect(maps.Values(folders)))
	for name, inner := range below {
		was := trees[folders[name]]
		if was.err != nil {
			return objects.Object{}, was.err
		}
		folder, err := s.editTree(was.value, inner, batch)
		if err != nil {
			return objects.Object{}, err
		}
		if len(folder.Data) == 0 {
			delete(entries, name)
			continue
		}
		*batch = append(*batch, folder)
		entries[name] = folder.Entry(name)
	}
	return s.Repo.Format.Tree(slices.Collect(maps.Values(entries))), nil
}

// Propose writes the commit that would make the addition on top of tip, and
// points no ref at it.
func (s *Store) Propose(tip objects.ID, add Addition) (objects.ID, error) {
	batch, err := s.encodeAddition(tip, add)
	if err != nil {
		return "", err
	}
	return batch[len(batch)-1].ID, s.Write(batch)
}

// Enter makes the addition to its shard with one compare-and-swap, repeated
// for as long as other writers come first. Its sessions' open refs then go.
func (s *Store) Enter(add Addition) error {
	err := s.swap(Ledger(add.Key.Shard()), func(tip objects.ID) (objects.ID, error) { return s.Propose(tip, add) })
	if err == nil {
		s.dropEntered(add)
	}
	return err
}

// EnterAt is Enter for an addition that may only follow tip. It returns the
// shard's new commit, or ErrMoved if another writer came first.
func (s *Store) EnterAt(tip objects.ID, add Addition) (objects.ID, error) {
	commit, err := s.Propose(tip, add)
	if err != nil {
		return "", err
	}
	return commit, s.advance(tip, commit, add)
}

// advance moves the shard from tip to the commit that makes the addition.
func (s *Store) advance(tip, commit objects.ID, add Addition) error {
	err := s.Update(git.Update{Name: Ledger(add.Key.Shard()), Old: tip, New: commit})
	if err == nil {
		s.dropEntered(add)
	}
	return err
}

func (s *Store) dropEntered(add Addition) {
	for _, d := range add.Sessions {
		if d.Commit != "" {
			_ = s.Drop(d) // an open ref beside its ledger entry is harmless
		}
	}
}

// Bind ends a session in two durable steps: first the receipt under the open
// ref, then the directory with its binding in the ledger. Both sets of objects
// are written at once, since nothing counts until a ref names it. A session
// that was never open takes the first step only if the ledger does not take it.
func (s *Store) Bind(d *Session, binding objects.Object, key objects.Key, subject objects.Message) error {
	bound := *d
	bound.Binding = binding
	add := Addition{Key: key, Sessions: []*Session{&bound}, Subject: subject}
	if wasNeverOpen := d.Commit == ""; wasNeverOpen && s.Enter(add) == nil {
		return nil
	}
	tip := s.reader.Resolve(Ledger(key.Shard()))
	batch, encodeErr := s.encodeAddition(tip, add)
	if err := s.save(d, batch); err != nil {
		return err
	}
	if encodeErr != nil {
		return encodeErr
	}
	bound.Commit = d.Commit // the receipt has moved the open ref
	if err := s.advance(tip, batch[len(batch)-1].ID, add); !errors.Is(err, ErrMoved) {
		return err
	}
	return s.Enter(add)
}
