package checkout

import (
	"os"
	"path"
	"runtime"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"example.com/git-pncc/internal/git"
)

// A survey is how the tracked files on disk stand to the manifest.
type survey struct {
	mu sync.Mutex
	// suspects holds, by the path of their part, the files that have another stamp.
	suspects map[string][]suspect
	// folderChanged is the last time that a tracked folder gained or lost an entry.
	folderChanged int64

	group errgroup.Group
}

// A suspect is a tracked file that may have changed. Its path is within its part.
type suspect struct {
	git.File
	// changed is the time of its last change, and 0 if it is gone.
	changed int64
}

// survey looks at each tracked file in the checkout at top. It reads none, and changes nothing.
func (m *manifest) survey(top string) *survey {
	s := &survey{suspects: map[string][]suspect{}}
	s.group.SetLimit(runtime.GOMAXPROCS(0) - 1)
	s.folder(surveyed{top: top, folder: m.Root})
	_ = s.group.Wait()
	return s
}

// surveyed is the folder at dir within a part.
type surveyed struct {
	top, part, dir string
	folder         *folder
	// isGone keeps the survey from following a link that stands in place of a folder above.
	isGone bool
}

func (at surveyed) enter(e *entry) surveyed {
	at.dir = path.Join(at.dir, e.Name)
	at.folder = e.Folder
	if e.isSubmodule() {
		at.part, at.dir = path.Join(at.part, at.dir), ""
	}
	return at
}

func (s *survey) folder(at surveyed) {
	at.isGone = !s.files(at)
	for i := range at.folder.entries {
		e := &at.folder.entries[i]
		if !e.tracked() || e.Folder == nil {
			continue
		}
		if inner := at.enter(e); !s.group.TryGo(func() error { s.folder(inner); return nil }) {
			s.folder(inner)
		}
	}
}

// files surveys those that are directly in a folder, and reports whether that is there.
func (s *survey) files(at surveyed) (isThere bool) {
	const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	var st unix.Stat_t
	fd, err := unix.Open(path.Join(at.top, at.part, at.dir), flags, 0)
	if err == nil {
		defer func() { _ = unix.Close(fd) }()
		isThere = !at.isGone && unix.Fstat(fd, &st) == nil
	}
	folderChanged := st.Ctim.Nano()
	var found []suspect
	for i := range at.folder.entries {
		e := &at.folder.entries[i]
		if !e.tracked() || e.Folder != nil {
			continue
		}
		var changed int64
		if isThere && unix.Fstatat(fd, e.Name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil {
			changed = st.Ctim.Nano()
		}
		if e.seen = changed != 0 && stampOf(&st) == e.Stamp; !e.seen {
			found = append(found, suspect{git.File{Path: path.Join(at.dir, e.Name), Mode: e.Mode, ID: e.ID}, changed})
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folderChanged = max(s.folderChanged, folderChanged)
	if len(found) > 0 {
		s.suspects[at.part] = append(s.suspects[at.part], found...)
	}
	return isThere
}

// isAsGiven reports whether a suspect in the part at top has only been touched.
// If it says no, Git has the last word, since a filter may apply.
func (s suspect) isAsGiven(top string) bool {
	const maxRead = 8 << 20
	file := top + "/" + s.Path
	info, err := os.Lstat(file)
	if err != nil || s.changed == 0 || info.Size() > maxRead {
		return false
	}
	if mode, _ := filemode.NewFromOSFileMode(info.Mode()); mode != s.Mode || !info.Mode().IsRegular() {
		return false
	}
	data, err := os.ReadFile(file)
	return err == nil && s.ID.Format().Blob(data).ID == s.ID
}
