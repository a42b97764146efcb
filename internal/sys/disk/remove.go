// Package disk has the operations on files that the standard library lacks.
package disk

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll deletes dir, read-only directories included: build tools leave them.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
