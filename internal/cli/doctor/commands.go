package doctor

import (
	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/check/environ"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/text"
)

// commands finds the checks whose scripts cannot be read, and those that may miss a variable.
func (e *examination) commands() error {
	if _, err := settings.PassEnv(e.repo.Config); err != nil || !e.hasPolicy() {
		return err
	}
	for _, c := range e.policy.Rules.Checks {
		if err := check.RequireScripts(c); err != nil {
			e.refused(Problem, err)
		}
		if missing := environ.Missing(c); len(missing) > 0 {
			e.say(Note, "check %s is skipped here, since its pass_env requires %s", c.Name, text.Some(missing))
		}
	}
	for _, hint := range check.Hints(e.repo, e.policy.Rules.Checks, e.head.Tree) {
		e.say(Note, "%s", hint.Cause).then("%s", hint.Next)
	}
	return nil
}
