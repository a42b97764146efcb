// Package agent reads what a coding agent prints, and keeps only a summary: a
// stable code for a failure, the usage, the model's name and a digest of the
// conversation's id. No other text of the agent or of its provider leaves the
// package. It starts no process, and writes nothing.
package agent

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// A Name chooses an adapter. An adapter has the same name as its agent's program.
type Name string

// The values of --agent.
const (
	Auto   Name = "auto"
	Codex  Name = "codex"
	Claude Name = "claude"
	Gemini Name = "gemini"
	None   Name = "none"
)

// An adapter knows one agent's command line and its final report.
type adapter struct {
	name Name
	// asksForJSON reports whether args select machine-readable output.
	asksForJSON func(args []string) bool
	// ending reads one JSON document, and reports whether it is of the kind
	// that ends a run.
	ending func(doc value, exitCode int) (ending, bool)
	// opening returns the conversation's id if doc is of the kind that begins
	// a run, and otherwise "".
	opening func(doc value) string
	// isToolFree reports whether a JSON document is known not to tell of a tool's call.
	isToolFree func(doc value) bool
	// failsOnStderr is set for an agent that may print its ending on stderr.
	failsOnStderr bool
	// exitFailure, if set, says what an exit code means by itself.
	exitFailure func(exitCode int) *objects.Failure
	// advice explains the exit codes whose cause is hard to guess.
	advice map[int]string
	// resumeArgs are the arguments that continue an earlier conversation. They
	// are listed only for an agent whose usage then covers all of it.
	resumeArgs []string
	// isNew, if set, reports whether a conversation began after started, with
	// nothing inherited from another.
	isNew func(conversation string, args []string, started time.Time) bool
}

// An ending is what an agent says at the end of a run.
type ending struct {
	failure *objects.Failure
	meter   meter
	// conversation is the agent's own id, which it calls a session or a thread.
	conversation string
	models       []modelUse
}

func adapters() []adapter { return []adapter{codex(), claude(), gemini()} }

// Names lists the values of --agent.
func Names() []string {
	known := lists.Map(adapters(), func(a adapter) string { return string(a.name) })
	return slices.Concat([]string{string(Auto)}, known, []string{string(None)})
}

// ParseName checks a value of --agent.
func ParseName(s string) (Name, error) {
	names := Names()
	if slices.Contains(names, s) {
		return Name(s), nil
	}
	return "", objects.Refuse(objects.BadUsage, "there is no agent adapter %q", s).
		Then("give --agent one of %s or %s", strings.Join(names[:len(names)-1], ", "), None)
}

// choose finds the adapter that name selects for the command argv.
func choose(name Name, argv []string) (adapter, bool) {
	if len(argv) == 0 {
		return adapter{}, false
	}
	if name == Auto {
		name = Name(filepath.Base(argv[0]))
	}
	for _, a := range adapters() {
		if a.name == name {
			return a, true
		}
	}
	return adapter{}, false
}

// isWrappedBy reports whether argv is another program, which starts the agent and hides its arguments.
func (a adapter) isWrappedBy(argv []string) bool { return Name(filepath.Base(argv[0])) != a.name }

// Advice explains why the command argv exited with exitCode, and what to do about
// it. It returns "" if it has nothing to add. It needs no output, so it serves a
// replay too.
func Advice(name Name, argv []string, exitCode int) string {
	a, _ := choose(name, argv)
	return a.advice[exitCode]
}

// option returns the value of the last of the named options. Each may be written
// "NAME VALUE" or "NAME=VALUE".
func option(args []string, names ...string) string {
	var last string
	for i, arg := range args {
		switch name, attached, ok := strings.Cut(arg, "="); {
		case !slices.Contains(names, name):
		case ok:
			last = attached
		case i+1 < len(args):
			last = args[i+1]
		}
	}
	return last
}

// formatIsJSON reports whether the named options select one of the JSON formats.
func formatIsJSON(args []string, names ...string) bool {
	format := option(args, names...)
	return format == "json" || format == "stream-json"
}
