// Package lastrun remembers what a check last ran on in this repository, so that
// the next run can say what has changed. No result depends on it.
package lastrun

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"slices"

	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/objects"
)

// A Run is what one run of a check was given.
type Run struct {
	Semantics objects.Semantics
	// Files carries those of its folders that the repository may not keep. It need
	// not have the manifests of other members, or what only setup is given.
	Files fileset.Selection
}

// New describes a run on files. Of their folders it copies those that differ
// from kept, a tree that the repository has for good, if there is one.
func New(repo fileset.Reader, semantics objects.Semantics, files fileset.Selection, kept objects.ID) (Run, error) {
	copies := map[objects.ID]objects.Object{}
	err := copyFolders(files.Reader(repo), files.Tree, kept, copies)
	return Run{semantics, fileset.Selection{Tree: files.Tree, Made: slices.Collect(maps.Values(copies))}}, err
}

func copyFolders(reader fileset.Reader, id, kept objects.ID, copies map[objects.ID]objects.Object) error {
	if _, isCopied := copies[id]; isCopied || id == kept {
		return nil
	}
	tree, keptTree, err := readBoth(reader, id, kept)
	if err != nil {
		return err
	}
	copies[id] = id.Format().Tree(tree)
	for entry, keptEntry := range tree.Differences(keptTree) {
		if !entry.IsDir() {
			continue
		}
		if err := copyFolders(reader, entry.ID, keptEntry.ID, copies); err != nil {
			return err
		}
	}
	return nil
}

// readBoth gives an empty second tree for an empty id.
func readBoth(reader fileset.Reader, a, b objects.ID) (first, second objects.Tree, err error) {
	trees, err := reader.Trees([]objects.ID{a, cmp.Or(b, a)})
	switch {
	case err != nil:
		return nil, nil, err
	case b == "":
		return trees[0], nil, nil
	}
	return trees[0], trees[1], nil
}

// ChangesSince lists what is different from an earlier run of the same check.
func (r Run) ChangesSince(repo fileset.Reader, earlier Run) (changes []string, err error) {
	now, then := r.Semantics, earlier.Semantics
	if !reflect.DeepEqual(definition(now), definition(then)) {
		changes = append(changes, "its definition")
	}
	paths, err := differences(r.Files.Reader(earlier.Files.Reader(repo)), "", r.Files.Tree, earlier.Files.Tree)
	changes = append(changes, paths...)
	switch {
	case len(changes) > 0:
	case now.Files != then.Files:
		changes = []string{"a manifest or a file of its setup"}
	case now.Needs != then.Needs:
		changes = []string{"a check that it needs"}
	case now.History != then.History:
		changes = []string{"the commit"}
	}
	return changes, err
}

// definition keeps only what follows from the policy.
func definition(s objects.Semantics) objects.Semantics {
	s.Files, s.MemberFiles, s.Needs, s.History = "", "", "", ""
	return s
}

// differences names a folder that only one side has, and not each file in it.
func differences(reader fileset.Reader, dir string, a, b objects.ID) (paths []string, err error) {
	if a == b {
		return nil, nil
	}
	ourTree, theirTree, err := readBoth(reader, a, b)
	if err != nil {
		return nil, err
	}
	for our, their := range ourTree.Differences(theirTree) {
		name := path.Join(dir, max(our.Name, their.Name))
		switch {
		case our.IsDir() && their.IsDir():
			inner, err := differences(reader, name, our.ID, their.ID)
			if err != nil {
				return nil, err
			}
			paths = append(paths, inner...)
		case our.IsDir() || their.IsDir():
			paths = append(paths, name+"/")
		default:
			paths = append(paths, name)
		}
	}
	return paths, nil
}
