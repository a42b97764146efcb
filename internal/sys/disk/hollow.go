package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Hollow is RemoveAll that may leave dir and the listed folders below it, empty, for a caller that would
// make them again. To remove a folder frees a block, which costs some disks as much as a write.
// It leaves only real folders that have the owner and the mode of the one that holds dir.
func Hollow(dir string, folders []string) error {
	parent, err := os.Lstat(filepath.Dir(dir))
	if err != nil {
		return err
	}
	return hollow(dir, folders, parent)
}

func hollow(dir string, folders []string, model fs.FileInfo) error {
	if info, err := os.Lstat(dir); err != nil || info.Mode() != model.Mode() || ownerOf(info) != ownerOf(model) {
		return RemoveAll(dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if below := foldersIn(entry.Name(), folders); len(below) > 0 || slices.Contains(folders, entry.Name()) {
			err = hollow(path, below, model)
		} else {
			err = RemoveAll(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// foldersIn returns those of the folders that lie in the one with this name, as seen from there.
func foldersIn(name string, folders []string) (below []string) {
	for _, folder := range folders {
		if rest, isBelow := strings.CutPrefix(folder, name+"/"); isBelow {
			below = append(below, rest)
		}
	}
	return below
}

func ownerOf(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Uid }
