package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/objects"
)

const (
	day         = 24 * time.Hour
	logAge      = 14 * day
	checkoutAge = 30 * day
	// trashPrefix marks a slot that is being removed, which no pool then sees.
	trashPrefix = "trash-"
)

// Tidy removes, for every repository in the cache, the logs and checkouts that
// are too old and all that belongs to one that is gone. It does so once a day,
// and what it cannot remove waits for the next time.
func (d Dir) Tidy(now time.Time) {
	root := filepath.Dir(d.path)
	stamp := filepath.Join(root, "tidied")
	if now.Sub(modified(stamp)).Abs() < day || touch(stamp, now) != nil {
		return
	}
	for _, path := range list(root) {
		other, ours := folderAt(path)
		if !ours {
			continue
		}
		if _, err := os.Lstat(other.repository); errors.Is(err, fs.ErrNotExist) {
			_, _ = other.Remove()
			continue
		}
		_, _ = other.RemoveLogs(func(_ objects.SessionID, written time.Time) bool { return now.Sub(written) > logAge })
		for _, slot := range list(filepath.Join(path, checkoutsName)) {
			if isTrash(slot) || now.Sub(lastUse(slot)) > checkoutAge {
				_, _ = removeSlot(slot)
			}
		}
	}
}

// folderAt recognizes a repository's folder, since pncc.cache may name a
// directory that holds other things too.
func folderAt(path string) (d Dir, ours bool) {
	d.path = path
	if len(filepath.Base(path)) != hashLength || !isOwnFolder(path) {
		return Dir{}, false
	}
	d.repository = d.marker()
	return d, filepath.Base(path) == hash(fmt.Sprint(os.Getuid()), d.repository)
}

func lastUse(slot string) time.Time {
	if used := modified(filepath.Join(slot, lockName)); !used.IsZero() {
		return used
	}
	return modified(slot)
}

// Removal counts what Remove did with the checkouts.
type Removal struct{ Removed, InUse int }

// Remove deletes the repository's logs, and its checkouts that are not in use.
func (d Dir) Remove() (Removal, error) {
	var removal Removal
	if !isOwnFolder(d.path) {
		return removal, nil
	}
	failure := os.RemoveAll(filepath.Join(d.path, logsName))
	for _, slot := range list(filepath.Join(d.path, checkoutsName)) {
		removed, err := removeSlot(slot)
		switch {
		case err != nil:
			failure = err
		case removed:
			removal.Removed++
		default:
			removal.InUse++
		}
	}
	if failure != nil {
		return removal, Unusable(failure).Then("remove %q by hand; files that a container wrote may need sudo", d.path)
	}
	// This fails, as it should, while a slot is left.
	if err := os.Remove(filepath.Join(d.path, checkoutsName)); err == nil || errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(filepath.Join(d.path, markerName))
		_ = os.Remove(d.path)
	}
	return removal, nil
}

func isTrash(slot string) bool { return strings.HasPrefix(filepath.Base(slot), trashPrefix) }

// removeSlot renames a slot first, or someone could take it half removed.
func removeSlot(slot string) (removed bool, err error) {
	if isTrash(slot) {
		return true, disk.RemoveAll(slot)
	}
	held, err := tryLock(slot)
	if held == nil {
		return false, err
	}
	defer held.Release()
	trash := filepath.Join(filepath.Dir(slot), trashPrefix+filepath.Base(slot))
	if err := os.Rename(slot, trash); err != nil {
		return false, err
	}
	return true, disk.RemoveAll(trash)
}
