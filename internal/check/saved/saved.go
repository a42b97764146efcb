// Package saved keeps a person's files that a check is about to overwrite. They
// go into the Git directory, because the cache may be deleted at any time.
package saved

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/disk"
)

// Dir is where all is saved for the repository with this common Git directory.
func Dir(commonDir string) string { return filepath.Join(commonDir, "pncc", "saved") }

func pattern() string { return time.Now().Format("20060102-150405-*") }

// Patch saves what write gives it, and returns the file.
func Patch(commonDir string, write func(io.Writer) error) (string, error) {
	if err := makeDir(commonDir); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(Dir(commonDir), pattern()+".patch")
	if err != nil {
		return "", err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), git.Sync(file.Name(), Dir(commonDir), filepath.Dir(Dir(commonDir)))
}

// Copies saves files below top under the same paths, and returns their folder.
// It passes over what is neither a file nor a link.
func Copies(commonDir, top string, paths []string) (string, error) {
	if err := makeDir(commonDir); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(Dir(commonDir), pattern())
	if err != nil {
		return "", err
	}
	written := []string{Dir(commonDir), filepath.Dir(Dir(commonDir))}
	for _, path := range paths {
		if err := disk.Copy(filepath.Join(top, path), filepath.Join(dir, path)); err != nil {
			return "", errors.Join(err, os.RemoveAll(dir))
		}
	}
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() != fs.ModeSymlink {
			written = append(written, path)
		}
		return err
	})
	return dir, errors.Join(err, git.Sync(written...))
}

// Restore puts back below top each of the Copies in dir that differs from what is
// there. If all are back, it removes dir.
func Restore(dir, top string, paths []string) (err error) {
	for _, path := range paths {
		from, to := filepath.Join(dir, path), filepath.Join(top, path)
		if !areSame(from, to) {
			_ = os.Remove(to) // If it stays, the copy says so.
			err = errors.Join(err, disk.Copy(from, to))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

func areSame(a, b string) bool {
	describe := func(path string) string {
		info, err := os.Lstat(path)
		if err != nil {
			return ""
		}
		target, _ := os.Readlink(path)
		content, _ := os.ReadFile(path)
		return fmt.Sprint(info.Mode()&(fs.ModeType|0o100), target, sha256.Sum256(content))
	}
	return describe(a) == describe(b)
}

// makeDir does not bring a repository back that has been deleted.
func makeDir(commonDir string) error {
	if _, err := os.Stat(commonDir); err != nil {
		return err
	}
	return os.MkdirAll(Dir(commonDir), 0o777)
}
