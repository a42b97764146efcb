package setup

import (
	"slices"
	"strings"

	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/agent/agentconfig"
	"example.com/git-pncc/internal/agent/capture"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/refs"
)

// UninstallAgent undoes init --agent for one agent.
func UninstallAgent(store *refs.Store, sink notice.Sink, name string) ([]hooks.Status, error) {
	repo := store.Repo
	var agents []agentconfig.Agent
	if name != OtherAgent {
		agent, err := agentconfig.Find(name)
		if err != nil {
			return nil, err
		}
		agents = append(agents, agent)
	}
	if err := repo.NeedWorktree(); err != nil {
		return nil, err
	}
	statuses, found, err := uninstallAgents(store, sink, agents...)
	if err != nil {
		return nil, err
	}
	if !found {
		sink.Say("no hook of ours is installed for %s", name)
	} else if gate, err := hooks.Inspect(repo, hooks.PrePush); err == nil && gate.State == hooks.Installed {
		sink.Say("the pre-push hook stays, since it applies the gate; to remove it too: git pncc hooks uninstall")
	}
	return statuses, nil
}

// uninstallAgents undoes init --agent in this work tree, and reports whether there
// was anything to undo. What other agents or other work trees need stays until
// the last of them is uninstalled.
func uninstallAgents(
	store *refs.Store, sink notice.Sink, agents ...agentconfig.Agent,
) (statuses []hooks.Status, found bool, err error) {
	repo := store.Repo
	trees, err := repo.Worktrees()
	if err != nil {
		return nil, false, err
	}
	for _, agent := range agents {
		removed, err := removeFromSettings(repo, sink, agent, trees)
		if err != nil {
			return nil, false, err
		}
		found = found || removed
	}
	hasAgent := func(top string) bool { return len(agentconfig.Installed(top)) > 0 }
	if hasAgent(repo.Top) {
		return nil, found, nil
	}
	other := slices.IndexFunc(trees, hasAgent)
	if other >= 0 {
		sink.Say("the Git hooks that record agents' lines stay, for the work tree %q", trees[other])
	} else if _, err := capture.Forget(store, 0); err != nil {
		return nil, false, err
	}
	statuses, removed, err := uninstallCaptureHooks(repo, sink, other >= 0)
	return statuses, found || removed, err
}

func removeFromSettings(
	repo *git.Repo, sink notice.Sink, agent agentconfig.Agent, trees []string,
) (removed bool, err error) {
	removal, err := agent.Remove(repo)
	switch {
	case err != nil:
		return false, err
	case removal == agentconfig.Deleted:
		sink.Say("%s is deleted", agent.File)
	case removal == agentconfig.Edited:
		sink.Say("our hooks are removed from %s, and the rest of it stays", agent.File)
	}
	if !slices.ContainsFunc(trees, agent.CallsUs) {
		err = agent.Unexclude(repo)
	}
	return removal != agentconfig.Untouched, err
}

func uninstallCaptureHooks(
	repo *git.Repo, sink notice.Sink, shared bool,
) (statuses []hooks.Status, found bool, err error) {
	var removed []string
	for _, hook := range hooks.CaptureHooks() {
		before, err := hooks.Inspect(repo, hook)
		if err != nil {
			return nil, false, err
		}
		after, err := hooks.UninstallCapture(repo, hook, shared)
		switch {
		case err != nil:
			return nil, false, err
		case after.Configured:
			sink.Say("%q still calls git pncc, since that line is committed or is not ours; "+
				"it records nothing without an agent",
				after.Config)
		case before.Configured || before.State == hooks.Installed && after.State != hooks.Installed:
			removed = append(removed, string(hook))
		}
		statuses = append(statuses, after)
	}
	if len(removed) > 0 {
		sink.Say("these Git hooks are removed: %s", strings.Join(removed, ", "))
	}
	return statuses, len(removed) > 0, nil
}
