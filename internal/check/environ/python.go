package environ

import (
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/internal/sys/lists"
)

//go:embed sitecustomize.py
var siteCustomize string

// redirectPython has Python import from the checkout what an editable install would take
// from a work tree. Unlike a virtual environment, such a Python cannot be taken off PATH.
func (r Rules) redirectPython(values map[string]string, dir string) error {
	if !slices.ContainsFunc(pythonPrefixes(values), r.hasEditableInstall) {
		return nil
	}
	places, err := json.Marshal(map[string]any{"work_trees": r.WorkTrees, "checkout": r.Checkout})
	if err != nil {
		return err
	}
	dir = filepath.Join(dir, "python")
	folders := append([]string{dir}, filepath.SplitList(values["PYTHONPATH"])...)
	values["PYTHONPATH"] = strings.Join(folders, string(filepath.ListSeparator))
	return errors.Join(
		writeOnce(filepath.Join(dir, "places.json"), string(places)),
		writeOnce(filepath.Join(dir, "sitecustomize.py"), siteCustomize),
	)
}

// pythonPrefixes lists the folders under which a check's Python may have its packages.
func pythonPrefixes(values map[string]string) []string {
	home := values["HOME"]
	prefixes := append(entriesOf(home, "Library/Python", "*"), filepath.Join(home, ".local"), "/usr/local")
	for _, folder := range filepath.SplitList(values["PATH"]) {
		parent := filepath.Dir(filepath.Clean(folder))
		switch filepath.Base(folder) {
		case "bin":
			prefixes = append(prefixes, parent)
		case "shims": // Those of pyenv, and of asdf or mise.
			prefixes = append(prefixes, entriesOf(parent, "versions", "*")...)
			prefixes = append(prefixes, entriesOf(parent, "installs/python", "*")...)
		}
	}
	return lists.Set(prefixes)
}

// hasEditableInstall reports whether the Python under prefix imports from a work tree.
func (r Rules) hasEditableInstall(prefix string) bool {
	const pointers list = "*.pth *.egg-link __editable__*.py"
	for _, library := range entriesOf(prefix, "lib", "python*") {
		for _, packages := range []string{"site-packages", "dist-packages"} {
			if slices.ContainsFunc(entriesOf(library, packages, pointers), r.pointsAtWorkTree) {
				return true
			}
		}
	}
	return false
}

func (r Rules) pointsAtWorkTree(file string) bool {
	content, _ := os.ReadFile(file)
	// A path has a line to itself, or stands in quotes.
	paths := strings.FieldsFunc(string(content), func(c rune) bool { return strings.ContainsRune("\r\n'\"", c) })
	return slices.ContainsFunc(paths, func(path string) bool {
		_, isInWorkTree := r.belowWorkTree(path)
		return isInWorkTree
	})
}

// entriesOf returns the paths of the wanted entries of the folder name in dir.
func entriesOf(dir, name string, wanted list) (paths []string) {
	dir = filepath.Join(dir, name)
	entries, _ := os.ReadDir(dir)
	patterns := wanted.patterns()
	for _, entry := range entries {
		if matchesAny(patterns, entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
