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
//	git-*     the Git directory in which each of those is written and compared
//	module-*  a submodule's commit that the user's repository lacks
//	kept      what each member keeps, while that member is not running
//	aside     what setup wrote where the running check has outputs
//	notes     what the running script notes about its lines
//	secrets   what stands in for the user's own settings, while the checkout is held
//	born      a mark that is older than all of these
//	settled   a mark of the time up to which every change is accounted for
//	running   a mark that a check has started and not finished
package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
)

// A Spec says what a check needs of a checkout.
type Spec struct {
	// Check is the check's name.
	Check string
	// Files are those that the check sees, and SetupFiles those that setup sees.
	Files, SetupFiles fileset.Selection
	// History is the commit that is to be HEAD. Without it, HEAD is made up.
	History git.Commit
	// Branches are the names that the default branch may have, for a HEAD that is made up.
	Branches []string
	// Keep lists clean paths from the top that survive between runs.
	Keep []string
	// Outputs lists clean paths from the top that are absent when Prepare returns.
	Outputs []string
	// Member is set for one of many checks that share checkouts whatever they keep.
	Member bool
	// Pool holds the check's setup, env and tools, in any spelling that differs
	// when they do. Checks share checkouts only if these are the same.
	Pool []string
	Redo Redo
}

// A Redo says what a checkout must not take over from earlier requests.
type Redo struct {
	// Setup runs setup again, and All starts from nothing.
	Setup, All bool
	// Request tells this request from all others, so that the checks that share
	// a checkout do that only once. Without it, each does.
	Request string
}

func (r Redo) did(request string) bool { return r.Request != "" && r.Request == request }

// keeper stands for whose kept files a check may see. A need's outputs could
// land among them, so those paths count too.
func (s Spec) keeper() string { return fmt.Sprintf("%q %q %q", s.Check, s.Keep, s.Outputs) }

// keptInPlace is what stays in the checkout between runs, and so is there for setup.
func (s Spec) keptInPlace() keepList {
	if s.Member {
		return nil
	}
	return s.Keep
}

func (s Spec) pool() []string {
	if len(s.keptInPlace()) == 0 {
		return s.Pool
	}
	return append(slices.Clip(s.Pool), s.keeper())
}

// user is who prefers the checkout that it had last. Members that keep nothing count as one. The
// member that ran just before is often a need of the next, and has left most of its files.
func (s Spec) user() string {
	if s.Member && len(s.Keep) == 0 {
		return "any member"
	}
	return s.Check
}

// A Checkout is held by one check, from Acquire to Release.
type Checkout struct {
	// Dir is where setup and the check run.
	Dir string

	repo     *git.Repo
	spec     Spec
	slot     cache.Slot
	notice   notice.Sink
	manifest *manifest
	// settled is set while the checkout holds no change that could be a person's and is not saved.
	settled bool
	// lent and asides are what makeRoom has moved, for Release to move back.
	lent, asides []move
}

// Acquire takes a free checkout, or a new one. Every process started from now
// on holds it too, so that a check that outlives us keeps it.
func Acquire(repo *git.Repo, dir cache.Dir, spec Spec, sink notice.Sink) (*Checkout, error) {
	if outer := os.Getenv(checkoutVariable); outer != "" && disk.IsWithin(outer, repo.Top) {
		const cause = "a check has started git pncc check in its own checkout, which might never end"
		return nil, objects.Refuse(objects.NestedRun, cause).
			Then("let the check's run name the test command itself, and list other checks under needs")
	}
	if disk.IsWithin(dir.Path(), repo.Top) {
		const cause = "the cache %q is inside the work tree, whose files a check would find by looking upwards"
		return nil, objects.Refuse(objects.BadUsage, cause, dir.Root()).
			Then("name one outside it: git config pncc.cache /PATH")
	}
	slot, err := dir.Take(spec.pool(), spec.user())
	if err != nil {
		return nil, err
	}
	if err := slot.Lock.Inherit(); err != nil {
		slot.Release()
		return nil, err
	}
	return &Checkout{Dir: filepath.Join(slot.Path, workName), repo: repo, spec: spec, slot: slot, notice: sink}, nil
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

// NotesDir is a path outside the checkout at which a running script may keep notes.
func (c *Checkout) NotesDir() string { return c.path("notes") }

// SettingsDir is a path outside the checkout for files that Release removes.
func (c *Checkout) SettingsDir() string { return c.slot.SecretsDir() }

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
	if err := c.Intact(); err != nil {
		return err
	}
	if !killed {
		_ = os.Remove(c.path(runningName)) // If this fails, setup only runs once more.
	}
	return nil
}

// Intact fails if the checkout has been deleted, or any part of it that a cleaner
// would take for old. Such a cleaner has also deleted the oldest file of all.
func (c *Checkout) Intact() error {
	if c.slot.Exists() && c.has(workName) && c.has(manifestName) && c.has(bornName) {
		return nil
	}
	return deleted()
}

// Release gives the checkout back to its pool. Without Finish before it, the
// check counts as killed.
func (c *Checkout) Release() {
	c.moveBack()
	if c.settled && c.slot.Exists() {
		_ = c.markSettled() // If this fails, the check's own changes are saved as a person's.
	}
	c.slot.Release()
}

func deleted() error {
	return objects.Refuse(objects.WriteFailed, "all or part of the check's checkout was deleted while it was in use").
		Then("run the check again")
}

const (
	workName     = "work"
	manifestName = "manifest"
	keptName     = "kept"
	asideName    = "aside"
	bornName     = "born"
	settledName  = "settled"
	runningName  = "running"
)

func (c *Checkout) path(name string) string { return filepath.Join(c.slot.Path, name) }

func (c *Checkout) has(name string) bool { return stampAt(c.path(name)) != 0 }
