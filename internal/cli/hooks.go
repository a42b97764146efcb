package cli

import (
	"os"

	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/agent/agentconfig"
	"example.com/git-pncc/internal/cli/setup"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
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
		name: "hooks", operands: "install | uninstall | run HOOK [ARG...]", min: 1, max: 5, standalone: o.run,
		summary: "install or remove the hooks that apply the gate to a push",
		about: "pre-push runs or replays the required checks of each pushed tip, applies the gate, " +
			"and pushes the ledger.\n" +
			"pre-receive, for a server, keeps the ledger add-only and refuses a branch that fails the gate.\n" +
			"uninstall also removes what init --agent has installed, and the agents' work that waits for a commit.\n" +
			"A hook that is already there keeps running. The hooks, and hook managers, call \"hooks run\".\n" +
			"\"hooks run agent\" takes one JSON event on stdin, by which any agent's hooks can say what it writes.",
		example: "git pncc hooks install",
		flags: []*option{
			boolFlag(&o.server, "server", "install or uninstall only pre-receive, in a repository that is pushed to"),
			stringFlag(&o.agent, "agent",
				"uninstall only the hooks of the agent `NAME`; with other, install or uninstall the Git hooks "+
					"for an agent that init does not know").offers(append(agentconfig.Names(), setup.OtherAgent)...),
			boolFlag(&o.check, "check", "for \"run agent\": run the required checks at the end of a turn"),
		},
	}
}

func (o *hooksOptions) run(out *output, args operands) error {
	switch verb := args.at(0); {
	case verb == "install" && o.agent != "" && o.agent != setup.OtherAgent:
		return objects.Refuse(objects.BadUsage, "init installs an agent's hooks").
			Then("git pncc init --agent %s", text.Shell(o.agent))
	case verb == "run" && o.agent == "":
		return o.runHook(out, hooks.Hook(args.at(1)), args[min(2, len(args)):])
	case verb != "install" && verb != "uninstall", len(args) > 1, o.check, o.agent != "" && o.server:
		return usage(hooksUsage)
	}
	return withOwnStore(func(store *refs.Store) error {
		statuses, err := o.change(store, out.notices(), args.at(0))
		if err != nil {
			return err
		}
		return emitHooks(out, statuses...)
	})
}

const hooksUsage = "usage: git pncc hooks install [--server | --agent other] | uninstall [--server | --agent NAME] | " +
	"run pre-push REMOTE URL | run pre-receive | run agent [--check]"

// change installs or uninstalls.
func (o *hooksOptions) change(store *refs.Store, sink notice.Sink, verb string) ([]hooks.Status, error) {
	switch {
	case verb == "install" && o.agent != "":
		return setup.InstallForOtherAgent(store.Repo, sink)
	case verb == "install":
		return setup.InstallHook(store.Repo, sink, o.server)
	case o.agent != "":
		return setup.UninstallAgent(store, sink, o.agent)
	}
	return setup.UninstallHooks(store, sink, o.server)
}

func (o *hooksOptions) runHook(out *output, hook hooks.Hook, args operands) error {
	if run := o.captureHook(out, hook, args.at(0)); run != nil {
		// Whoever writes the hooks of another agent must hear what is wrong with an event.
		if err := runQuietly(hook, run); hook == "agent" && len(args) == 0 {
			return err
		}
		return nil
	}
	// The options of the Git that started the hook must reach neither our own calls
	// of Git nor a check. The hooks of a commit keep them, since they need its index.
	if err := git.DropHookOptions(); err != nil {
		return err
	}
	return withStore(func(store *refs.Store) (err error) {
		var report verify.Report
		switch {
		case hook == hooks.PrePush && len(args) == 2:
			finishCaptures(out, store)
			report, err = prePush(out, store, args[0], args[1])
		case hook == hooks.PreReceive && len(args) == 0:
			report, err = hooks.RunPreReceive(store, os.Stdin)
		default:
			return usage(hooksUsage)
		}
		return hookVerdict(out, report, err)
	})
}

// A hookDocument is the JSON of a hook's status.
type hookDocument struct {
	Hook    hooks.Hook     `json:"hook"`
	State   hooks.State    `json:"state"`
	Path    string         `json:"path"`
	Kept    *string        `json:"kept"`
	Manager *hooks.Manager `json:"manager"`
}

func emitHooks(out *output, statuses ...hooks.Status) error {
	documents := lists.Map(statuses, func(s hooks.Status) hookDocument {
		return hookDocument{s.Hook, s.State, s.Path, null(s.Kept), null(s.Manager)}
	})
	return emit(out, struct {
		Hooks []hookDocument `json:"hooks"`
	}{documents}, "")
}

func prePush(out *output, store *refs.Store, remote, url string) (verify.Report, error) {
	collectLate()
	engine, err := newEngine(out, store, engineOptions{})
	if err != nil {
		return verify.Report{}, err
	}
	engine.Stdout = os.Stderr // Our stdout is that of git push, which programs read.
	return hooks.RunPrePush(process.Trap(), engine, hooks.Push{
		Remote: remote, URL: url, Stdin: os.Stdin, Ran: func(results []replay.CheckResult) { summarize(out, results) },
		Say: out.sayLine,
	})
}

// hookVerdict ends a hook. It says nothing more about a push that it allows.
func hookVerdict(out *output, report verify.Report, err error) error {
	document := out.document(report)
	if err != nil {
		return err
	}
	if !document.OK {
		out.say("the push is refused for %s", text.Count(len(report.Problems), "problem"))
	}
	return emitVerdict(out, document, "", document.OK)
}
