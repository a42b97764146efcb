package fileset

import (
	"maps"
	"slices"

	"example.com/git-pncc/objects"
)

// A Selection is the files of one check.
type Selection struct {
	// Tree holds what paths and setup_paths select, the .gitattributes and
	// .gitignore files above that, and .gitmodules if it has a submodule.
	Tree objects.ID
	// Empty says that paths selects no file, whatever setup_paths does.
	Empty bool
	// Made lists the trees that Tree needs and the repository may lack.
	Made []objects.Object
}

// Reader returns a reader of the selection's trees, and of all that base has.
func (s Selection) Reader(base Reader) Reader { return newOverlay(base, s.Tree.Format(), s.Made) }

// Select picks a check's files out of root. With no paths that is root itself,
// and nothing is read. For the files that setup sees, give setup_paths as paths.
func Select(reader Reader, root objects.ID, paths, setupPaths []string) (Selection, error) {
	if len(paths) == 0 {
		return Selection{Tree: root, Empty: root == root.Format().Tree(nil).ID}, nil
	}
	checked, err := rootFolder(root, paths)
	if err != nil {
		return Selection{}, err
	}
	held, err := rootFolder(root, paths, setupPaths)
	if err != nil {
		return Selection{}, err
	}
	p := pruner{walk: &walk{reader: reader}, pruned: map[visit]objects.ID{}, made: map[objects.ID]objects.Object{}}
	if _, err := p.walk.each([]folder{held}, p.prune); err != nil {
		return Selection{}, err
	}
	tree := p.pruned[held.visit()]
	found := tree != ""
	if !found {
		tree = p.make(root.Format(), nil)
	} else if len(setupPaths) > 0 {
		found, err = p.walk.holds(checked, anyFile)
	}
	return Selection{Tree: tree, Empty: !found, Made: slices.Collect(maps.Values(p.made))}, err
}

// Unmatched returns the indexes of the patterns that match no file of root.
// It is apart from Select because it must read folders that Select can skip.
func Unmatched(reader Reader, root objects.ID, patterns []string) ([]int, error) {
	parsed, err := parsePatterns(patterns)
	if err != nil {
		return nil, err
	}
	var unmatched []int
	w := walk{reader: reader}
	for i, p := range parsed {
		p.leavesOut = false
		found, err := w.holds(folder{id: root, cursors: []cursor{atRoot([]pattern{p})}}, anyFile)
		if err != nil {
			return nil, err
		}
		if !found {
			unmatched = append(unmatched, i)
		}
	}
	return unmatched, nil
}

func parsePatterns(texts []string) ([]pattern, error) {
	patterns := make([]pattern, len(texts))
	for i, text := range texts {
		var err error
		if patterns[i], err = parsePattern(text); err != nil {
			return nil, objects.Refuse(objects.PolicyInvalid, "%q is no pattern: %v", text, err).
				Then("correct it in the policy")
		}
	}
	return patterns, nil
}

// rootFolder gives root a cursor for each list that is not empty.
func rootFolder(root objects.ID, lists ...[]string) (folder, error) {
	f := folder{id: root}
	for _, list := range lists {
		patterns, err := parsePatterns(list)
		if err != nil {
			return folder{}, err
		}
		if len(patterns) > 0 {
			f.cursors = append(f.cursors, atRoot(patterns))
		}
	}
	return f, nil
}

// A pruner makes, for each folder, the tree of its selected files.
type pruner struct {
	walk *walk
	// pruned has "" for a folder of which nothing is selected.
	pruned map[visit]objects.ID
	made   map[objects.ID]objects.Object
}

func (p *pruner) prune(f folder, tree objects.Tree) (done bool, err error) {
	kept, err := p.selectedEntries(f, tree)
	if err != nil || len(kept) == 0 {
		return false, err
	}
	kept = withRules(kept, tree)
	if f.depth == 0 && tree.Only(".gitmodules").Find(".gitmodules") != kept.Find(".gitmodules") {
		hasSubmodule, err := p.walk.holds(f, isSubmodule)
		if err != nil {
			return false, err
		}
		if hasSubmodule {
			kept = withFile(kept, tree, ".gitmodules")
		}
	}
	if slices.Equal(kept, tree) {
		p.pruned[f.visit()] = f.id
	} else {
		p.pruned[f.visit()] = p.make(f.id.Format(), kept)
	}
	return false, nil
}

// selectedEntries reads only the folders that are neither in nor out as a whole.
func (p *pruner) selectedEntries(f folder, tree objects.Tree) (objects.Tree, error) {
	var kept objects.Tree
	var unread []folder
	partial := map[int]visit{}
	for _, entry := range f.candidates(tree) {
		if !entry.IsDir() {
			if f.selects(entry) {
				kept = append(kept, entry)
			}
			continue
		}
		inner := f.enter(entry)
		if inner.none() {
			continue
		}
		if !inner.all() {
			partial[len(kept)] = inner.visit()
			unread = append(unread, inner)
		}
		kept = append(kept, entry)
	}
	if _, err := p.walk.each(unread, p.pruneOnce); err != nil {
		return nil, err
	}
	for i, v := range partial {
		kept[i].ID = p.pruned[v]
	}
	return slices.DeleteFunc(kept, func(e objects.Entry) bool { return e.ID == "" }), nil
}

func (p *pruner) pruneOnce(f folder, tree objects.Tree) (done bool, err error) {
	if _, seen := p.pruned[f.visit()]; seen {
		return false, nil
	}
	p.pruned[f.visit()] = ""
	return p.prune(f, tree)
}

func (p *pruner) make(format objects.Format, entries objects.Tree) objects.ID {
	tree := format.Tree(entries)
	p.made[tree.ID] = tree
	return tree.ID
}

// withFile adds to kept the file of that name in tree, if it has one.
func withFile(kept, tree objects.Tree, name string) objects.Tree {
	file := tree.Only(name).Find(name)
	if file.ID == "" || !isFile(file) || kept.Find(name) == file {
		return kept
	}
	return append(kept, file)
}
