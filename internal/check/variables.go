package check

import (
	"slices"
	"strings"
	"sync"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/check/environ"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// rulesOf returns what the policy and the user say about a check's variables.
func rulesOf(repo *git.Repo, check policy.Check) (environ.Rules, error) {
	own, err := settings.PassEnv(repo.Config)
	if err != nil {
		return environ.Rules{}, err
	}
	workTrees, err := repo.RealWorktrees()
	return environ.Rules{Set: check.Env, Pass: slices.Concat(check.PassEnv, own), WorkTrees: workTrees}, err
}

// A heldCheckout is a checkout that one check holds, with the variables that its commands get there.
type heldCheckout struct {
	*checkout.Checkout
	rules     environ.Rules
	variables func() environ.Environment
}

func withVariables(co *checkout.Checkout, check *plan.Check, rules environ.Rules) *heldCheckout {
	rules.Checkout, rules.Run, rules.Folder = co.Dir, check.Run, check.Folder
	variables := sync.OnceValue(func() environ.Environment { return rules.Apply(git.CheckEnviron()) })
	go variables() // Meanwhile Git writes the files.
	return &heldCheckout{Checkout: co, rules: rules, variables: variables}
}

// environment shields the variables from the user's settings as they are now. A setup may have changed them.
func (co *heldCheckout) environment() (environ.Environment, error) {
	env, err := co.rules.Shield(co.variables(), co.SettingsDir())
	if err != nil {
		return env, cache.Unusable(err)
	}
	return env, nil
}

// refuseSteering refuses a check whose result would depend on a setting that it cannot be shielded from.
func (co *heldCheckout) refuseSteering() error { return co.rules.RefuseSteering(co.variables()) }

// setupEnvironment is environment for a setup, which it refuses as refuseSteering would a run.
func (co *heldCheckout) setupEnvironment(setup string) (environ.Environment, error) {
	if err := co.rules.RefuseSteeredSetup(co.variables(), setup); err != nil {
		return environ.Environment{}, err
	}
	return co.environment()
}

// unsaved has a line for each file of the user's of which a failed script has not got all.
func unsaved(env environ.Environment, script string) (lines string) {
	for _, u := range env.Unsaved {
		if u.Concerns(script) {
			lines += "the check does not get " + strings.Join(u.Settings, ", ") + " from " + text.Line(u.File) + "\n"
		}
	}
	return lines
}

// requireVariables refuses a check that lacks a variable which its pass_env requires.
func requireVariables(check policy.Check) error {
	missing := environ.Missing(check)
	if len(missing) == 0 {
		return nil
	}
	return objects.Refuse(objects.EnvMissing, "%s", lacks(missing)).
		Then("export %s=VALUE; or end the name with * in pass_env, if the check is sound without it", missing[0])
}

func lacks(missing []string) string {
	return "its pass_env requires " + strings.Join(missing, " and ") + ", which is not set here"
}

// hint names the withheld variables that a failure's output, or the check's commands or files, mention.
func (c Commands) hint(
	withheld []string, output []byte, files func() (fileset.Selection, error),
) (hint environ.Hint, isDue bool) {
	search := environ.NewSearch(c.host.Store.Repo, withheld)
	names := search.InText(output)
	if selection, err := files(); err == nil {
		names = environ.Union(names, search.In(c.check.Check, selection))
	}
	if len(names) == 0 {
		return environ.Hint{}, false
	}
	return environ.HintFor(*c.check.Definition, names), true
}

// Hints names the variables that this process has, that a check does not get, and that its
// commands or its files in the tree root mention. It leaves out what it cannot read, which
// running the check reports.
func Hints(repo *git.Repo, checks []policy.Check, root objects.ID) (hints []environ.Hint) {
	if len(checks) == 0 {
		return nil
	}
	common, err := rulesOf(repo, policy.Check{})
	if err != nil {
		return nil
	}
	search := environ.NewSearch(repo, common.Apply(git.CheckEnviron()).Withheld)
	for _, check := range checks {
		files, err := fileset.Select(repo, root, policy.Patterns(check.Paths), policy.Patterns(check.SetupPaths))
		if err != nil {
			continue
		}
		own := environ.Rules{Set: check.Env, Pass: check.PassEnv}
		if names := slices.DeleteFunc(search.In(check, files), own.Gives); len(names) > 0 {
			hints = append(hints, environ.HintFor(check, names))
		}
	}
	return hints
}
