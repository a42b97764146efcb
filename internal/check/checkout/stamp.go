package checkout

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A stamp digests what the file system says of a file. It takes in the time of
// the inode's last change, which no program can set back, to the nanosecond.
// Git's index has only seconds, and misses an edit within the same one.
type stamp uint64

func stampOf(st *unix.Stat_t) stamp {
	var fields [40]byte
	changed, modified := uint64(st.Ctim.Nano()), uint64(st.Mtim.Nano())
	for i, field := range [...]uint64{changed, modified, uint64(st.Size), st.Ino, uint64(modeOf(st))} {
		binary.LittleEndian.PutUint64(fields[8*i:], field)
	}
	hash := fnv.New64a()
	hash.Write(fields[:])
	return stamp(hash.Sum64() | 1)
}

func isFolder(st *unix.Stat_t) bool { return st.Mode&unix.S_IFMT == unix.S_IFDIR }
func isFile(st *unix.Stat_t) bool   { return st.Mode&unix.S_IFMT == unix.S_IFREG }

func modeOf(st *unix.Stat_t) uint32 { return uint32(st.Mode) } //nolint:unconvert // It has 16 bits on macOS.

// newFolderMode returns the mode that a new folder in dir gets. It tries that out on a
// file, which costs the disk nothing. Only the set-group-id bit comes from dir.
func newFolderMode(dir string) (uint32, error) {
	probe := dir + "/probe"
	_ = os.Remove(probe)
	if err := os.WriteFile(probe, nil, 0o777); err != nil {
		return 0, err
	}
	file, fileErr := lstat(probe)
	parent, parentErr := lstat(dir)
	if err := errors.Join(fileErr, parentErr, os.Remove(probe)); err != nil {
		return 0, err
	}
	return unix.S_IFDIR | modeOf(parent)&unix.S_ISGID | modeOf(file)&0o777, nil
}

func lstat(path string) (*unix.Stat_t, error) {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return nil, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	return &st, nil
}

// stampAt returns 0 for a file that is absent.
func stampAt(path string) stamp {
	st, err := lstat(path)
	if err != nil {
		return 0
	}
	return stampOf(st)
}

// contentOf digests a file's mode and bytes. pnpm and uv link files from a
// store, and each new link changes the stamp in every checkout that has one.
// Without this, two checkouts would make each other run setup for ever.
func contentOf(path string, st *unix.Stat_t) (*digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	fmt.Fprintln(hash, st.Mode)
	_, err = io.Copy(hash, file)
	return (*digest)(hash.Sum(nil)), err
}

// awaitTick returns once the file system's clock has moved, so that any later
// change gives a file another stamp. It changes the file at probe to see that.
func awaitTick(probe string) error {
	var first int64
	for start := time.Now(); time.Since(start) < 5*time.Second; {
		if err := os.Chtimes(probe, time.Now(), time.Now()); err != nil {
			return err
		}
		st, err := lstat(probe)
		if err != nil {
			return err
		}
		switch {
		case first == 0:
			first = st.Ctim.Nano()
		case st.Ctim.Nano() > first:
			return nil
		default:
			time.Sleep(time.Millisecond)
		}
	}
	return errors.New("its file system does not record when a file changes")
}
