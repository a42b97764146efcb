package doctor

import (
	"slices"

	"example.com/git-pncc/internal/policy"
)

// openBranches warns of a check that only some machines can supply and that every
// branch requires. Those machines could then never fetch a commit to check it.
func (e *examination) openBranches() error {
	if !e.hasPolicy() {
		return nil
	}
	rules := e.policy.Rules
	for _, check := range rules.Checks {
		isFree := func(b policy.BranchRule) bool { return !slices.Contains(b.Rule.Require, check.Name) }
		onlySome := len(check.Signers) > 0 || len(check.Platforms) > 0
		if onlySome && slices.Contains(rules.Require, check.Name) && !slices.ContainsFunc(rules.Branches, isFree) {
			e.say(Warning, "only some machines can supply check %q, and every branch requires it, "+
				"so a server with the hook takes no commit for them to check", check.Name).
				with(openBranchRule).then("add these lines to %s, and push to such a branch first", policy.File)
		}
	}
	return nil
}

const openBranchRule = `[[gate.branch]]
match = ["wip/**"]
require = []`
