package disk

import (
	"path/filepath"
	"strings"
)

// IsWithin reports whether path, which need not exist, leads into the real path top.
// Nothing leads into "".
func IsWithin(path, top string) bool {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path != filepath.Dir(path) && IsWithin(filepath.Dir(path), top)
	}
	return top != "" && (real == top || strings.HasPrefix(real, top+"/"))
}
