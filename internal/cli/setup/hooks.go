package setup

import (
	"cmp"
	"path/filepath"
	"strings"

	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/agent/agentconfig"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// InstallHook installs pre-push, or for a server pre-receive.
func InstallHook(repo *git.Repo, sink notice.Sink, server bool) ([]hooks.Status, error) {
	hook := hooks.PrePush
	if server {
		hook = hooks.PreReceive
	}
	s, err := hooks.Install(repo, hook)
	if err != nil {
		return nil, err
	}
	sayInstalled(repo, sink, s)
	if hook == hooks.PrePush && repo.Top == "" {
		sink.Say("to judge the pushes that this repository receives: git pncc hooks install --server")
	}
	return []hooks.Status{s}, nil
}

func sayInstalled(repo *git.Repo, sink notice.Sink, s hooks.Status) {
	sink.Say("the %s hook is installed in %q", s.Hook, fromTop(repo, cmp.Or(s.Config, s.Path)))
	if dir := repo.Config.Get("core.hookspath"); filepath.IsAbs(dir) || strings.HasPrefix(dir, "~") {
		sink.Say("this hooks every repository that shares core.hooksPath: all of yours, if that setting is global")
	}
	if s.Kept != "" && s.Manager == "" {
		sink.Say("the hook that was there runs first, from %q", s.Kept)
	}
}

// UninstallHooks removes all of our hooks, or for a server only pre-receive.
func UninstallHooks(store *refs.Store, sink notice.Sink, server bool) ([]hooks.Status, error) {
	repo := store.Repo
	all := []hooks.Hook{hooks.PrePush, hooks.PreReceive}
	if server {
		all = all[1:]
	}
	var statuses []hooks.Status
	found := false
	if !server && repo.Top != "" {
		var err error
		if _, found, err = uninstallAgents(store, sink, agentconfig.All()...); err != nil {
			return nil, err
		}
	}
	for _, hook := range all {
		before, err := hooks.Inspect(repo, hook)
		if err != nil {
			return nil, err
		}
		after, err := hooks.Uninstall(repo, hook)
		switch {
		case err != nil:
			return nil, err
		case after.State == hooks.Installed:
			return nil, objects.Refuse(objects.WrongState, "%q calls git pncc, and is not ours to edit", after.Config).
				Then("remove the call of git pncc hooks run from it")
		case before.State == hooks.Installed && before.Kept != "":
			sink.Say("the %s hook is removed, and the one that was there before is back", hook)
		case before.State == hooks.Installed:
			sink.Say("the %s hook is removed", hook)
		}
		statuses = append(statuses, after)
		found = found || before.State == hooks.Installed
	}
	if !found {
		sink.Say("no hook of ours is installed")
	}
	return statuses, nil
}

// fromTop shortens a path that lies in the work tree.
func fromTop(repo *git.Repo, path string) string {
	if repo.Top == "" {
		return path
	}
	return strings.TrimPrefix(path, repo.Top+"/")
}
