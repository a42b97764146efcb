package checkout

import (
	"os"
	"path/filepath"
	"strings"
)

// searchPathNames are the variables by which a language finds a project's sources.
var searchPathNames = []string{"CLASSPATH", "CPATH", "GOWORK", "MYPYPATH", "NODE_PATH", "PERL5LIB", "PYTHONPATH", "RUBYLIB"}

// SearchPaths lists the inherited search paths that lead into the user's work tree,
// each changed to lead to the same place in the checkout. Otherwise a check of a
// commit would pass on the user's edits.
func (c *Checkout) SearchPaths() (env []string) {
	for _, name := range searchPathNames {
		inherited := os.Getenv(name)
		entries := filepath.SplitList(inherited)
		for i, entry := range entries {
			entries[i] = c.counterpart(entry)
		}
		if value := strings.Join(entries, string(filepath.ListSeparator)); value != inherited {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// counterpart returns the checkout's path for one in the work tree, and any other as it is.
func (c *Checkout) counterpart(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	below := ""
	for dir := filepath.Clean(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if real, err := filepath.EvalSymlinks(dir); err == nil && real == c.repo.Top {
			return filepath.Join(c.Dir, below)
		}
		below = filepath.Join(filepath.Base(dir), below)
	}
	return path
}
