// Package agentconfig owns our entries in the settings files of interactive
// agents: which events call git pncc, and how to add and remove those calls
// while all else in the file stays as it is.
package agentconfig

import (
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// An Agent is a program that a person talks to, and that has hooks.
type Agent struct {
	Name string
	// File holds the agent's settings for a project. It starts at the top of the work tree.
	File string
	// Todo is what the user must do before the agent runs the hooks.
	Todo string

	// events all call us. The last is the end of a turn.
	events []string
	// timeUnit is that of a hook's timeout.
	timeUnit time.Duration
	// off, if set, is the setting that switches all hooks off.
	off setting
	// linked says whose settings apply in a linked work tree.
	linked reach
}

type reach int

const (
	ownSettings reach = iota
	// ownAndMain adds those of the main work tree.
	ownAndMain
	// mainSettings takes only those of the main work tree, and only if the linked one has their folder too.
	mainSettings
)

// A setting is a JSON pointer and the literal that stands there.
type setting struct{ pointer, value string }

// All lists the agents that git pncc can capture.
func All() []Agent {
	return []Agent{
		{
			Name: "claude", File: ".claude/settings.local.json", timeUnit: time.Second, linked: ownAndMain,
			events: []string{"UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"},
			off:    setting{"/disableAllHooks", "true"},
			Todo:   "start claude anew at the top of this work tree, and trust the folder if it asks",
		},
		{
			Name: "codex", File: ".codex/hooks.json", timeUnit: time.Second, linked: mainSettings,
			events: []string{"UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"},
			Todo: "start codex anew here, trust the folder, and trust each hook under /hooks; " +
				"until then it skips them in silence",
		},
		{
			Name: "gemini", File: ".gemini/settings.json", timeUnit: time.Millisecond,
			events: []string{"BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"},
			off:    setting{"/hooksConfig/enabled", "false"},
			Todo:   "start gemini anew at the top of this work tree, and trust the folder if it asks",
		},
	}
}

// Names lists the names of All.
func Names() []string { return lists.Map(All(), func(a Agent) string { return a.Name }) }

// Find returns the agent with this name.
func Find(name string) (Agent, error) {
	if i := slices.Index(Names(), name); i >= 0 {
		return All()[i], nil
	}
	return Agent{}, objects.Refuse(objects.BadUsage, "%q is not an agent that git pncc can capture", name).
		Then("give --agent one of %s; for any other: git pncc hooks install --agent other", strings.Join(Names(), ", "))
}

// How long an agent waits for a hook before it kills it.
const (
	hookTimeout  = time.Minute
	checkTimeout = time.Hour
)

// A group is one entry of an event's list. Without a matcher it applies to every tool.
type group struct {
	Hooks []handler `json:"hooks"`
}

type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int64  `json:"timeout"`
}

// call starts every command of ours.
func (a Agent) call() string { return "git pncc hooks run agent " + a.Name }

// command succeeds in silence where git-pncc is missing, as it may be for a teammate who shares the file.
func (a Agent) command(check bool) string {
	const quietly = " 2>/dev/null || true"
	if check {
		return a.call() + " --check" + quietly
	}
	return a.call() + quietly
}

// group returns our entry for an event. Only the end of a turn runs the checks.
func (a Agent) group(event string, check bool) group {
	command, timeout := a.command(false), hookTimeout
	if check && event == a.events[len(a.events)-1] {
		command, timeout = a.command(true), checkTimeout
	}
	return group{[]handler{{Type: "command", Command: command, Timeout: int64(timeout / a.timeUnit)}}}
}
