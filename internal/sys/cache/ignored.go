package cache

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/git-pncc/objects"
)

// IgnoredPath is the folder beside a session's log that has the ignored files which its
// command wrote, if it wrote any.
func (d Dir) IgnoredPath(session objects.SessionID) string { return d.logPath(session) + ".ignored" }

// KeepIgnored copies files and symbolic links from below top to the same paths below IgnoredPath.
func (d Dir) KeepIgnored(session objects.SessionID, top string, files []string) error {
	if _, err := d.make(logsName); err != nil {
		return Unusable(err)
	}
	dir := d.IgnoredPath(session)
	if err := os.RemoveAll(dir); err != nil { // A crash may have cut an earlier copy short.
		return Unusable(err)
	}
	for _, file := range files {
		if err := copyEntry(filepath.Join(top, file), filepath.Join(dir, file)); err != nil {
			return Unusable(err)
		}
	}
	return nil
}

func copyEntry(from, to string) error {
	info, err := os.Lstat(from)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700)); err != nil {
		return err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(from)
		return errors.Join(err, os.Symlink(target, to))
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
