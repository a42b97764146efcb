package git

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// This file finds ignored files again after a command has moved or copied them.

// A FileIdentity is what a file or folder keeps when it is moved. The inode alone would not do,
// since a new file may get that of a deleted one.
type FileIdentity string

// IdentityOf returns the identity of what is at a path of the work tree, or "" if nothing is.
func (r *Repo) IdentityOf(path string) FileIdentity {
	var stat unix.Stat_t
	if unix.Lstat(r.path(path), &stat) != nil {
		return ""
	}
	return FileIdentity(fmt.Sprintf("%x-%x-%x", stat.Ino, stat.Size, stat.Mtim.Nano()))
}

const (
	// minTelling is the size below which two files are the same by chance, as "{}" is.
	minTelling = 8
	// maxReadAhead bounds the bytes that are read before a command starts.
	maxReadAhead = 4 << 20
)

// tellingSize returns the size of a file that can be known by its content, and 0 for anything else.
func (r *Repo) tellingSize(path string) int64 {
	info, err := os.Lstat(r.path(path))
	if err != nil || !info.Mode().IsRegular() || info.Size() < minTelling {
		return 0
	}
	return info.Size()
}

// ReadAhead returns the ids of the smallest of the files, and their contents, so that
// a copy is known even if the original has changed by then. It stores nothing.
func (r *Repo) ReadAhead(paths []string) (ids []objects.ID, contents Contents) {
	bySize := r.bySize(paths)
	contents = Contents{}
	room := int64(maxReadAhead)
	for _, size := range slices.Sorted(maps.Keys(bySize)) {
		for _, path := range bySize[size] {
			if room -= size; room < 0 {
				return lists.Set(ids), contents
			}
			if content, err := os.ReadFile(r.path(path)); err == nil {
				ids = append(ids, r.Format.Blob(content).ID)
				contents[path] = content
			}
		}
	}
	return lists.Set(ids), contents
}

func (r *Repo) bySize(paths []string) map[int64][]string {
	bySize := map[int64][]string{}
	for _, path := range paths {
		if size := r.tellingSize(path); size > 0 && unix.Access(r.path(path), unix.R_OK) == nil {
			bySize[size] = append(bySize[size], path)
		}
	}
	return bySize
}

// A Trail is what has become of the withheld files at their old paths.
type Trail struct {
	// Intact are as they were, and Missing are not there any more.
	Intact  []string
	Missing map[FileIdentity]bool
	// Before is what ReadAhead has read, unless that was in another process.
	Before Contents
	// Started is a time before the command's first write.
	Started time.Time
}

// Trace returns the paths to which a command has moved or copied withheld files since start,
// and adds their content to w.Blobs. One that has replaced a tracked file can be neither
// committed nor deleted. So it is moved to its path with a suffix, and the tracked file comes back.
func (r *Repo) Trace(w Withheld, trail Trail, now Status, start objects.ID, suffix string) ([]string, error) {
	written, err := r.writtenSince(start, now)
	if err != nil {
		return nil, err
	}
	found := r.findMoved(trail.Missing, slices.Collect(maps.Keys(written)), now.Ignored)
	copies, err := r.findCopies(w, trail, slices.Collect(maps.Keys(written)), start)
	if err != nil {
		return nil, err
	}
	var paths []string
	var replaced []Change
	for _, path := range lists.Set(append(found, copies...)) {
		if c, isWritten := written[path]; !isWritten || c.oldMode == absentMode {
			paths = append(paths, path)
		} else if r.tellingSize(path) > 0 {
			replaced = append(replaced, c)
		}
	}
	aside, err := r.setAside(replaced, w, start, suffix)
	return append(paths, aside...), err
}

// writtenSince lists, by path, what is not ignored and differs from start.
func (r *Repo) writtenSince(start objects.ID, now Status) (map[string]Change, error) {
	changes, err := r.Changes(string(start))
	if err != nil {
		return nil, err
	}
	untracked, err := r.untracked()
	written := map[string]Change{}
	for _, path := range slices.Concat(untracked.files, untracked.repositories) {
		written[path] = Change{Path: path, oldMode: absentMode}
	}
	for _, path := range now.own.hidden {
		written[path] = Change{Path: path}
	}
	for _, c := range changes {
		written[c.Path] = c
	}
	return written, err
}

// findMoved looks among the paths, the ignored files, and the folders above them.
func (r *Repo) findMoved(wanted map[FileIdentity]bool, paths []string, ignored Ignored) (found []string) {
	if len(wanted) == 0 {
		return nil
	}
	seen := map[string]bool{".": true}
	for _, path := range slices.AppendSeq(paths, maps.Keys(r.Itemize(ignored))) {
		for ; !seen[path]; path = filepath.Dir(path) {
			seen[path] = true
			if wanted[r.IdentityOf(path)] {
				found = append(found, path)
			}
		}
	}
	return found
}

