package checkout

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"example.com/git-pncc/internal/sys/disk"
)

// sweep removes from the folder at path all that m does not vouch for, but
// keep. A tracked file that is then absent has no stamp, and if anything of
// setup's is absent, m has no setup. It follows no symbolic link.
func (m *manifest) sweep(path string, keep keepList) error {
	s := sweeper{folderMode: m.FolderMode}
	s.group.SetLimit(runtime.GOMAXPROCS(0) - 1)
	if err := os.Mkdir(path, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	st, err := lstat(path)
	if err != nil {
		return err
	}
	if !isFolder(st) {
		return &fs.PathError{Op: "open", Path: path, Err: unix.ENOTDIR}
	}
	err = s.folder(place{path, modeOf(st), m.Root, keep})
	err = errors.Join(err, s.group.Wait())
	if s.setupLost.Load() {
		m.spoilSetup()
	}
	return err
}

type sweeper struct {
	folderMode uint32
	group      errgroup.Group
	setupLost  atomic.Bool
}

// A place is a folder on disk, and what it should hold.
type place struct {
	path   string
	mode   uint32
	folder *folder
	keep   keepList
}

func (p place) enter(name string, st *unix.Stat_t, f *folder) place {
	return place{p.path + "/" + name, modeOf(st), f, p.keep.within(name)}
}

func (s *sweeper) folder(at place) error {
	if want := cmp.Or(at.folder.SetupMode, s.folderMode); at.mode != want {
		if err := unix.Chmod(at.path, want&^unix.S_IFMT); err != nil {
			return &fs.PathError{Op: "chmod", Path: at.path, Err: err}
		}
	}
	below, err := s.entries(at)
	if err != nil {
		return err
	}
	for _, inner := range below {
		visit := func() error { return s.folder(inner) }
		if s.group.TryGo(visit) {
			continue
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return nil
}

// entries sweeps what is directly in a folder, and returns the folders in it.
func (s *sweeper) entries(at place) ([]place, error) {
	dir, err := openFolder(at.path)
	if err != nil {
		return nil, err
	}
	defer dir.close()
	for _, name := range dir.names {
		if at.folder.find(name) == nil {
			if err := s.stray(at, name); err != nil {
				return nil, err
			}
		}
	}
	var below []place
	var st unix.Stat_t
	for i := range at.folder.entries {
		e := &at.folder.entries[i]
		if e.seen && e.Stamp != 0 {
			e.seen = false
			continue
		}
		err := dir.lstat(e.Name, &st)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			s.lose(e)
			continue
		case err != nil:
			return nil, err
		case e.Folder == nil && unchanged(e, at.path, &st):
			continue
		case e.Folder != nil && isFolder(&st):
			below = append(below, at.enter(e.Name, &st, e.Folder))
			continue
		}
		s.lose(e)
		if err := disk.RemoveAll(at.path + "/" + e.Name); err != nil {
			return nil, err
		}
	}
	return below, nil
}

// unchanged reports whether a file in dir is as its entry says.
func unchanged(e *entry, dir string, st *unix.Stat_t) bool {
	now := stampOf(st)
	if now != e.Stamp && e.Content != nil && isFile(st) {
		if content, err := contentOf(dir+"/"+e.Name, st); err == nil && *content == *e.Content {
			e.Stamp = now
		}
	}
	return now == e.Stamp
}

// stray removes what the manifest does not list, as far as keep allows.
func (s *sweeper) stray(at place, name string) error {
	path := at.path + "/" + name
	if at.keep.has(name) {
		return nil
	}
	if st, err := lstat(path); err == nil && isFolder(st) && at.keep.within(name) != nil {
		err := s.folder(at.enter(name, st, &folder{}))
		_ = os.Remove(path) // It stays if it leads to something that is kept.
		return err
	}
	return disk.RemoveAll(path)
}

// lose notes that an entry is not on disk.
func (s *sweeper) lose(e *entry) {
	e.Stamp = 0
	e.seen = false
	if !e.tracked() || e.Folder != nil && e.Folder.bySetup() {
		s.setupLost.Store(true)
	}
	if e.Folder != nil {
		for i := range e.Folder.entries {
			s.lose(&e.Folder.entries[i])
		}
	}
}
