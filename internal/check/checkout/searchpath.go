package checkout

import (
	"os"
	"path/filepath"
	"strings"
)

// searchPathNames are the variables by which a shell or a language finds a project's files.
var searchPathNames = []string{"CLASSPATH", "CPATH", "GOWORK", "MYPYPATH", "NODE_PATH", "PATH", "PERL5LIB", "PYTHONPATH", "RUBYLIB"}

// SearchPaths lists the inherited search paths that lead into the user's work tree,
// each changed to lead to the same place in the checkout. Otherwise a check of a
// commit would pass on the user's edits.
func (c *Checkout) SearchPaths() (env []string) {
	for _, name := range searchPathNames {
		inherited := os.Getenv(name)
		var entries []string
		for _, entry := range filepath.SplitList(inherited) {
			below, isInTree := pathBelow(c.repo.Top, entry)
			if isInTree {
				entries = append(entries, filepath.Join(c.Dir, below))
			}
			// A folder of programs that the project does not track, such as .venv/bin, has installed tools.
			if !isInTree || name == "PATH" && !c.tracks(below) {
				entries = append(entries, entry)
			}
		}
		if value := strings.Join(entries, string(filepath.ListSeparator)); value != inherited {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// tracks reports whether the commit has anything at path. If that cannot be read, it may.
func (c *Checkout) tracks(path string) bool {
	_, tracked, err := lookAlong(c.repo, c.spec.Root, path)
	return path == "" || tracked != "" || err != nil
}

// pathBelow returns the part of an absolute path that lies below the real path top.
func pathBelow(top, path string) (below string, isBelow bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	for dir := filepath.Clean(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if real, err := filepath.EvalSymlinks(dir); err == nil && real == top {
			return below, true
		}
		below = filepath.Join(filepath.Base(dir), below)
	}
	return "", false
}
