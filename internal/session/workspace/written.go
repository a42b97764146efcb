package workspace

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/text"
)

// maxKept bounds the ignored files of one session that outlive its temporary tree.
const maxKept = 100_000_000

// A writtenFile is an ignored file that the command has made or changed.
type writtenFile struct {
	path string
	size int64
}

// keepWritten copies the ignored files that the command wrote to the cache.
func (w *Workspace) keepWritten(ignored git.Ignored) error {
	written, err := w.written(ignored)
	if err != nil || len(written) == 0 {
		return err
	}
	kept, rest := smallestFirst(written, maxKept)
	if len(kept) > 0 {
		cache, err := settings.Cache(w.store.Repo)
		if err != nil {
			return err
		}
		if err := cache.KeepIgnored(w.id, w.site.Top, kept); err != nil {
			return err
		}
		w.warnOf(kept, "what the command wrote to ignored files is in no commit; it is kept for 14 days in "+
			text.Shell(cache.IgnoredPath(w.id)))
	}
	if len(rest) > 0 {
		w.warnOf(rest, "these ignored files of the command's are deleted, because only 100 MB are kept")
	}
	return nil
}

// smallestFirst splits files into those that fit in room, and the rest with the largest first.
func smallestFirst(files []writtenFile, room int64) (fit, rest []string) {
	slices.SortFunc(files, func(a, b writtenFile) int {
		return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.path, b.path))
	})
	for _, file := range files {
		if room -= file.size; room >= 0 {
			fit = append(fit, file.path)
		} else {
			rest = append(rest, file.path)
		}
	}
	slices.Reverse(rest)
	return fit, rest
}

// written lists the files among the ignored paths that the command wrote, and not its setup.
func (w *Workspace) written(ignored git.Ignored) (files []writtenFile, err error) {
	before := w.ignored()
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() && entry.Type() != fs.ModeSymlink {
			return err
		}
		var stat unix.Stat_t
		if err := unix.Lstat(path, &stat); err != nil {
			return err
		}
		name, err := filepath.Rel(w.site.Top, path)
		if !before.Covers(name) || changedSince(stat, w.site.Started) {
			files = append(files, writtenFile{name, stat.Size})
		}
		return err
	}
	for root := range ignored {
		if err := filepath.WalkDir(filepath.Join(w.site.Top, root), visit); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// changedSince also notices a file that was moved or unpacked with an old date. But a file
// that pnpm has linked from its store changes in that way whenever another tree links it.
func changedSince(stat unix.Stat_t, moment time.Time) bool {
	isAfter := func(t unix.Timespec) bool { return time.Unix(t.Unix()).After(moment) }
	return isAfter(stat.Mtim) || stat.Nlink == 1 && isAfter(stat.Ctim)
}
