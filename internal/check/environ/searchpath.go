package environ

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// redirected returns the value of one of the caller's variables. In a search path, a
// folder of a work tree becomes the same folder of the checkout. Otherwise a check of a
// commit would pass on the user's edits.
func (r Rules) redirected(name string, caller map[string]string) string {
	if !searchPaths.has(name) {
		return caller[name]
	}
	var folders []string
	for _, folder := range filepath.SplitList(caller[name]) {
		if name == "PATH" && r.isVirtualEnvironment(folder, caller) {
			continue
		}
		if below, isInWorkTree := r.belowWorkTree(folder); isInWorkTree {
			folder = filepath.Join(r.Checkout, below)
		}
		folders = append(folders, folder)
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

// belowWorkTree returns the part of an absolute path that lies in a work tree, whichever
// symbolic links lead there. The path need not exist.
func (r Rules) belowWorkTree(path string) (below string, isInWorkTree bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	for dir := filepath.Clean(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if real, err := filepath.EvalSymlinks(dir); err == nil {
			if inner, isInside := r.belowRealWorkTree(real); isInside {
				return filepath.Join(inner, below), true
			}
			if hasNoLink := real == dir; hasNoLink {
				break
			}
		}
		below = filepath.Join(filepath.Base(dir), below)
	}
	return "", false
}

// belowRealWorkTree goes by the innermost work tree, if one lies in another.
func (r Rules) belowRealWorkTree(real string) (below string, isInside bool) {
	for dir := real; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if slices.Contains(r.WorkTrees, dir) {
			return strings.TrimPrefix(real, dir), true
		}
	}
	return "", false
}

// isVirtualEnvironment reports whether a folder of PATH has the programs of a Python
// environment, whose packages are the user's own choice and may be the work tree itself.
// Conda is also how people get compilers, so one of its environments counts only then.
func (r Rules) isVirtualEnvironment(folder string, caller map[string]string) bool {
	if !filepath.IsAbs(folder) || filepath.Base(folder) != "bin" {
		return false
	}
	prefix := filepath.Dir(filepath.Clean(folder))
	if _, err := os.Stat(filepath.Join(prefix, "pyvenv.cfg")); err == nil {
		return true
	}
	isActive := func(name string) bool { return filepath.Clean(caller[name]) == prefix }
	return isActive("VIRTUAL_ENV") || isActive("CONDA_PREFIX") && r.hasEditableInstall(prefix)
}

// inNixStore returns the part of a search path that Nix has built. That is how its
// shells provide a language's libraries, and nobody can edit it.
func inNixStore(searchPath string) string {
	folders := slices.DeleteFunc(filepath.SplitList(searchPath), func(folder string) bool {
		return !strings.HasPrefix(filepath.Clean(folder), "/nix/store/")
	})
	return strings.Join(folders, string(filepath.ListSeparator))
}
