package doctor

import (
	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/policy"
)

// hook looks at the hook that would apply the gate: a server's in a bare
// repository, and else a clone's.
func (e *examination) hook() error {
	hook := hooks.PrePush
	if e.repo.Top == "" {
		hook = hooks.PreReceive
	}
	status, err := hooks.Inspect(e.repo, hook)
	if err != nil {
		return err
	}
	advice := status.Advice()
	switch {
	case advice == nil:
		return e.otherwise("%s applies the gate", hook)
	case e.gated():
		e.refused(Warning, advice)
	default:
		e.refused(Note, advice)
	}
	return nil
}

// gated reports whether HEAD's policy asks anything of a push.
func (e *examination) gated() bool {
	return e.policy != nil && (len(e.policy.Rules.Require) > 0 || e.policy.Rules.Attribution != policy.Off)
}
