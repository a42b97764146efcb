package fileset

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/objects"
)

// A Layout says where the members of a workspace lie. A member is known by its index.
type Layout struct {
	// Folders are paths from the top, which is ".".
	Folders []string
	// Manifests are the paths of files that every member sees. They need not exist.
	Manifests []string
}

// A Partition is the files of a check, split among the members of a workspace. A
// file belongs to the innermost member above it.
//
// To make each member's tree would take time in proportion to the square of their
// number. So a key is made of Common, Own and Above, and only a check that runs
// asks for its tree, which follows from those.
type Partition struct {
	// Common is the tree of what every member sees: the files of no member, the
	// manifests, and what setup_paths selects.
	Common objects.ID

	trees   *overlay
	setup   objects.ID
	top     *part
	members []member
	// exclusions has the patterns of paths that start with "!".
	exclusions cursor
}

type member struct {
	folder string
	part   *part
	own    objects.Digest
}

// A part is a folder that is a member's, or has a member or a manifest below it.
type part struct {
	entry objects.Entry
	tree  objects.Tree
	above *part
	inner map[string]*part
	// owner is the innermost member at or above it, or nobody.
	owner     int
	isMember  bool
	manifests map[string]bool
	// files is the tree of the files directly in it, and rules that of its
	// .gitattributes and .gitignore. They are made only above a member.
	files, rules objects.ID
}

const nobody = -1

// Split selects a check's files out of root, and splits them.
func Split(reader Reader, root objects.ID, paths, setupPaths []string, layout Layout) (*Partition, error) {
	selected, err := Select(reader, root, paths, nil)
	if err != nil {
		return nil, err
	}
	p := &Partition{trees: newOverlay(reader, root.Format(), selected.Made)}
	if len(setupPaths) > 0 {
		setup, err := Select(reader, root, setupPaths, nil)
		if err != nil {
			return nil, err
		}
		p.setup = setup.Tree
		p.trees.add(setup.Made...)
	}
	patterns, _ := parsePatterns(paths) // Select has parsed them.
	p.exclusions = atRoot(slices.DeleteFunc(patterns, func(p pattern) bool { return !p.leavesOut }))

	p.top = &part{entry: objects.Entry{Mode: filemode.Dir, ID: selected.Tree}, owner: nobody}
	p.lay(layout)
	if err := p.read(); err != nil {
		return nil, err
	}
	for i := range p.members {
		p.members[i].sum(root.Format())
	}
	common, err := p.Select(nobody, nil)
	p.Common = common.Tree
	return p, err
}

// lay makes a part for each folder of the layout, whether or not it exists.
func (p *Partition) lay(layout Layout) {
	for i, folder := range layout.Folders {
		at := p.top.reach(folder)
		at.owner, at.isMember = i, true
		p.members = append(p.members, member{folder: folder, part: at})
	}
	for _, manifest := range layout.Manifests {
		at := p.top.reach(path.Dir(manifest))
		if at.manifests == nil {
			at.manifests = map[string]bool{}
		}
		at.manifests[path.Base(manifest)] = true
	}
}

func (f *part) reach(folder string) *part {
	if folder == "." {
		return f
	}
	for name := range strings.SplitSeq(folder, "/") {
		if f.inner == nil {
			f.inner = map[string]*part{}
		}
		if f.inner[name] == nil {
			f.inner[name] = &part{above: f}
		}
		f = f.inner[name]
	}
	return f
}

// read gives the parts their trees, a level at a time.
func (p *Partition) read() error {
	for level := []*part{p.top}; len(level) > 0; {
		ids := make([]objects.ID, len(level))
		for i, f := range level {
			ids[i] = f.entry.ID
		}
		trees, err := p.trees.Trees(ids)
		if err != nil {
			return err
		}
		var next []*part
		for i, f := range level {
			next = append(next, f.fill(trees[i])...)
		}
		level = next
	}
	return nil
}

// fill takes in the part's tree, and returns the parts within it that have one too.
func (f *part) fill(tree objects.Tree) (folders []*part) {
	f.tree = tree
	for _, entry := range tree {
		inner := f.inner[entry.Name]
		switch {
		case inner == nil:
		case entry.IsDir() || isSubmodule(entry) && inner.isMember:
			inner.entry = entry
			if !inner.isMember {
				inner.owner = f.owner
			}
			if entry.IsDir() {
				folders = append(folders, inner)
			}
		default:
			delete(f.inner, entry.Name)
		}
	}
	return folders
}

