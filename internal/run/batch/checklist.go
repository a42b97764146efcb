package batch

import (
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A checklist is the checks that a task's commit must pass, and the passes that
// the ledger has. It lets a finished task be proven without a child.
type checklist struct {
	reader verify.Reader
	checks []policy.Check
	// keys holds the checks' keys for each tree, or nil where they cannot be worked out.
	keys   map[objects.ID][]objects.Key
	passed map[objects.Key]bool
}

// newChecklist takes the checks that base requires and that this platform can
// run, and reads their passes for the commits that tasks have come to.
func newChecklist(store *refs.Store, base git.Commit, commits []objects.Repository) (*checklist, error) {
	trusted, err := verify.LoadPolicy(store.Repo, base)
	if err != nil {
		return nil, err
	}
	checks, err := trusted.Checks(trusted.Rules.Require)
	if err != nil {
		return nil, err
	}
	checks = slices.DeleteFunc(checks, func(c policy.Check) bool { return !c.RunsOn(objects.ThisPlatform) })
	if len(checks) == 0 {
		return nil, objects.Refuse(objects.PolicyInvalid, "--check has nothing to check: commit %s requires no check that runs here", base.ID.Short()).
			Then(`commit a %s with [gate] and require = ["NAME"], and begin the batch there; or leave out --check`, policy.File)
	}
	c := &checklist{reader: session.Reader(store, trusted), checks: checks, keys: map[objects.ID][]objects.Key{}}
	return c, c.read(commits)
}

func (c *checklist) names() (names []string) {
	for _, check := range c.checks {
		names = append(names, check.Name)
	}
	return names
}

// read proves the checks' sessions for these commits, all together.
func (c *checklist) read(commits []objects.Repository) error {
	var keys []string
	for _, commit := range commits {
		for _, key := range c.keysOf(commit) {
			keys = append(keys, string(key))
		}
	}
	c.passed = map[objects.Key]bool{}
	tips, err := c.reader.Store.Tips()
	if err != nil {
		return err
	}
	return c.reader.Each(tips, keys, func(e *verify.Evidence) {
		j := verify.Judge(e)
		c.passed[e.Key] = (j.Verdict == verify.Bound || j.Verdict == verify.Draft) && j.Session.Receipt.Status == objects.Succeeded
	})
}

// keysOf gives none if one cannot be worked out. Running the checks then says why.
func (c *checklist) keysOf(at objects.Repository) []objects.Key {
	if keys, known := c.keys[at.Tree]; known {
		return keys
	}
	var keys []objects.Key
	for _, check := range c.checks {
		semantics, err := verify.CheckSemantics(c.reader.Store.Repo, check, git.Commit{ID: at.Head, Commit: objects.Commit{Tree: at.Tree}})
		if err != nil {
			return nil
		}
		key, err := verify.CheckKey(semantics)
		if err != nil {
			return nil
		}
		keys = append(keys, key)
	}
	c.keys[at.Tree] = keys
	return keys
}

// hasPassed reports whether every check had a pass for the commit when last read.
func (c *checklist) hasPassed(at objects.Repository) bool {
	keys := c.keysOf(at)
	return len(keys) > 0 && !slices.ContainsFunc(keys, func(key objects.Key) bool { return !c.passed[key] })
}
