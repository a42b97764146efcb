// Package addition puts lines of ours into a file that is someone else's, and
// takes them out again so that the file is as it was.
package addition

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"example.com/git-pncc/internal/git"
)

// Append adds lines to the end of a file unless it has them, and makes the file
// with this mode if it is absent. The lines come without a last newline.
func Append(path, lines string, mode fs.FileMode) error {
	content, err := read(path)
	if err != nil {
		return err
	}
	if _, has := without(content, lines); has {
		return nil
	}
	newline := Newline(content)
	lines = strings.ReplaceAll(lines, "\n", newline)
	if content == "" || strings.HasSuffix(content, "\n") {
		return Write(path, content+lines+newline, mode)
	}
	return Write(path, content+newline+lines, mode)
}

// Remove takes out lines that Append added, and reports whether they were there.
func Remove(path, lines string) (removed bool, err error) {
	content, err := read(path)
	rest, has := without(content, lines)
	if err != nil || !has {
		return false, err
	}
	return true, Write(path, rest, 0)
}

// Has reports whether content holds the lines.
func Has(content, lines string) bool {
	_, has := without(content, lines)
	return has
}

func without(content, lines string) (rest string, found bool) {
	newline := Newline(content)
	lines = strings.ReplaceAll(lines, "\n", newline)
	if rest, found := strings.CutSuffix(content, newline+lines); found {
		return rest, true
	}
	before, after, found := strings.Cut("\n"+content, "\n"+lines+newline)
	return (before + "\n" + after)[1:], found
}

// Newline is the line ending that content uses.
func Newline(content string) string {
	if strings.Contains(content, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// read takes an absent file for an empty one.
func read(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}

// Write replaces a file's content at once, so that no crash leaves half of it.
// It keeps the file's mode and a symbolic link to it, and respects a read-only
// file. The mode is for a file that is absent.
func Write(path, content string, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if _, err := os.Stat(path); err == nil {
		if err := unix.Access(path, unix.W_OK); err != nil {
			return &fs.PathError{Op: "write", Path: path, Err: err}
		}
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(content), mode, renameio.IgnoreUmask(), renameio.WithTempDir(dir))
}

// Inside reports whether writing to a path stays within the work tree, wherever
// symbolic links lead. A repository can commit a link to any file of the user's.
func Inside(repo *git.Repo, path string) bool {
	for {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			relative, err := filepath.Rel(repo.Top, target)
			return err == nil && filepath.IsLocal(relative)
		}
		if _, err := os.Lstat(path); err == nil {
			return false // It is a link that leads nowhere.
		}
		path = filepath.Dir(path)
	}
}

// Delete removes a file of the work tree, and the folders that this leaves empty.
func Delete(repo *git.Repo, path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir := filepath.Dir(path)
	for strings.HasPrefix(dir, repo.Top+"/") && unix.Rmdir(dir) == nil {
		dir = filepath.Dir(dir)
	}
	return nil
}
