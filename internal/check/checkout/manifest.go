package checkout

import (
	"crypto/sha256"
	"iter"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

type digest = [sha256.Size]byte

// A manifest is what a checkout should hold. Without one, all but keep goes.
type manifest struct {
	Version int
	// FolderMode is the mode of a new folder, and so stands for the umask.
	FolderMode uint32
	Root       *folder
	// Setup is zero unless all that setup wrote is there.
	Setup setupRecord
	// Indexes is by the path of a submodule, and "" for the checkout itself.
	Indexes map[string]indexRecord
	// WipedBy is the request for which the checkout last started from nothing.
	WipedBy string
}

// A setupRecord is what setup saw, and what the tools printed after it.
type setupRecord struct {
	Tree, Commit objects.ID
	Tools        digest
	// RunBy is the request for which it ran.
	RunBy string
}

func (r setupRecord) saw(files content) bool {
	return r.Tree == files.Tree && r.Commit == files.commit.ID
}

// An indexRecord describes Git's index of the checkout or of a submodule.
type indexRecord struct {
	Tree  objects.ID
	Stamp stamp
	// Source is the repository from which the files were written, and Conversion is its own.
	Source     git.Location
	Conversion digest
}

// A folder holds tracked entries and setup's, in order of name.
type folder struct {
	// entries is stored apart from the rest: see encode.
	entries []entry
	// Tree is what the tracked entries make up, or "".
	Tree objects.ID
	// SetupMode is set if setup made the folder, though it may be tracked too.
	SetupMode uint32
}

func (f *folder) bySetup() bool { return f.SetupMode != 0 }

// An entry is a file or a folder that is tracked, or else was written by setup.
type entry struct {
	Name string
	// Mode and ID are Git's, and zero for what setup wrote.
	Mode filemode.FileMode
	ID   objects.ID
	// Stamp is 0 for a file that is yet to be written, and for a folder.
	Stamp stamp
	// Content is set for a file of setup's that has other links: see contentOf.
	Content *digest
	// Hides says that the entry took the place of something that setup wrote.
	Hides  bool
	Folder *folder

	// seen spares the sweep a file that the survey has just found unchanged.
	seen bool
}

func (e *entry) tracked() bool     { return e.Mode != filemode.Empty }
func (e *entry) isSubmodule() bool { return e.Mode == filemode.Submodule }

func (f *folder) find(name string) *entry {
	byName := func(e entry, name string) int { return strings.Compare(e.Name, name) }
	i, found := slices.BinarySearchFunc(f.entries, name, byName)
	if !found {
		return nil
	}
	return &f.entries[i]
}

// lists reports whether f has an entry at a path.
func (f *folder) lists(path string) bool {
	name, rest, nested := strings.Cut(path, "/")
	e := f.find(name)
	if e == nil || !nested {
		return e != nil
	}
	return e.Folder != nil && e.Folder.lists(rest)
}

func (f *folder) sort() {
	slices.SortFunc(f.entries, func(a, b entry) int { return strings.Compare(a.Name, b.Name) })
}

// trackedEntries yields each tracked entry below f, a folder before what is in
// it, with the path of the folder that holds it. It enters no submodule.
func (f *folder) trackedEntries() iter.Seq2[string, *entry] {
	return func(yield func(string, *entry) bool) { f.yieldTracked("", yield) }
}

func (f *folder) yieldTracked(dir string, yield func(string, *entry) bool) bool {
	for i := range f.entries {
		e := &f.entries[i]
		if e.tracked() && !yield(dir, e) {
			return false
		}
		if e.Mode == filemode.Dir && !e.Folder.yieldTracked(dir+e.Name+"/", yield) {
			return false
		}
	}
	return true
}

// rewrite has every tracked file below f written again.
func (f *folder) rewrite() {
	for _, e := range f.trackedEntries() {
		e.Stamp = 0
	}
}

func (m *manifest) spoilSetup() { m.Setup = setupRecord{} }

// dropSetup forgets what setup wrote, so that the next sweep removes it.
func (m *manifest) dropSetup() {
	m.spoilSetup()
	m.Root.dropSetup()
}

func (f *folder) dropSetup() {
	f.SetupMode = 0
	f.entries = slices.DeleteFunc(f.entries, func(e entry) bool { return !e.tracked() })
	for i := range f.entries {
		f.entries[i].Hides = false
		if inner := f.entries[i].Folder; inner != nil {
			inner.dropSetup()
		}
	}
}