// findCopies picks the paths that are copies of a withheld file, exact or edited. A large intact one
// is read only if a path has its size, so the cost follows from the command's work.
func (r *Repo) findCopies(w Withheld, trail Trail, paths []string, start objects.ID) ([]string, error) {
	paths = slices.DeleteFunc(paths, w.Paths.Covers)
	written := r.bySize(paths)
	if len(written) == 0 {
		return nil, nil
	}
	intact := slices.Concat(trail.Intact, r.unlistedLike(written, w.Paths, trail.Started))
	edited, err := r.findEdited(r.settingsAmong(trail.Before, intact), paths, start)
	if err != nil {
		return nil, err
	}
	intactBySize := r.bySize(intact)
	var suspects, originals []string
	for size, same := range written {
		if size <= maxReadAhead || intactBySize[size] != nil {
			suspects = append(suspects, same...)
			originals = append(originals, intactBySize[size]...)
		}
	}
	ids, err := hashFiles(r.asUser, slices.Concat(suspects, originals), "--no-filters")
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Concat(originals, edited) {
		w.Blobs[ids[path]] = true
	}
	copies, err := r.withheldAmong(lists.Map(suspects, func(path string) Change {
		return Change{Path: path, ID: ids[path]}
	}), w)
	return pathsOf(copies), err
}

// maxWalked bounds the entries of large ignored folders that are looked at after a command.
const maxWalked = 100_000

// unlistedLike looks into the folders that were too large to itemize, other than generated ones. It returns
// the files that were there before started, and have the size or the name of a written one.
func (r *Repo) unlistedLike(written map[int64][]string, ignored Ignored, started time.Time) (alike []string) {
	names := map[string]bool{}
	for _, paths := range written {
		for _, path := range paths {
			names[filepath.Base(path)] = true
		}
	}
	budget := maxWalked
	skip := func(path string) bool { budget--; return budget < 0 || isGenerated(path) }
	for _, root := range slices.Sorted(maps.Keys(ignored)) {
		found, _ := r.contentsOf(root, skip) // What cannot be read cannot have been copied.
		for _, path := range found.files {
			info, err := os.Lstat(r.path(path))
			isOld := path != root && err == nil && info.ModTime().Before(started)
			if isOld && (written[info.Size()] != nil || names[filepath.Base(path)]) {
				alike = append(alike, path)
			}
		}
	}
	return alike
}

// setAside renames the files that have replaced tracked ones, and returns their new paths.
func (r *Repo) setAside(replaced []Change, w Withheld, start objects.ID, suffix string) (aside []string, err error) {
	if len(replaced) == 0 {
		return nil, nil
	}
	// A filter may have given a file another id in the index and in commits.
	filtered, err := hashFiles(r.asUser, pathsOf(replaced))
	if err != nil {
		return nil, err
	}
	for _, c := range replaced {
		w.Blobs[filtered[c.Path]] = true
		name := c.Path + suffix
		for exists(r.path(name)) {
			name += "~"
		}
		if err := os.Rename(r.path(c.Path), r.path(name)); err != nil {
			return aside, fileFailed("an ignored file cannot be moved out of a tracked one's place", err)
		}
		aside = append(aside, name)
	}
	if _, err := r.unstage(r.asUser, Withheld{Blobs: w.Blobs, Known: w.Known}, start); err != nil {
		return aside, err
	}
	staged := pathsOf(slices.DeleteFunc(replaced, func(c Change) bool { return !c.HasContent() }))
	return aside, checkOutFiles(r.asUser, staged, "--index", "--ignore-skip-worktree-bits")
}

// RestoreStashed brings back the ignored files that a "git stash --all" has taken, where
// their place is free. It returns them.
func (r *Repo) RestoreStashed(stash objects.ID, ignored Ignored) ([]string, error) {
	untracked, hasUntracked := r.Lookup(string(stash) + "^3")
	if !hasUntracked {
		return nil, nil
	}
	index, err := r.newScratchIndex()
	if err != nil {
		return nil, err
	}
	defer index.remove()
	if err := index.stage("read-tree", string(untracked.ID)).config(whole).run(); err != nil {
		return nil, err
	}
	files, err := index.git("ls-files", "-z").fields()
	files = slices.DeleteFunc(files, func(file string) bool {
		obstacle, _ := r.obstacle(file)
		return obstacle != "" || !ignored.Covers(file)
	})
	return files, cmp.Or(err, checkOutFiles(index.stage, files))
}
