package batch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Name names a batch. The ids of its requests and its branches follow from it.
type Name string

const (
	branchRoot = "pncc/"
	// maxName leaves room for ".lock" in the file of a branch.
	maxName = 250
)

// ChooseName checks the name that was given. Without one, a batch is called after the
// folder of its first task, by whichever symbolic link that is reached.
func ChooseName(store *refs.Store, given string, tasks []Task) (Name, error) {
	typed, err := filepath.Abs(filepath.Dir(tasks[0].Path))
	if err != nil {
		return "", err
	}
	folder, err := filepath.EvalSymlinks(typed)
	if err != nil {
		return "", err
	}
	name := cmp.Or(given, hyphenated(filepath.Base(folder)))
	// The second release named a batch after the link, and its tasks must not run again.
	if link := filepath.Base(typed); given == "" && link != name {
		former := newLedger(verify.Reader{Store: store}, Name(link))
		if err := former.read(tasks); err != nil || len(former.runs) > 0 {
			return Name(link), err
		}
	}
	if !namesBranch(name) {
		return "", objects.Refuse(objects.BadUsage,
			"%q cannot name a batch, because it must be one part of a branch's name", name).
			Then("give --name a name of letters, digits and hyphens")
	}
	return Name(name), nil
}

// hyphenated puts a hyphen for each run of spaces and signs that a branch's name cannot hold.
func hyphenated(name string) string {
	const forbidden = ` ~^:?*[\`
	if !strings.ContainsAny(name, forbidden) {
		return name
	}
	return regexp.MustCompile("["+regexp.QuoteMeta(forbidden)+"]+").ReplaceAllString(name, "-")
}

// namesBranch reports whether name can be one part of a branch's name and of a request's id.
func namesBranch(name string) bool {
	return !strings.Contains(name, "/") && len(name) <= maxName && objects.CheckField("the name", name) == nil &&
		plumbing.NewBranchReferenceName(branchRoot+name).Validate() == nil
}

// Prefix is how the id of each of the batch's requests starts.
func (n Name) Prefix() string { return string(n) + "/" }

// id is that of a task's own run, or for a number above 0, that of one of its fixes.
func (n Name) id(task string, fix int) string {
	if fix == 0 {
		return n.Prefix() + task
	}
	return fmt.Sprintf("%s%s/fix-%d", n.Prefix(), task, fix)
}

func (n Name) branch(task string) string { return branchRoot + n.id(task, 0) }
