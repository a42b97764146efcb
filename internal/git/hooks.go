package git

import (
	"path/filepath"
	"strings"
)

// HooksDir returns the directory in which Git looks for hooks, with symbolic
// links resolved. It need not exist. A relative core.hooksPath starts where the
// hook runs, which for the hooks of a receiving repository is its Git directory.
func (r *Repo) HooksDir(receiving bool) (string, error) {
	dir, err := r.asUser("rev-parse", "--git-path", "hooks").line()
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(dir) {
		base := r.dir
		if r.Config.Get("core.hookspath") != "" && (receiving || r.Top == "") {
			base = r.GitDir
		}
		dir = filepath.Join(base, dir)
	}
	if resolved, err := physical(dir); err == nil {
		dir = resolved
	}
	return filepath.Clean(dir), nil
}

// Tracks reports whether the file at an absolute path is in the index.
func (r *Repo) Tracks(path string) bool {
	inside, found := strings.CutPrefix(path, r.Top+"/")
	return r.Top != "" && found &&
		r.asUser("ls-files", "--error-unmatch", "--", inside).environ("GIT_LITERAL_PATHSPECS=1").run() == nil
}
