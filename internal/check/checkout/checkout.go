// Package checkout owns the private checkouts in which checks run. A checkout
// is kept between runs, and before each it is made what a fresh one would be.
//
// Nothing in a checkout is trusted, since the last check could change all of
// it. What it should hold is in a manifest beside it, with a stamp of each file
// that changes whenever the file does. Whatever is not in the manifest or has
// another stamp is removed, Git writes what is then missing, and .git is made
// anew. A slot of the cache holds:
//
//	work      the checkout
//	manifest  what it holds
//	index-*   Git's index for it and for each submodule
//	module-*  a submodule's commit that the user's repository lacks
//	running   a mark that a check has started and not finished
package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/objects"
)

// A Spec says what a check needs of a checkout.
type Spec struct {
	// Check is the check's name. It prefers the checkout that it had last.
	Check string
	// Root is the tree of the commit, of which the patterns select.
	Root              objects.ID
	Paths, SetupPaths []string
	// Keep lists clean paths from the top that survive between runs.
	Keep []string
	// Pool holds the check's setup, env and tools, in any spelling that differs
	// when they do. Checks share checkouts only if these are the same.
	Pool []string
	// Force starts from nothing.
	Force bool
}

// pool keeps checks with other paths apart where sharing would save nothing,
// or each would remove the other's files.
func (s Spec) pool() []string {
	pool := []string{fmt.Sprintf("%q %q %q", s.Pool, s.SetupPaths, s.Keep)}
	if len(s.SetupPaths)+len(s.Keep) == 0 {
		return append(pool, s.Paths...)
	}
	return pool
}

// A Checkout is held by one check, from Acquire to Release.
type Checkout struct {
	// Dir is where setup and the check run.
	Dir string

	repo     *git.Repo
	spec     Spec
	slot     cache.Slot
	manifest *manifest
}

// Acquire takes a free checkout, or a new one. Every process started from now
// on holds it too, so that a check that outlives us keeps it.
func Acquire(repo *git.Repo, dir cache.Dir, spec Spec) (*Checkout, error) {
	if err := checkKeep(repo, spec.Root, spec.Keep); err != nil {
		return nil, err
	}
	if outer := os.Getenv(checkoutVariable); outer != "" && isWithin(outer, repo.Top) {
		return nil, objects.Refuse(objects.NestedRun, "a check has started git pncc check in its own checkout, which might never end").
			Then("let the check's run name the test command itself, and list other checks under needs")
	}
	if isWithin(dir.Path(), repo.Top) {
		return nil, objects.Refuse(objects.BadUsage, "the cache directory %q is inside the work tree, whose files a check would find by looking upwards", filepath.Dir(dir.Path())).
			Then("name one outside it: git config pncc.cache /PATH")
	}
	slot, err := dir.Take(spec.pool(), spec.Check)
	if err != nil {
		return nil, err
	}
	if err := slot.Lock.Inherit(); err != nil {
		slot.Lock.Release()
		return nil, err
	}
	return &Checkout{Dir: filepath.Join(slot.Path, "work"), repo: repo, spec: spec, slot: slot}, nil
}

// isWithin reports whether path, which need not exist, leads into the real path top.
func isWithin(path, top string) bool {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path != filepath.Dir(path) && isWithin(filepath.Dir(path), top)
	}
	return top != "" && (real == top || strings.HasPrefix(real, top+"/"))
}

// checkoutVariable tells a check, and any git pncc that it starts, which checkout it runs in.
const checkoutVariable = "PNCC_CHECKOUT"

// Env lists what to add to the environment of a check and of its tools.
func (c *Checkout) Env() []string {
	// If the check removes .git, its Git must not find a repository further up.
	return []string{"PWD=" + c.Dir, "GIT_CEILING_DIRECTORIES=" + c.slot.Path, checkoutVariable + "=" + c.Dir}
}

// SetupEnv lists what to add to the environment of setup.
func (c *Checkout) SetupEnv() []string { return append(c.Env(), "PNCC_WORKTREE="+c.repo.Top) }

// Occupy comes just before the check starts, and leave just after it has ended. A
// process that the check leaves running then keeps the checkout from the next
// check, whose files it might change.
func (c *Checkout) Occupy() (leave func(), err error) {
	leave, err = c.slot.Occupy()
	if err != nil && !c.slot.Exists() {
		return nil, deleted()
	}
	return leave, err
}

// Finish says that the check has ended. If it was killed, setup runs again next
// time. An error means that the check may have lost its files, so that how it
// ended is no verdict.
func (c *Checkout) Finish(killed bool) error {
	for _, path := range []string{c.Dir, c.path(manifestName), c.path(runningName)} {
		if _, err := os.Lstat(path); err != nil || !c.slot.Exists() {
			return deleted()
		}
	}
	if !killed {
		_ = os.Remove(c.path(runningName)) // If this fails, setup only runs once more.
	}
	return nil
}

// Release gives the checkout back to its pool. Without Finish before it, the
// check counts as killed.
func (c *Checkout) Release() { c.slot.Lock.Release() }

func deleted() error {
	return objects.Refuse(objects.WriteFailed, "the check's checkout was deleted while it was in use").Then("run the check again")
}

const (
	manifestName = "manifest"
	runningName  = "running"
)

func (c *Checkout) path(name string) string { return filepath.Join(c.slot.Path, name) }
