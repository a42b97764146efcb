package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/objects"
)

const (
	day    = 24 * time.Hour
	logAge = 14 * day
	// unusedAge is how long a slot or a check's outputs stay after their last use.
	unusedAge = 30 * day
	// trashPrefix marks a slot that is being removed, which no pool then sees.
	trashPrefix = "trash-"
)

// A Rescue saves a person's work from a slot that is about to be removed. If it
// fails, the slot stays.
type Rescue func(Slot) error

// Tidy removes, for every repository in the cache, what is too old and all that
// belongs to one that is gone. It does so once a day, and what it cannot remove
// waits for the next time.
func (d Dir) Tidy(now time.Time, rescue Rescue) {
	stamp := filepath.Join(d.Root(), "tidied")
	if now.Sub(modified(stamp)).Abs() < day || touch(stamp, now) != nil {
		return
	}
	for _, folder := range d.all() {
		if _, err := os.Lstat(folder.repository); errors.Is(err, fs.ErrNotExist) {
			_, _ = folder.Remove(func(Slot) error { return nil }) // There is nowhere to save anything.
			continue
		}
		_, _ = folder.RemoveLogs(func(_ objects.SessionID, written time.Time) bool { return now.Sub(written) > logAge })
		for _, it := range folder.items(now) {
			if now.Sub(it.used) > unusedAge {
				it.remove(rescue)
			}
		}
	}
}

// Trim removes what was used least recently until the whole cache is within
// limit. It spares what has been used since then, or one large checkout would
// have to start from nothing each time. It also removes the secrets that killed checks
// have left: at once those of this repository, and the others whenever it measures.
func (d Dir) Trim(limit Bytes, since time.Time, rescue Rescue) {
	d.removeSecrets()
	note := filepath.Join(d.Root(), "trimmed")
	if last, isNoted := readMeasure(note); isNoted && last.size < limit/2 && last.isResting(time.Now()) {
		return // Two weeks of a large workspace's logs take long to list.
	}
	var items []item
	var size Bytes
	for _, folder := range d.all() {
		folder.removeSecrets()
		items = append(items, folder.items(time.Now())...)
	}
	for _, it := range items {
		size += it.size
	}
	noteMeasure(note, size, len(items))
	slices.SortFunc(items, func(a, b item) int { return a.used.Compare(b.used) })
	for _, it := range items {
		if size <= limit || !it.used.Before(since) {
			return
		}
		if it.remove(rescue) {
			size -= it.size
		}
	}
}

// An item is what is removed as a whole: a slot, or a file.
type item struct {
	path   string
	isSlot bool
	size   Bytes
	used   time.Time
}

func (d Dir) items(now time.Time) (items []item) {
	for _, path := range slices.Concat(list(d.logs()), list(d.outputs())) {
		isHeld := strings.HasSuffix(path, lockSuffix) && lock.Held(path)
		// A folder has a run's ignored files, which cannot be made again. Only their age removes them.
		if info, err := os.Lstat(path); err == nil && !isHeld && !info.IsDir() {
			items = append(items, item{path: path, size: roomOf(info), used: info.ModTime()})
		}
	}
	for _, slot := range slotsIn(d.path) {
		used := lastUse(slot)
		items = append(items, item{path: slot, isSlot: true, size: slotSize(slot, now), used: used})
	}
	return items
}

func (it item) remove(rescue Rescue) (removed bool) {
	if !it.isSlot {
		return os.Remove(it.path) == nil
	}
	removed, err := removeSlot(it.path, rescue)
	return removed && err == nil
}

// all lists the folder of each repository in the cache directory, which may hold other things too.
func (d Dir) all() (folders []Dir) {
	for _, path := range list(d.Root()) {
		if len(filepath.Base(path)) != hashLength || !isOwnFolder(path) {
			continue
		}
		folder := Dir{path: path}
		folder.repository = folder.marker()
		if filepath.Base(path) == hash(fmt.Sprint(os.Getuid()), folder.repository) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// lastUse is the zero time for a slot that no check can take any more.
func lastUse(slot string) time.Time {
	if isTrash(slot) {
		return time.Time{}
	}
	return modified(filepath.Join(slot, lockName))
}

// Removal counts what Remove did with the checkouts.
type Removal struct{ Removed, InUse int }

// Remove deletes the repository's logs and outputs, and its checkouts that are not in use.
func (d Dir) Remove(rescue Rescue) (Removal, error) {
	var removal Removal
	if !isOwnFolder(d.path) {
		return removal, nil
	}
	failure := errors.Join(os.RemoveAll(d.logs()), os.RemoveAll(d.outputs()), os.RemoveAll(d.setups()))
	for _, slot := range slotsIn(d.path) {
		removed, err := removeSlot(slot, rescue)
		switch {
		case err != nil:
			failure = err
		case removed:
			removal.Removed++
		default:
			removal.InUse++
		}
	}
	if refusal, isRefusal := errors.AsType[*objects.Refusal](failure); isRefusal {
		return removal, refusal
	}
	if failure != nil {
		return removal, Unusable(failure).Then("remove %q by hand; files that a container wrote may need sudo", d.path)
	}
	if removal.InUse == 0 {
		_ = os.Remove(filepath.Join(d.path, markerName))
		_ = os.Remove(d.path)
	}
	return removal, nil
}

func isTrash(slot string) bool { return strings.HasPrefix(filepath.Base(slot), trashPrefix) }

// removeSlot renames a slot first, or someone could take it half removed.
func removeSlot(slot string, rescue Rescue) (removed bool, err error) {
	if isTrash(slot) {
		return true, disk.RemoveAll(slot)
	}
	if slot, err = filepath.EvalSymlinks(slot); err != nil {
		return false, err
	}
	held, err := tryLock(slot)
	if held == nil {
		return false, err
	}
	defer held.Release()
	if err := rescue(Slot{slot, held}); err != nil {
		return false, err
	}
	trash := filepath.Join(filepath.Dir(slot), trashPrefix+filepath.Base(slot))
	if err := os.Rename(slot, trash); err != nil {
		return false, err
	}
	return true, disk.RemoveAll(trash)
}
