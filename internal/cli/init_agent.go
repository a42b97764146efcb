package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/agent/agentconfig"
	"example.com/git-pncc/internal/git/addition"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
)

// agentOptions are the flags of init that set up an interactive agent.
type agentOptions struct {
	name  string
	check bool
}

func (o *agentOptions) flags() []*option {
	return []*option{
		stringFlag(&o.name, "agent", "record which lines the interactive agent `NAME` writes: "+strings.Join(agentconfig.Names(), ", ")).
			offers(agentconfig.Names()...),
		boolFlag(&o.check, "check", "with --agent, send the agent back to work while a required check fails"),
	}
}

// An agentSetup is what init --agent is going to write.
type agentSetup struct {
	agent agentconfig.Agent
	edit  agentconfig.Edit
	check bool
}

// prepare refuses bad flags and settings before init has changed anything. It
// returns nil if no agent is named.
func (o *agentOptions) prepare(c *call) (*agentSetup, error) {
	if o.name == "" && o.check {
		return nil, c.usage("--check goes with --agent")
	}
	if o.name == "" {
		return nil, nil
	}
	agent, err := agentconfig.Find(o.name)
	if err != nil {
		return nil, err
	}
	edit, err := agent.Prepare(c.repo, o.check)
	return &agentSetup{agent, edit, o.check}, err
}

// An agentDocument is the part of init's JSON that is about the agent.
type agentDocument struct {
	Name     string `json:"name"`
	Settings string `json:"settings"`
	Check    bool   `json:"check"`
}

func (c *call) initAgent(done *initDocument, rules *policy.Policy, setup *agentSetup) error {
	agent := setup.agent
	if rules.Version < policy.Version2 {
		return objects.Refuse(objects.WrongState, "recording an agent's lines needs a version 2 policy, and %s has no version", policy.File).
			With("Upgrade git-pncc on your servers and in CI first. git pncc doctor says what else the switch changes.").
			Then("put the line 'version = 2' at the top of %s, commit it, and repeat the command", policy.File)
	}
	if err := setup.edit.Write(); err != nil {
		return err
	}
	done.Agent = &agentDocument{agent.Name, agent.File, setup.check}
	switch {
	case setup.edit.Creates:
		c.say("wrote %s, which Git ignores in this clone", agent.File)
	case !setup.edit.Changes:
		c.say("%s has the hooks already", agent.File)
	case c.repo.Tracks(filepath.Join(c.repo.Top, agent.File)):
		c.say("put the hooks into %s, which Git tracks; they do nothing for a teammate without git-pncc", agent.File)
		done.wrote(agent.File)
	default:
		c.say("put the hooks into %s", agent.File)
	}
	if err := c.initCaptureHooks(done); err != nil {
		return err
	}
	switch {
	case setup.check && len(rules.Require) == 0:
		c.say("warning: %s requires no check, so --check has none to run", policy.File)
	case setup.check:
		c.say("after a turn that changed files, a required check that fails sends %s back to work", agent.Name)
	}
	if setup.edit.Off != "" {
		done.Next = append(done.Next, "remove "+setup.edit.Off+" from "+agent.File+", since it switches all hooks off")
	}
	return nil
}

// initCaptureHooks only warns where a hook manager needs the user's help.
func (c *call) initCaptureHooks(done *initDocument) error {
	var installed []string
	for _, hook := range hooks.CaptureHooks() {
		before, err := hooks.Inspect(c.repo, hook)
		if err != nil {
			return err
		}
		status, err := hooks.InstallCapture(c.repo, hook)
		if status.Configured && !before.Configured && !addition.Excluded(c.repo, status.Config) {
			file, _ := filepath.Rel(c.repo.Top, status.Config) // Only a file of the work tree is added to.
			c.say("added the %s hook to %s", hook, file)
			if c.repo.Tracks(status.Config) {
				done.wrote(file)
			}
		}
		switch advice := objects.AsRefusal(err); {
		case err == nil:
			installed = append(installed, string(hook))
		case status.Manager == "" || advice.Code != objects.WrongState:
			return err
		case !slices.Contains(done.Next, advice.Next):
			c.leaveToUser(done, advice)
		}
	}
	if len(installed) > 0 {
		c.say("these Git hooks record the agent's lines at each commit: %s", strings.Join(installed, ", "))
	}
	return nil
}
