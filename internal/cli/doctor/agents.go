package doctor

import (
	"strings"

	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/agent/agentconfig"
	"example.com/git-pncc/internal/sys/lists"
)

// agents looks at what must be in place before an interactive agent's lines are
// recorded. It says nothing in a repository where no agent calls us.
func (e *examination) agents() error {
	if e.repo.Top == "" {
		return nil
	}
	names := lists.Map(agentconfig.Recorded(e.repo), func(agent agentconfig.Agent) string { return agent.Name })
	if len(names) == 0 {
		return e.agentsElsewhere()
	}
	for _, hook := range hooks.CaptureHooks() {
		status, err := hooks.Inspect(e.repo, hook)
		if err != nil {
			return err
		}
		if advice := status.Advice(); advice != nil {
			e.refused(Warning, advice)
		}
	}
	return e.otherwise("the hooks are in place for %s", strings.Join(names, ", "))
}

// agentsElsewhere points out that the settings that have the hooks do not apply in this work tree.
func (e *examination) agentsElsewhere() error {
	trees, err := e.repo.Worktrees()
	for _, tree := range trees {
		if agents := agentconfig.Installed(tree); len(agents) > 0 {
			e.say(Note, "an agent that you start here is not recorded; the hooks for %s are in the work tree %q",
				agents[0].Name, tree).
				then("git pncc init --agent %s", agents[0].Name)
			break
		}
	}
	return err
}
