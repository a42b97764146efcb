package cache

import (
	"os"
	"path/filepath"

	"example.com/git-pncc/internal/sys/disk"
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
		if err := disk.Copy(filepath.Join(top, file), filepath.Join(dir, file)); err != nil {
			return Unusable(err)
		}
	}
	return nil
}