// sum digests the member's own files, with the rules by which Git checks them out.
func (m *member) sum(format objects.Format) {
	own := m.part.ownFiles(format)
	if own == "" {
		return
	}
	parts := []string{m.folder, string(own)}
	for f := m.part.above; f != nil; f = f.above {
		if f.files == "" {
			files := slices.DeleteFunc(slices.Clone(f.tree), func(e objects.Entry) bool { return !isFile(e) })
			f.files = format.Tree(files).ID
			f.rules = format.Tree(withRules(nil, f.tree)).ID
		}
		parts = append(parts, string(f.rules))
	}
	m.own = objects.Sum(objects.LabelMemberOwn, parts...)
}

// ownFiles returns the part's tree without the members in it, or "" if that leaves nothing.
func (f *part) ownFiles(format objects.Format) objects.ID {
	if len(f.inner) == 0 || len(f.tree) == 0 {
		return f.entry.ID
	}
	var kept objects.Tree
	for _, entry := range f.tree {
		if inner := f.inner[entry.Name]; inner != nil && inner.isMember {
			continue
		} else if inner != nil {
			entry.ID = inner.ownFiles(format)
		}
		if entry.ID != "" {
			kept = append(kept, entry)
		}
	}
	if len(kept) == 0 {
		return ""
	}
	return format.Tree(kept).ID
}

// Own digests a member's own files. It is empty if paths selects none.
func (p *Partition) Own(member int) objects.Digest { return p.members[member].own }

// Above returns, for each folder above a member, the tree of the files directly in
// it. The innermost comes first. The member must have files of its own.
func (p *Partition) Above(member int) (trees []objects.ID) {
	for f := p.members[member].part.above; f != nil; f = f.above {
		trees = append(trees, f.files)
	}
	return trees
}

// LeavesOut reports whether a member has no files because a pattern that starts
// with "!" names its folder, or one above it.
func (p *Partition) LeavesOut(member int) bool {
	m := p.members[member]
	if m.own != "" || m.folder == "." {
		return false
	}
	c := p.exclusions
	for name := range strings.SplitSeq(m.folder, "/") {
		c = c.enter(name)
	}
	return !c.selected
}

// Select returns the files of one member's check. seen says for each member whether
// the check sees its files.
func (p *Partition) Select(member int, seen []bool) (Selection, error) {
	return p.show(member, view{seen: seen, hasManifests: true}, p.setup)
}

// SelectNear is Select without what only the manifests and setup_paths add. So its
// trees do not grow with the members that the check does not see.
func (p *Partition) SelectNear(member int, seen []bool) (Selection, error) {
	return p.show(member, view{seen: seen}, "")
}

// show returns a member's view, joined with the tree of more files, if there is one.
func (p *Partition) show(member int, v view, more objects.ID) (Selection, error) {
	v.trees, v.above = newOverlay(p.trees, p.trees.format, nil), map[*part]bool{}
	if member != nobody {
		for f := p.members[member].part.above; f != nil; f = f.above {
			v.above[f] = true
		}
	}
	tree, err := v.trees.union(v.of(p.top), more)
	if tree == "" {
		tree = v.trees.make(nil)
	}
	made := slices.AppendSeq(slices.Collect(maps.Values(v.trees.made)), maps.Values(p.trees.made))
	return Selection{Tree: tree, Made: made}, err
}

// A view is what one member's check sees.
type view struct {
	trees *overlay
	seen  []bool
	// above has the folders above the member.
	above map[*part]bool
	// hasManifests is set if it has those of the members that are not seen.
	hasManifests bool
}

// of returns the tree of what the view has of a part, or "" if that is nothing.
func (v view) of(f *part) objects.ID {
	isSeen := f.owner == nobody || v.seen != nil && v.seen[f.owner]
	if isSubmodule(f.entry) && isSeen {
		return f.entry.ID
	}
	var kept objects.Tree
	for _, entry := range f.tree {
		if inner := f.inner[entry.Name]; inner != nil {
			entry.ID = v.of(inner)
		} else if !isSeen && !v.showsUnseen(f, entry) {
			continue
		}
		if entry.ID != "" {
			kept = append(kept, entry)
		}
	}
	switch {
	case len(kept) == 0:
		return ""
	case slices.Equal(kept, f.tree):
		return f.entry.ID
	}
	return v.trees.make(withRules(kept, f.tree))
}

// showsUnseen reports whether the view has an entry of a member that it does not see.
func (v view) showsUnseen(f *part, entry objects.Entry) bool {
	return isFile(entry) && (v.above[f] || v.hasManifests && f.manifests[entry.Name])
}

// withRules adds to kept the files of tree that say how Git treats the others.
func withRules(kept, tree objects.Tree) objects.Tree {
	return withFile(withFile(kept, tree, ".gitattributes"), tree, ".gitignore")
}

func isFile(entry objects.Entry) bool { return !entry.IsDir() && !isSubmodule(entry) }
