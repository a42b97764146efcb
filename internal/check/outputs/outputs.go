// Package outputs owns the files that a check leaves for others: saving them in
// the cache, verifying them there, and copying them out again. They never enter Git.
//
// They are kept as a tar file, followed by the SHA-256 of its name and its bytes.
package outputs

import (
	"archive/tar"
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"os"
	"slices"
	"strings"

	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/objects"
)

// A Name says whose outputs an archive holds.
type Name string

// NameOf keeps the outputs of a failure apart from those of a pass. It has the
// platform because machines may share a cache, and a key may be the same on all.
func NameOf(key objects.Key, status objects.Status) Name {
	platform := strings.ReplaceAll(string(objects.ThisPlatform), "/", "-")
	return Name(string(key) + "-" + platform + "-" + strings.ToLower(string(status)))
}

func (n Name) newHash() hash.Hash {
	sum := sha256.New()
	sum.Write([]byte(n))
	return sum
}

// An Archive is the outputs of one run. It stays readable if the cache evicts it.
type Archive struct {
	name Name
	file *os.File
}

// Open returns the outputs of that name, or nil unless the cache has them whole.
func Open(dir cache.Dir, name Name) *Archive {
	file, err := dir.OpenOutputs(string(name))
	if err != nil {
		return nil
	}
	archive := &Archive{name, file}
	if archive.read(func(io.Reader) error { return nil }) != nil {
		archive.Close()
		return nil
	}
	return archive
}

// Close ends the use of an archive.
func (a *Archive) Close() { _ = a.file.Close() }

// read hands the tar file to use, and fails if it then proves to be damaged.
func (a *Archive) read(use func(io.Reader) error) error {
	info, err := a.file.Stat()
	if err != nil {
		return err
	}
	size := info.Size() - sha256.Size
	recorded := make([]byte, sha256.Size)
	if _, err := a.file.ReadAt(recorded, size); err != nil {
		return damaged()
	}
	sum := a.name.newHash()
	content := bufio.NewReaderSize(io.TeeReader(io.NewSectionReader(a.file, 0, size), sum), 256<<10)
	useErr := use(content)
	if _, err := io.Copy(io.Discard, content); err != nil || !bytes.Equal(sum.Sum(nil), recorded) {
		return damaged()
	}
	return useErr
}

func damaged() error {
	return objects.Refuse(objects.WriteFailed, "outputs in the cache were damaged while they were in use").
		Then("repeat the command, which makes them again")
}

// each visits the entries at or below paths, a folder before what is in it.
func (a *Archive) each(paths []string, visit func(*tar.Header, io.Reader) error) error {
	return a.read(func(content io.Reader) error {
		entries := tar.NewReader(content)
		for {
			header, err := entries.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil && isAmong(header.Name, paths) {
				err = visit(header, entries)
			}
			if err != nil {
				return err
			}
		}
	})
}

// isAmong reports whether name is one of the paths, or lies below one.
func isAmong(name string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(name+"/", path+"/") })
}
