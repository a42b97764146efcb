package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/agent/agentconfig"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

type hooksOptions struct {
	server bool
	agent  string
	check  bool
}

func hooksCommand() command {
	o := new(hooksOptions)
	return command{
		name: "hooks", operands: "install | uninstall | run HOOK [ARG...]", min: 1, max: 5, prepare: o.prepare, action: o.run,
		summary: "install or remove the hooks that apply the gate to a push",
		about: "pre-push runs or replays the required checks of each pushed tip, applies the gate, and pushes the ledger.\n" +
			"pre-receive, for a server, keeps the ledger add-only and refuses a branch that fails the gate.\n" +
			"uninstall also removes what init --agent has installed, and the agents' work that waits for a commit.\n" +
			"A hook that is already there keeps running. The hooks, and hook managers, call \"hooks run\".",
		example: "git pncc hooks install",
		flags: []*option{
			boolFlag(&o.server, "server", "install or uninstall only pre-receive, in a repository that is pushed to"),
			stringFlag(&o.agent, "agent", "uninstall only the hooks of the agent `NAME`").offers(agentconfig.Names()...),
			boolFlag(&o.check, "check", "for \"run agent\": run the required checks at the end of a turn"),
		},
	}
}

// prepare keeps the options of the Git that started a hook away from our own
// calls of Git, and from all that the hook starts. The hooks of a commit need its index.
func (o *hooksOptions) prepare(c *call) error {
	if c.arg(0) != "run" {
		return nil
	}
	if o.captureHook(c.arg(1)) != nil {
		c.command.anywhere = true
		return nil
	}
	return git.DropHookOptions()
}

func (o *hooksOptions) run(c *call) error {
	verb := c.arg(0)
	hook := hooks.Hook(c.arg(1))
	switch n := len(c.args); {
	case o.agent != "" && verb == "install":
		return objects.Refuse(objects.BadUsage, "init installs an agent's hooks").Then("git pncc init --agent %s", text.Shell(o.agent))
	case o.agent != "" && verb == "uninstall" && n == 1 && !o.server:
		return c.uninstallNamedAgent(o.agent)
	case o.agent != "" || o.check && verb != "run":
	case verb == "install" && n == 1:
		return c.installHook(o.server)
	case verb == "uninstall" && n == 1:
		return c.uninstallHooks(o.server)
	case verb == "run" && o.captureHook(c.arg(1)) != nil:
		c.runQuietly(o.captureHook(c.arg(1)))
		return nil
	case verb == "run" && hook == hooks.PrePush && n == 4:
		c.finishCaptures()
		return c.hookVerdict(c.prePush(c.arg(2), c.arg(3)))
	case verb == "run" && hook == hooks.PreReceive && n == 2:
		return c.hookVerdict(hooks.RunPreReceive(c.store, os.Stdin))
	}
	return c.usage("usage: git pncc hooks install [--server] | uninstall [--server | --agent NAME] | run pre-push REMOTE URL | run pre-receive")
}

// A hookDocument is the JSON of a hook's status.
type hookDocument struct {
	Hook    hooks.Hook     `json:"hook"`
	State   hooks.State    `json:"state"`
	Path    string         `json:"path"`
	Kept    *string        `json:"kept"`
	Manager *hooks.Manager `json:"manager"`
}

func (c *call) emitHooks(statuses ...hooks.Status) error {
	var documents []hookDocument
	for _, s := range statuses {
		documents = append(documents, hookDocument{s.Hook, s.State, s.Path, null(s.Kept), null(s.Manager)})
	}
	return emit(&c.output, struct {
		Hooks []hookDocument `json:"hooks"`
	}{documents}, "")
}

func (c *call) installHook(server bool) error {
	hook := hooks.PrePush
	if server {
		hook = hooks.PreReceive
	}
	s, err := hooks.Install(c.repo, hook)
	if err != nil {
		return err
	}
	c.sayInstalled(s)
	if hook == hooks.PrePush && c.repo.Top == "" {
		c.say("to judge the pushes that this repository receives: git pncc hooks install --server")
	}
	return c.emitHooks(s)
}

func (c *call) sayInstalled(s hooks.Status) {
	c.say("the %s hook is installed in %q", s.Hook, c.fromTop(cmp.Or(s.Config, s.Path)))
	if dir := c.repo.Config.Get("core.hookspath"); filepath.IsAbs(dir) || strings.HasPrefix(dir, "~") {
		c.say("this hooks every repository that shares core.hooksPath: all of yours, if that setting is global")
	}
	if s.Kept != "" && s.Manager == "" {
		c.say("the hook that was there runs first, from %q", s.Kept)
	}
}

func (c *call) uninstallHooks(server bool) error {
	all := []hooks.Hook{hooks.PrePush, hooks.PreReceive}
	if server {
		all = all[1:]
	}
	var statuses []hooks.Status
	found := false
	if !server && c.repo.Top != "" {
		var err error
		if _, found, err = c.uninstallAgents(agentconfig.All()...); err != nil {
			return err
		}
	}
	for _, hook := range all {
		before, err := hooks.Inspect(c.repo, hook)
		if err != nil {
			return err
		}
		after, err := hooks.Uninstall(c.repo, hook)
		switch {
		case err != nil:
			return err
		case after.State == hooks.Installed:
			return objects.Refuse(objects.WrongState, "%q calls git pncc, and is not ours to edit", after.Config).
				Then("remove the call of git pncc hooks run from it")
		case before.State == hooks.Installed && before.Kept != "":
			c.say("the %s hook is removed, and the one that was there before is back", hook)
		case before.State == hooks.Installed:
			c.say("the %s hook is removed", hook)
		}
		statuses = append(statuses, after)
		found = found || before.State == hooks.Installed
	}
	if !found {
		c.say("no hook of ours is installed")
	}
	return c.emitHooks(statuses...)
}

func (c *call) prePush(remote, url string) (verify.Report, error) {
	engine, err := c.engine(engineOptions{})
	if err != nil {
		return verify.Report{}, err
	}
	engine.Stdout = os.Stderr // Our stdout is that of git push, which programs read.
	c.ctx = process.Trap()
	return hooks.RunPrePush(c.ctx, engine, hooks.Push{
		Remote: remote, URL: url, Stdin: os.Stdin, Ran: func(results []replay.CheckResult) { c.summarize(results) },
		Say: c.sayLine,
	})
}

// hookVerdict ends a hook. It says nothing more about a push that it allows.
func (c *call) hookVerdict(report verify.Report, err error) error {
	document := c.document(report)
	switch {
	case err != nil:
		return err
	case document.OK:
		return emit(&c.output, document, "")
	}
	c.say("the push is refused for %s", text.Count(len(report.Problems), "problem"))
	return emitFailure(&c.output, document)
}

// fromTop shortens a path that lies in the work tree.
func (c *call) fromTop(path string) string {
	if c.repo.Top == "" {
		return path
	}
	return strings.TrimPrefix(path, c.repo.Top+"/")
}
