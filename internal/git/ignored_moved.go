package git

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"example.com/git-pncc/objects"
)

// A FileIdentity is what a file or folder keeps when it is moved. The inode alone would not do,
// since a new file may get that of a deleted one.
type FileIdentity string

// IdentityOf returns the identity of what is at a path of the work tree, or "" if nothing is.
func (r *Repo) IdentityOf(path string) FileIdentity {
	var stat unix.Stat_t
	if unix.Lstat(filepath.Join(r.Top, path), &stat) != nil {
		return ""
	}
	return FileIdentity(fmt.Sprintf("%x-%x-%x", stat.Ino, stat.Size, stat.Mtim.Nano()))
}

// FindMoved looks for files and folders among the ignored ones, and those that are new since start.
func (r *Repo) FindMoved(wanted map[FileIdentity]bool, start objects.ID, ignored Ignored) (found []string, err error) {
	added, err := r.asUser("diff-index", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter=A",
		string(start), "--").fields()
	if err != nil {
		return nil, err
	}
	untracked, err := r.untracked()
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{".": true}
	ignoredFiles := slices.Collect(maps.Keys(r.Itemize(ignored)))
	for _, path := range slices.Concat(added, untracked.files, untracked.repositories, ignoredFiles) {
		for ; !seen[path]; path = filepath.Dir(path) {
			seen[path] = true
			if wanted[r.IdentityOf(path)] {
				found = append(found, path)
			}
		}
	}
	return found, nil
}
