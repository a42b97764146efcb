package refs

import (
	"cmp"

	"example.com/git-pncc/objects"
)

// Union merges two commits of a shard. Either may be empty. It returns the
// result, and the objects that must be written before a ref may name it.
//
// The result is theirs if that lacks nothing. Otherwise it descends from theirs,
// so that it can be pushed without force. Entries outside any key's directory
// are left out.
//
// Damage or a copied repository can make the two hold different things at one
// path. Then choose picks one.
func (s *Store) Union(shard objects.Shard, ours, theirs objects.ID,
	choose func(Change) objects.Entry) (objects.ID, []objects.Object, error) {
	changes, err := s.Diff(theirs, ours)
	if err != nil {
		return "", nil, err
	}
	toTheirs := edits{}
	sameAsOurs := true
	for _, change := range byPath(changes) {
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
	if len(toTheirs) == 0 && theirs != "" {
		return theirs, nil, nil
	}
	if sameAsOurs && s.descends(ours, theirs) {
		return ours, nil, nil
	}
	commits := s.commits([]objects.ID{ours, theirs})
	var batch []objects.Object
	root, err := s.edit(commits[theirs].value.Tree, toTheirs, &batch)
	if err != nil {
		return "", nil, err
	}
	parents := map[objects.ID]objects.Commit{ours: commits[ours].value, theirs: commits[theirs].value}
	merge := s.newCommit(root, "Merge shard "+objects.Message(shard), parents)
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

// descends reports whether ancestor is surely in tip's history. It looks only at
// commits that are no older than ancestor. A wrong "no" costs a needless merge.
func (s *Store) descends(tip, ancestor objects.ID) bool {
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
