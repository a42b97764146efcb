package checkout

import (
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/objects"
)

// A treeReader reads one tree.
type treeReader func(objects.ID) (objects.Tree, error)

// merge makes the tracked entries of f those of a tree. A file that changes
// loses its stamp. It reads only the trees that differ, and enters no submodule.
func (m *manifest) merge(f *folder, id objects.ID, read treeReader) error {
	if f.Tree == id {
		return nil
	}
	tree, err := read(id)
	if err != nil {
		return err
	}
	rest := make(map[string]entry, len(f.entries))
	for _, e := range f.entries {
		rest[e.Name] = e
	}
	attributes := rest[".gitattributes"]
	f.entries = make([]entry, 0, len(tree))
	for _, wanted := range tree {
		if wanted.Name == "." || wanted.Name == ".." || strings.EqualFold(wanted.Name, ".git") {
			return objects.Refuse(objects.ObjectCorrupt, "tree %s has an entry named %q, which Git does not check out",
				id.Short(), wanted.Name).
				Then("git fsck")
		}
		e := m.replace(rest[wanted.Name], wanted)
		delete(rest, wanted.Name)
		if wanted.IsDir() {
			if err := m.merge(e.Folder, wanted.ID, read); err != nil {
				return err
			}
		}
		f.entries = append(f.entries, e)
	}
	for _, e := range rest {
		if left := m.untrack(e); left.Name != "" {
			f.entries = append(f.entries, left)
		}
	}
	f.sort()
	f.Tree = id
	if now := tree.Find(".gitattributes"); now.ID != attributes.ID || now.Mode != attributes.Mode {
		f.rewrite()
	}
	return nil
}

// replace returns the entry for wanted, where old stood. A folder is merged
// with one that setup made, and anything else of setup's gives way.
func (m *manifest) replace(old entry, wanted objects.Entry) entry {
	e := entry{Name: wanted.Name, Mode: wanted.Mode, ID: wanted.ID}
	isFolder := wanted.IsDir() || e.isSubmodule()
	if old.Mode != wanted.Mode && (isFolder || old.Folder != nil) {
		old = m.untrack(old)
	}
	switch {
	case old.tracked():
		e.Folder = old.Folder
		e.Hides = old.Hides
		if old.Mode == e.Mode && old.ID == e.ID {
			e.Stamp = old.Stamp
		}
	case old.Folder != nil && wanted.Mode == filemode.Dir:
		e.Folder = old.Folder
	default:
		e.Hides = old.Name != ""
	}
	if isFolder && e.Folder == nil {
		e.Folder = &folder{}
	}
	return e
}

// untrack returns what setup wrote of e, or the zero entry.
func (m *manifest) untrack(e entry) entry {
	if !e.tracked() {
		return e
	}
	if e.Hides {
		m.spoilSetup() // A fresh checkout would have setup's file here.
	}
	if e.Folder == nil {
		return entry{}
	}
	var left []entry
	for _, inner := range e.Folder.entries {
		if kept := m.untrack(inner); kept.Name != "" {
			left = append(left, kept)
		}
	}
	if !e.Folder.bySetup() {
		return entry{}
	}
	return entry{Name: e.Name, Folder: &folder{entries: left, SetupMode: e.Folder.SetupMode}}
}
