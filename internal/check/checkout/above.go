package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// soughtUpwards lists what tools take from any folder above a project, with the
// endings of the files by which to know a project that uses those tools.
var soughtUpwards = []struct {
	name    string
	endings []string
}{
	{"node_modules", []string{"package.json", ".js", ".mjs", ".cjs"}},
	{"go.work", []string{"go.mod"}},
}

// FoundAbove lists what Node.js and Go would take from dir and the folders above it.
// What lies in / is a part of the machine, as the tools are: no place is out of its reach.
func FoundAbove(dir string) (found []string) {
	for _, sought := range soughtUpwards {
		found = append(found, findAbove(dir, sought.name)...)
	}
	return found
}

func findAbove(dir, name string) (found []string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			found = append(found, filepath.Join(dir, name))
		}
	}
	return found
}

// refuseWhatIsAbove refuses a checkout whose tools would make up for a dependency
// that the commit lacks. Nothing that we could put in their way stops Node.js.
func (c *Checkout) refuseWhatIsAbove() error {
	for _, sought := range soughtUpwards {
		found := findAbove(c.slot.Path, sought.name)
		if len(found) > 0 && c.manifest.Root.tracksAny(sought.endings) {
			const cause = "the check's tools would find %q by looking upwards, and that is not in the check's key"
			return objects.Refuse(objects.FilesUnusable, cause, found[0]).Then("%s", AdviceOnWhatIsAbove())
		}
	}
	return nil
}

// AdviceOnWhatIsAbove says how to get checks away from what [FoundAbove] lists.
func AdviceOnWhatIsAbove() string {
	return fmt.Sprint("remove it, or move the cache: git config --global pncc.cache /var/tmp/git-pncc-", os.Getuid())
}

// tracksAny reports whether the name of a tracked file below f has one of the endings.
func (f *folder) tracksAny(endings []string) bool {
	for _, e := range f.trackedEntries() {
		if slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(e.Name, ending) }) {
			return true
		}
	}
	return false
}
