package checkout

import (
	"bufio"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/objects"
)

// manifestVersion changes whenever an older manifest would be misread.
const manifestVersion = 1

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
}

// A setupRecord is what setup saw, and what the tools printed after it.
type setupRecord struct {
	Tree  objects.ID
	Tools digest
}

// An indexRecord describes Git's index of the checkout or of a submodule.
type indexRecord struct {
	Tree  objects.ID
	Stamp stamp
	// Conversion is that of the repository from which the files were written.
	Conversion digest
}

// A folder holds tracked entries and setup's, in order of name.
type folder struct {
	Entries []entry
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
	Content []byte
	// Hides says that the entry took the place of something that setup wrote.
	Hides  bool
	Folder *folder
}

func (e *entry) tracked() bool     { return e.Mode != filemode.Empty }
func (e *entry) isSubmodule() bool { return e.Mode == filemode.Submodule }

func (f *folder) find(name string) *entry {
	i, found := slices.BinarySearchFunc(f.Entries, name, func(e entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return nil
	}
	return &f.Entries[i]
}

func (f *folder) sort() {
	slices.SortFunc(f.Entries, func(a, b entry) int { return strings.Compare(a.Name, b.Name) })
}

// trackedEntries yields each tracked entry below f, a folder before what is in
// it, with the path of the folder that holds it. It enters no submodule.
func (f *folder) trackedEntries() iter.Seq2[string, *entry] {
	return func(yield func(string, *entry) bool) { f.yieldTracked("", yield) }
}

func (f *folder) yieldTracked(dir string, yield func(string, *entry) bool) bool {
	for i := range f.Entries {
		e := &f.Entries[i]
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
	f.Entries = slices.DeleteFunc(f.Entries, func(e entry) bool { return !e.tracked() })
	for i := range f.Entries {
		f.Entries[i].Hides = false
		if inner := f.Entries[i].Folder; inner != nil {
			inner.dropSetup()
		}
	}
}

func newManifest(folderMode uint32) *manifest {
	return &manifest{Version: manifestVersion, FolderMode: folderMode, Root: &folder{}, Indexes: map[string]indexRecord{}}
}

// readManifest returns an empty manifest in place of one that cannot be read.
func readManifest(path string, folderMode uint32) *manifest {
	file, err := os.Open(path)
	if err != nil {
		return newManifest(folderMode)
	}
	defer file.Close()
	m := newManifest(0)
	m.Version = 0
	if gob.NewDecoder(bufio.NewReader(file)).Decode(m) != nil || m.Version != manifestVersion || m.FolderMode != folderMode {
		return newManifest(folderMode)
	}
	return m
}

// write needs no sync: a manifest that a power cut leaves old or short only
// has files written again.
func (m *manifest) write(path string) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(gob.NewEncoder(file).Encode(m), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
