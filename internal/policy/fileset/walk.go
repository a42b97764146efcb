package fileset

import (
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/objects"
)

// A Reader reads trees, several in one round trip. A *git.Repo is one.
type Reader interface {
	Trees(ids []objects.ID) ([]objects.Tree, error)
}

// A server walks trees that a stranger pushed, so a walk has limits.
const (
	maxDepth = 2048
	// maxWork bounds the times that a name is tried against a live pattern.
	maxWork = 1 << 29
)

// readAhead is how many sibling trees are read, and so held, at once.
const readAhead = 64

// A folder is a tree, and what each list of patterns makes of it.
type folder struct {
	id      objects.ID
	cursors []cursor
	depth   int
}

// A visit identifies the work on a folder, which a tree that stands at many
// paths then needs only once.
type visit struct {
	id      objects.ID
	cursors string
}

func (f folder) visit() visit {
	v := visit{id: f.id}
	for i := range f.cursors {
		v.cursors += f.cursors[i].key()
	}
	return v
}

func (f folder) enter(entry objects.Entry) folder {
	inner := folder{id: entry.ID, depth: f.depth + 1}
	for i := range f.cursors {
		inner.cursors = append(inner.cursors, f.cursors[i].enter(entry.Name))
	}
	return inner
}

// selects reports whether any list selects a file or a submodule in f.
func (f folder) selects(entry objects.Entry) bool {
	for i := range f.cursors {
		if f.cursors[i].selects(entry.Name, isSubmodule(entry)) {
			return true
		}
	}
	return false
}

// candidates narrows the folder's tree down to the entries that may be selected. So
// a thousand checks that each name one package do not each go through all of them.
func (f folder) candidates(tree objects.Tree) objects.Tree {
	var names []string
	for _, c := range f.cursors {
		if c.selected {
			return tree
		}
		for _, at := range c.live {
			name, isLiteral := c.patterns[at.pattern].names[at.name].literal()
			if !isLiteral {
				return tree
			}
			names = append(names, name)
		}
	}
	return tree.Only(names...)
}

func (f folder) all() bool {
	return slices.ContainsFunc(f.cursors, func(c cursor) bool { return c.all() })
}

func (f folder) none() bool {
	return !slices.ContainsFunc(f.cursors, func(c cursor) bool { return !c.none() })
}

// A walk reads folders, within the limits.
type walk struct {
	reader Reader
	work   int
}

// each reads folders and calls do for each, until do says that it is done.
func (w *walk) each(folders []folder, do func(folder, objects.Tree) (done bool, err error)) (bool, error) {
	for batch := range slices.Chunk(folders, readAhead) {
		ids := make([]objects.ID, len(batch))
		for i, f := range batch {
			ids[i] = f.id
		}
		trees, err := w.reader.Trees(ids)
		if err != nil {
			return false, err
		}
		for i, f := range batch {
			if err := w.charge(f, len(trees[i])); err != nil {
				return false, err
			}
			if done, err := do(f, trees[i]); done || err != nil {
				return done, err
			}
		}
	}
	return false, nil
}

func (w *walk) charge(f folder, entries int) error {
	// Reading a folder and keeping its result cost about as much as this many tries.
	const overhead = 512
	w.work += overhead
	for _, c := range f.cursors {
		w.work += entries * (1 + len(c.live))
	}
	if f.depth > maxDepth {
		return objects.Refuse(objects.LimitExceeded, "folders are nested more than %d deep", maxDepth).
			Then("flatten them")
	}
	if w.work > maxWork {
		return objects.Refuse(objects.LimitExceeded, "there are too many files and patterns to match them all").
			Then("use fewer patterns, and start them with /")
	}
	return nil
}

// holds reports whether root has a selected entry for which wanted is true.
func (w *walk) holds(root folder, wanted func(objects.Entry) bool) (bool, error) {
	seen := map[visit]bool{}
	var search func(folder, objects.Tree) (bool, error)
	search = func(f folder, tree objects.Tree) (bool, error) {
		var below []folder
		for _, entry := range f.candidates(tree) {
			if !entry.IsDir() {
				if wanted(entry) && f.selects(entry) {
					return true, nil
				}
				continue
			}
			if inner := f.enter(entry); !inner.none() && !seen[inner.visit()] {
				seen[inner.visit()] = true
				below = append(below, inner)
			}
		}
		return w.each(below, search)
	}
	return w.each([]folder{root}, search)
}

func anyFile(objects.Entry) bool { return true }

func isSubmodule(entry objects.Entry) bool { return entry.Mode == filemode.Submodule }
