package checkout

import (
	"context"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"example.com/git-pncc/objects"
)

// Changed lists the tracked files that were edited, removed or given another
// mode since Prepare, in order. A file that was written again as it was is not
// among them. It starts Git only if some file was touched.
func (c *Checkout) Changed(ctx context.Context) ([]string, error) {
	var changed []string
	for _, p := range c.parts {
		edited, err := p.edited(ctx)
		if !c.slot.Exists() {
			return nil, deleted()
		}
		if err != nil {
			return nil, err
		}
		for _, file := range edited {
			changed = append(changed, path.Join(p.path, file))
		}
	}
	slices.Sort(changed)
	return changed, nil
}

func (p part) edited(ctx context.Context) ([]string, error) {
	var found touchedFiles
	found.search(p.folder, unix.AT_FDCWD, p.git.Top, "")
	if len(found.doubtful) == 0 {
		return found.gone, nil
	}
	edited, err := p.git.Edited(ctx, found.doubtful)
	return append(found.gone, edited...), err
}

// touchedFiles are tracked files that lack the stamp which the manifest has.
type touchedFiles struct {
	gone []string
	// doubtful are named by their paths. Only their content can tell if they changed.
	doubtful []objects.Entry
}

// search looks through the folder of that name in the open folder parent. dir
// is its path in the part, with a final slash unless it is empty.
func (t *touchedFiles) search(f *folder, parent int, name, dir string) {
	// If the folder does not open, no file is found in it.
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err == nil {
		defer unix.Close(fd) //nolint:errcheck // It was only read.
	}
	var st unix.Stat_t
	for i := range f.entries {
		switch e := &f.entries[i]; {
		case !e.tracked() || e.isSubmodule():
		case e.Folder != nil:
			t.search(e.Folder, fd, e.Name, dir+e.Name+"/")
		case unix.Fstatat(fd, e.Name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil:
			t.gone = append(t.gone, dir+e.Name)
		case stampOf(&st) != e.Stamp:
			t.doubtful = append(t.doubtful, objects.Entry{Mode: e.Mode, Name: dir + e.Name, ID: e.ID})
		}
	}
}
