package outputs

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/objects"
)

// The outputs of one check may have so many bytes and entries.
const (
	maxSize    = cache.Bytes(4e9)
	maxEntries = 200_000
)

// A Source is where a check has left its outputs.
type Source struct {
	// Top is the checkout, and has no symbolic link in it.
	Top string
	// Paths are the outputs. What is kept within one of them is no part of it.
	Paths, Keep []string
	// Intact fails if the checkout has been deleted meanwhile, so that files may be missing.
	Intact func() error
}

// Save puts outputs in the cache. A path at which there is nothing is no error.
func Save(dir cache.Dir, name Name, from Source) error {
	entries, err := from.list()
	if err != nil {
		return err
	}
	return dir.SaveOutputs(string(name), func(out io.Writer) error {
		sum := name.newHash()
		archive := tar.NewWriter(io.MultiWriter(out, sum))
		for _, entry := range entries {
			if err := from.write(archive, entry); err != nil {
				return err
			}
		}
		if err := errors.Join(archive.Close(), from.Intact()); err != nil {
			return err
		}
		_, err := out.Write(sum.Sum(nil))
		return err
	})
}

// An entry is a file, a folder or a link.
type entry struct {
	name string
	mode fs.FileMode
	size int64
}

// list reads no file, so that too much is refused at once.
func (s Source) list() (entries []entry, err error) {
	var size cache.Bytes
	visit := func(path string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(path, s.Top+"/")
		if slices.Contains(s.Keep, name) && !slices.Contains(s.Paths, name) {
			return skip(found)
		}
		info, err := found.Info()
		if err != nil || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return err // A socket or a pipe is left out.
		}
		entries = append(entries, entry{name, info.Mode(), info.Size()})
		if size += cache.Bytes(info.Size()); size > maxSize || len(entries) > maxEntries {
			const cause = "the check's outputs are larger than %s, or more than %d files; %q is past that"
			return objects.Refuse(objects.LimitExceeded, cause, maxSize, maxEntries, name).
				Then("let outputs in %s name only what others need; a compiler's cache belongs under keep", policy.File)
		}
		return nil
	}
	for _, path := range outermost(s.Paths) {
		path = filepath.Join(s.Top, path)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err := filepath.WalkDir(path, visit); err != nil {
			return nil, unreadable(err)
		}
	}
	return entries, nil
}

func skip(found fs.DirEntry) error {
	if found.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// outermost leaves out each path that lies in another.
func outermost(paths []string) (outer []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !isAmong(path, outer) {
			outer = append(outer, path)
		}
	}
	return outer
}

func unreadable(err error) error {
	if errors.Is(err, objects.LimitExceeded) {
		return err
	}
	return objects.Refuse(objects.FilesUnusable, "the check's outputs cannot be read: %w", err).
		Then("let the check leave them readable")
}

func (s Source) write(archive *tar.Writer, e entry) error {
	path := filepath.Join(s.Top, e.name)
	// The GNU format takes names of any length and encoding.
	header := &tar.Header{Format: tar.FormatGNU, Name: e.name, Mode: int64(e.mode.Perm())}
	switch e.mode.Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
		return archive.WriteHeader(header)
	case fs.ModeSymlink:
		target, err := s.linkTarget(path)
		if err != nil {
			return unreadable(err)
		}
		header.Typeflag, header.Linkname = tar.TypeSymlink, target
		return archive.WriteHeader(header)
	}
	file, err := os.Open(path)
	if err != nil {
		return unreadable(err)
	}
	defer file.Close()
	header.Typeflag, header.Size = tar.TypeReg, e.size
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.CopyN(archive, file, e.size)
	return err
}

// linkTarget makes a link into the checkout relative. In another checkout it would
// otherwise lead back to this one, which by then holds other files.
func (s Source) linkTarget(link string) (string, error) {
	target, err := os.Readlink(link)
	if err != nil || !isAmong(filepath.Clean(target), []string{s.Top}) {
		return target, err
	}
	return filepath.Rel(filepath.Dir(link), target)
}
