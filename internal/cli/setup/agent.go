package setup

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/agent/agentconfig"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/git/addition"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
)

// An Agent is the interactive agent that init has set up.
type Agent struct {
	Name     string `json:"name"`
	Settings string `json:"settings"`
	Check    bool   `json:"check"`
}

// An agentEdit is what init is going to write into an agent's settings.
type agentEdit struct {
	agentconfig.Agent
	edit agentconfig.Edit
	// inMain is the same for the main work tree, if the agent reads its hooks from there.
	inMain *agentconfig.Edit
}

func prepareAgent(repo *git.Repo, name string, check bool) (agentEdit, error) {
	agent, err := agentconfig.Find(name)
	if err != nil {
		return agentEdit{}, err
	}
	edit, err := agent.Prepare(repo, check)
	if err != nil || agent.ReadsFrom(repo) == "" {
		return agentEdit{Agent: agent, edit: edit}, err
	}
	main, err := git.OpenAt(agent.ReadsFrom(repo))
	if err != nil {
		return agentEdit{}, err
	}
	defer main.Close()
	inMain, err := agent.Prepare(main, check)
	return agentEdit{agent, edit, &inMain}, err
}

func (s *initializer) setUpAgent(rules *policy.Policy, agent agentEdit) error {
	if err := agent.edit.Write(); err != nil {
		return err
	}
	s.done.Agent = &Agent{agent.Name, agent.File, s.Check}
	switch {
	case agent.edit.Creates:
		s.notice.Say("wrote %s, which Git ignores in this clone", agent.File)
	case !agent.edit.Changes:
		s.notice.Say("%s has the hooks already", agent.File)
	case s.repo.Tracks(filepath.Join(s.repo.Top, agent.File)):
		s.notice.Say("put the hooks into %s, which Git tracks; they do nothing for a teammate without git-pncc",
			agent.File)
		s.done.wrote(agent.File)
	default:
		s.notice.Say("put the hooks into %s", agent.File)
	}
	if agent.inMain != nil {
		if err := agent.inMain.Write(); err != nil {
			return err
		}
		s.notice.Say("%s reads a linked work tree's hooks from the main one, so %q has them too",
			agent.Name, filepath.Join(agent.ReadsFrom(s.repo), agent.File))
	}
	if err := s.installCaptureHooks(); err != nil {
		return err
	}
	switch {
	case s.Check && len(rules.Require) == 0:
		s.notice.Warnf("%s requires no check, so --check has none to run", policy.File)
	case s.Check:
		s.notice.Say("after a turn that changed files, a required check that fails sends %s back to work", agent.Name)
	}
	if agent.edit.Off != "" {
		s.done.Next = append(s.done.Next,
			"remove "+agent.edit.Off+" from "+agent.File+", since it switches all hooks off")
	}
	return nil
}

// installCaptureHooks only warns where a hook manager needs the user's help.
func (s *initializer) installCaptureHooks() error {
	var installed []string
	for _, hook := range hooks.CaptureHooks() {
		before, err := hooks.Inspect(s.repo, hook)
		if err != nil {
			return err
		}
		status, err := hooks.InstallCapture(s.repo, hook)
		if status.Configured && !before.Configured && !addition.Excluded(s.repo, status.Config) {
			file, _ := filepath.Rel(s.repo.Top, status.Config) // Only a file of the work tree is added to.
			s.notice.Say("added the %s hook to %s", hook, file)
			if s.repo.Tracks(status.Config) {
				s.done.wrote(file)
			}
		}
		switch advice := objects.AsRefusal(err); {
		case err == nil:
			installed = append(installed, string(hook))
		case status.Manager == "" || advice.Code != objects.WrongState:
			return err
		case !slices.Contains(s.done.Next, advice.Next):
			s.leaveToUser(advice)
		}
	}
	if len(installed) > 0 {
		s.notice.Say("these Git hooks record the agent's lines at each commit: %s", strings.Join(installed, ", "))
	}
	return nil
}

// OtherAgent stands for any agent whose hooks the user writes.
const OtherAgent = "other"

// InstallForOtherAgent installs the Git hooks that give a commit its capture.
func InstallForOtherAgent(repo *git.Repo, sink notice.Sink) (statuses []hooks.Status, err error) {
	if err := repo.NeedWorktree(); err != nil {
		return nil, err
	}
	for _, hook := range hooks.CaptureHooks() {
		status, err := hooks.InstallCapture(repo, hook)
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	sink.Say("the Git hooks that record an agent's lines at each commit are installed")
	sink.Say("next: have the agent's own hooks call git pncc hooks run agent, as docs/other-agents.md shows")
	return statuses, nil
}
