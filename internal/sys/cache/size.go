package cache

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

// Bytes is room on a disk.
type Bytes int64

func (b Bytes) String() string { return humanize.Bytes(uint64(b)) }

// Size measures the whole cache directory, and changes nothing.
func (d Dir) Size() (size Bytes) {
	for _, folder := range d.all() {
		bytes, _ := measure(folder.path)
		size += bytes
	}
	return size
}

// measure adds up the room that path and all below it take.
func measure(path string) (size Bytes, files int) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, _ error) error {
		if entry == nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			size += roomOf(info)
			files++
		}
		return nil
	})
	return size, files
}

// roomOf gives a file with several links its share. pnpm and uv link theirs from a store.
func roomOf(info fs.FileInfo) Bytes {
	const blockSize = 512
	st := info.Sys().(*syscall.Stat_t)
	room := Bytes(st.Blocks) * blockSize
	if info.IsDir() {
		return room
	}
	return room / max(1, Bytes(st.Nlink))
}

// sizeName is the file in which a slot's size and number of files are noted.
const sizeName = "size"

// slotSize measures a slot only if it has been used since it was last measured.
func slotSize(slot string, now time.Time) Bytes {
	path := filepath.Join(slot, sizeName)
	note, _ := os.ReadFile(path)
	var size Bytes
	var files int
	if _, err := fmt.Sscan(string(note), &size, &files); err == nil {
		measured := modified(path)
		if measured.After(lastUse(slot)) || now.Sub(measured).Abs() < restAfterMeasuring(files) {
			return size
		}
	}
	size, files = measure(slot)
	_ = os.WriteFile(path, fmt.Appendln(nil, int64(size), files), 0o600) // Without it, the slot is measured again.
	return size
}

// restAfterMeasuring keeps the measuring of a large slot to a small part of the
// time that its checks take. A small one is measured after every use.
func restAfterMeasuring(files int) time.Duration {
	const few = 2000
	return time.Duration(files-few) * 2 * time.Millisecond
}
