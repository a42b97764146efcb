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

// Size is that of the whole cache directory. It changes nothing.
func (d Dir) Size() (size Bytes) {
	for _, folder := range d.all() {
		for _, path := range list(folder.path) {
			bytes, isNoted := notedSize(path, time.Now())
			if !isNoted {
				bytes, _ = measure(path)
			}
			size += bytes
		}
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

// slotSize measures a slot only if it must, and notes the result.
func slotSize(slot string, now time.Time) Bytes {
	if size, isNoted := notedSize(slot, now); isNoted {
		return size
	}
	size, files := measure(slot)
	noteMeasure(filepath.Join(slot, sizeName), size, files)
	return size
}

// notedSize returns what a slot measured last, if that still holds.
func notedSize(slot string, now time.Time) (size Bytes, holds bool) {
	last, isNoted := readMeasure(filepath.Join(slot, sizeName))
	return last.size, isNoted && (last.at.After(lastUse(slot)) || last.isResting(now))
}

// A measurement is what something measured, and when.
type measurement struct {
	size  Bytes
	files int
	at    time.Time
}

// noteMeasure ignores a failure, after which the thing is only measured again.
func noteMeasure(path string, size Bytes, files int) {
	_ = os.WriteFile(path, fmt.Appendln(nil, int64(size), files), 0o600)
}

func readMeasure(path string) (m measurement, isNoted bool) {
	note, _ := os.ReadFile(path)
	_, err := fmt.Sscan(string(note), &m.size, &m.files)
	m.at = modified(path)
	return m, err == nil
}

// isResting keeps the measuring of many files to a small part of the time that
// checks take. A few are measured after every use.
func (m measurement) isResting(now time.Time) bool {
	const few = 200
	return now.Sub(m.at).Abs() < time.Duration(m.files-few)*50*time.Millisecond
}
