package refs

import (
	"cmp"
	"slices"

	"example.com/git-pncc/objects"
)

// A Cut is what a union leaves out because of prunes.
type Cut struct {
	// Ours and Theirs are the pruned entries that each side holds.
	Ours, Theirs []Path
	// OurHistory and TheirHistory keep the result from descending from that side.
	OurHistory, TheirHistory bool
}

// Union merges two commits of a shard. Either may be empty. It returns the
// result, and the objects that must be written before a ref may name it.
//
// The result is theirs if that lacks nothing. Otherwise it descends from theirs,
// so that it can be pushed without force. Entries outside any key's directory
// are left out, and so is all that cut names.
//
// Damage or a copied repository can make the two hold different things at one
// path. Then choose picks one.
func (s *Store) Union(shard objects.Shard, ours, theirs objects.ID, cut Cut,
	choose func(Change) objects.Entry) (objects.ID, []objects.Object, error) {
	changes, err := s.Diff(theirs, ours)
	if err != nil {
		return "", nil, err
	}
	toTheirs := edits{}
	sameAsOurs := len(cut.Ours) == 0
	differing := byPath(changes)
	for _, path := range cut.Theirs {
		toTheirs[path] = objects.Entry{}
	}
	for _, path := range slices.Concat(cut.Ours, cut.Theirs) {
		delete(differing, path)
	}
	for _, change := range differing {
		their := change.Old
		our := change.New
		keep := our
		switch {
		case change.Path.Key(shard) == "" && change.Err == nil:
			keep = objects.Entry{}
		case our.ID == "":
			keep = their
		case their.ID != "":
			keep = choose(Change{Path: change.Path, Old: our, New: their})
		}
		if keep != their {
			toTheirs[change.Path] = keep
		}
		sameAsOurs = sameAsOurs && keep == our
	}
	if len(toTheirs) == 0 && theirs != "" && !cut.TheirHistory {
		return theirs, nil, nil
	}
	if sameAsOurs && !cut.OurHistory && (cut.TheirHistory || s.Descends(ours, theirs)) {
		return ours, nil, nil
	}
	commits := s.commits([]objects.ID{ours, theirs})
	var batch []objects.Object
	root, err := s.edit(commits[theirs].value.Tree, toTheirs, &batch)
	if err != nil {
		return "", nil, err
	}
	parents := map[objects.ID]objects.Commit{ours: commits[ours].value, theirs: commits[theirs].value}
	// The commit is no older than the sessions in it, whichever parents it keeps.
	commit := commitOn(root, "Merge shard "+objects.Message(shard), parents)
	commit.Parents = slices.DeleteFunc(commit.Parents, func(id objects.ID) bool {
		return id == ours && cut.OurHistory && ours != theirs || id == theirs && cut.TheirHistory
	})
	merge := s.Repo.Format.Commit(commit)
	return merge.ID, append(batch, merge), nil
}

// byPath joins the two changes by which a file takes the place of a directory.
func byPath(changes []Change) map[Path]Change {
	joined := make(map[Path]Change, len(changes))
	for _, c := range changes {
		other := joined[c.Path]
		joined[c.Path] = Change{c.Path, cmp.Or(c.Old, other.Old), cmp.Or(c.New, other.New), cmp.Or(c.Err, other.Err)}
	}
	return joined
}

// Descends reports whether ancestor is surely in tip's history. It looks only at
// commits that are no older than ancestor. A wrong "no" costs a needless merge.
func (s *Store) Descends(tip, ancestor objects.ID) bool {
	if ancestor == "" {
		return true
	}
	oldest, err := s.commit(ancestor)
	if err != nil {
		return false
	}
	seen := map[objects.ID]bool{}
	for level := []objects.ID{tip}; len(level) > 0 && !seen[ancestor]; {
		var next []objects.ID
		for _, commit := range s.commits(level) {
			for _, parent := range commit.value.Parents {
				if commit.value.Time >= oldest.Time && !seen[parent] {
					seen[parent] = true
					next = append(next, parent)
				}
			}
		}
		level = next
	}
	return seen[ancestor]
}

// Restore writes a commit on top of tip in which each changed path holds its old
// entry again.
func (s *Store) Restore(tip objects.ID, lost []Change) (objects.ID, error) {
	parent, err := s.commit(tip)
	if err != nil {
		return "", err
	}
	changes := edits{}
	for _, change := range lost {
		changes[change.Path] = change.Old
	}
	var batch []objects.Object
	root, err := s.edit(parent.Tree, changes, &batch)
	if err != nil {
		return "", err
	}
	commit := s.newCommit(root, "Restore lost records", map[objects.ID]objects.Commit{tip: parent})
	return commit.ID, s.Write(append(batch, commit))
}

// Supersede writes a commit that descends from a commit which CheckShard refuses,
// and holds only what good holds. If good is empty, it holds nothing. The refused
// commit stays in the history, so that EverGone finds what came before it.
func (s *Store) Supersede(refused Commit, good objects.ID) (objects.ID, error) {
	kept, err := s.commit(good)
	if err != nil {
		return "", damaged("the ledger", err)
	}
	empty := s.Repo.Format.Tree(nil)
	parents := map[objects.ID]objects.Commit{refused.ID: refused.Commit, good: kept}
	commit := s.newCommit(cmp.Or(kept.Tree, empty.ID), "Set aside a commit that cannot be used", parents)
	return commit.ID, s.Write([]objects.Object{empty, commit})
}
