package checkout

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// adopt adds to f, as setup's, all in the folder at path that is neither
// tracked nor kept. What setup did to tracked files and to .git does not last.
func adopt(path string, f *folder, keep keepList) error { return adoptIn(path, f, keep, true) }

func adoptIn(path string, f *folder, keep keepList, hasGitDir bool) error {
	dir, err := openFolder(path)
	if err != nil {
		return err
	}
	defer dir.close()
	var added []entry
	var st unix.Stat_t
	for _, name := range dir.names {
		tracked := f.find(name)
		if keep.has(name) || hasGitDir && name == ".git" || tracked != nil && tracked.Folder == nil {
			continue
		}
		if err := dir.lstat(name, &st); err != nil {
			return err
		}
		e := entry{Name: name}
		switch {
		case tracked != nil && isFolder(&st):
			err = adoptIn(path+"/"+name, tracked.Folder, keep.within(name), tracked.isSubmodule())
		case tracked != nil:
		case isFolder(&st):
			e.Folder = &folder{SetupMode: modeOf(&st)}
			err = adoptIn(path+"/"+name, e.Folder, keep.within(name), false)
		case isFile(&st) && st.Nlink > 1:
			e.Stamp = stampOf(&st)
			e.Content, err = contentOf(path+"/"+name, &st)
		default:
			e.Stamp = stampOf(&st)
		}
		if err != nil {
			return err
		}
		if tracked == nil {
			added = append(added, e)
		}
	}
	f.entries = append(f.entries, added...)
	f.sort()
	return nil
}

// An openedFolder looks its entries up by their names alone, which spares the
// kernel the walk along each one's path.
type openedFolder struct {
	file  *os.File
	fd    int
	names []string
}

func openFolder(path string) (openedFolder, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return openedFolder{}, err
	}
	names, err := file.Readdirnames(0)
	if err != nil {
		_ = file.Close()
		return openedFolder{}, err
	}
	return openedFolder{file, int(file.Fd()), names}, nil
}

func (d openedFolder) lstat(name string, st *unix.Stat_t) error {
	if err := unix.Fstatat(d.fd, name, st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return &fs.PathError{Op: "lstat", Path: d.file.Name() + "/" + name, Err: err}
	}
	return nil
}

func (d openedFolder) close() { _ = d.file.Close() }
