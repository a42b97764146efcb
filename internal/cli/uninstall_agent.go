package cli

import (
	"slices"
	"strings"

	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/agent/agentconfig"
	"example.com/git-pncc/internal/agent/capture"
)

func (c *call) uninstallNamedAgent(name string) error {
	agent, err := agentconfig.Find(name)
	if err != nil {
		return err
	}
	if err := c.repo.NeedWorktree(); err != nil {
		return err
	}
	statuses, found, err := c.uninstallAgents(agent)
	if err != nil {
		return err
	}
	if !found {
		c.say("no hook of ours is installed for %s", agent.Name)
	} else if gate, err := hooks.Inspect(c.repo, hooks.PrePush); err == nil && gate.State == hooks.Installed {
		c.say("the pre-push hook stays, since it applies the gate; to remove it too: git pncc hooks uninstall")
	}
	return c.emitHooks(statuses...)
}

// uninstallAgents undoes init --agent in this work tree, and reports whether there
// was anything to undo. What other agents or other work trees need stays until
// the last of them is uninstalled.
func (c *call) uninstallAgents(agents ...agentconfig.Agent) (statuses []hooks.Status, found bool, err error) {
	trees, err := c.repo.Worktrees()
	if err != nil {
		return nil, false, err
	}
	for _, agent := range agents {
		removed, err := c.removeFromSettings(agent, trees)
		if err != nil {
			return nil, false, err
		}
		found = found || removed
	}
	hasAgent := func(top string) bool { return len(agentconfig.Installed(top)) > 0 }
	if hasAgent(c.repo.Top) {
		return nil, found, nil
	}
	other := slices.IndexFunc(trees, hasAgent)
	if other >= 0 {
		c.say("the Git hooks that record agents' lines stay, for the work tree %q", trees[other])
	} else if _, err := capture.Forget(c.store, 0); err != nil {
		return nil, false, err
	}
	statuses, removed, err := c.uninstallCaptureHooks(other >= 0)
	return statuses, found || removed, err
}

func (c *call) removeFromSettings(agent agentconfig.Agent, trees []string) (removed bool, err error) {
	removal, err := agent.Remove(c.repo)
	switch {
	case err != nil:
		return false, err
	case removal == agentconfig.Deleted:
		c.say("%s is deleted", agent.File)
	case removal == agentconfig.Edited:
		c.say("our hooks are removed from %s, and the rest of it stays", agent.File)
	}
	if !slices.ContainsFunc(trees, agent.CallsUs) {
		err = agent.Unexclude(c.repo)
	}
	return removal != agentconfig.Untouched, err
}

func (c *call) uninstallCaptureHooks(shared bool) (statuses []hooks.Status, found bool, err error) {
	var removed []string
	for _, hook := range hooks.CaptureHooks() {
		before, err := hooks.Inspect(c.repo, hook)
		if err != nil {
			return nil, false, err
		}
		after, err := hooks.UninstallCapture(c.repo, hook, shared)
		switch {
		case err != nil:
			return nil, false, err
		case after.Configured:
			c.say("%q still calls git pncc, since that line is committed or is not ours; it records nothing without an agent", after.Config)
		case before.Configured || before.State == hooks.Installed && after.State != hooks.Installed:
			removed = append(removed, string(hook))
		}
		statuses = append(statuses, after)
	}
	if len(removed) > 0 {
		c.say("these Git hooks are removed: %s", strings.Join(removed, ", "))
	}
	return statuses, len(removed) > 0, nil
}
