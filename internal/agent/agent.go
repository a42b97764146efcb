// Package agent reads what a coding agent prints and keeps only how it ended:
// a stable code and its usage. No text of the agent or of its provider leaves
// the package. It imports only objects and libraries.
package agent

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// A Name chooses an adapter. That of an adapter is also its program's name.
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
	// verdict reads one JSON document, and reports whether it is the kind
	// that ends a run.
	verdict func(doc value, exitCode int) (Report, bool)
	// failsOnStderr is set for an agent that may print its verdict there.
	failsOnStderr bool
	// exitFailure, if set, says what an exit code means when taken alone.
	exitFailure func(exitCode int) *objects.Failure
}

func adapters() []adapter { return []adapter{codex(), claude(), gemini()} }

// ParseName checks a value of --agent.
func ParseName(s string) (Name, error) {
	names := []string{string(Auto)}
	for _, a := range adapters() {
		names = append(names, string(a.name))
	}
	if Name(s) == None || slices.Contains(names, s) {
		return Name(s), nil
	}
	return "", objects.Refuse(objects.BadUsage, "there is no agent adapter %q", s).
		Then("give --agent one of %s or %s", strings.Join(names, ", "), None)
}

// A Report is all that is kept of an agent's output.
type Report struct {
	// Failure is set when the agent reported one, whatever its exit code, or
	// when its exit code has a known meaning.
	Failure *objects.Failure
	// Usage is nil when the agent reported none.
	Usage *objects.Usage
}

// A Watcher follows one run of an agent.
type Watcher struct {
	adapter        adapter
	askedForJSON   bool
	wrapped        bool // the command is some other program that starts the agent
	stdout, stderr window
}

// Watch returns a watcher for the command argv, or nil if there is nothing to
// read. If terminal is set, which says that our stdout is one, the command line
// must ask for machine-readable output: an interactive agent keeps its terminal.
func Watch(name Name, argv []string, terminal bool) *Watcher {
	if len(argv) == 0 {
		return nil
	}
	program := Name(filepath.Base(argv[0]))
	if name == Auto {
		name = program
	}
	args := argv[1:]
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	for _, a := range adapters() {
		if asked := a.asksForJSON(args); a.name == name && (asked || !terminal) {
			return &Watcher{
				adapter: a, askedForJSON: asked, wrapped: program != name,
				stdout: window{size: blockSize}, stderr: window{size: blockSize},
			}
		}
	}
	return nil
}

// Stdout returns the writer for a copy of the agent's stdout. It never fails.
func (w *Watcher) Stdout() io.Writer { return &w.stdout }

// Stderr is like Stdout, but nil if that stream need not be read. The two
// writers share nothing, so each may have its own goroutine.
func (w *Watcher) Stderr() io.Writer {
	if !w.adapter.failsOnStderr {
		return nil
	}
	return &w.stderr
}

// Report says how the run ended. Call it after both streams have ended.
func (w *Watcher) Report(exitCode int) Report {
	var report Report
	// A command that has failed anyway can only gain a more exact code.
	if exitCode != 0 || w.printedJSON() {
		report = w.lastVerdict(exitCode)
	}
	if report.Failure == nil && w.adapter.exitFailure != nil {
		report.Failure = w.adapter.exitFailure(exitCode)
	}
	return report
}

// printedJSON reports whether stdout is the agent's own framing. Otherwise it
// is the model's answer in plain text, which may quote anything. A wrapper
// hides the agent's arguments, so there the output has to speak for itself.
func (w *Watcher) printedJSON() bool {
	return w.askedForJSON || w.wrapped && !w.stdout.hasProseAtEitherEnd()
}

// lastVerdict prefers stdout, because tools and hooks write to stderr too.
func (w *Watcher) lastVerdict(exitCode int) Report {
	for _, stream := range []*window{&w.stdout, &w.stderr} {
		for doc := range stream.documentsLastFirst {
			if report, ok := w.adapter.verdict(doc, exitCode); ok {
				return report
			}
		}
	}
	return Report{}
}

// formatIsJSON reports whether the last of the named options, spelt "NAME
// VALUE" or "NAME=VALUE", selects one of the JSON formats.
func formatIsJSON(args []string, names ...string) bool {
	var format string
	for i, arg := range args {
		switch name, attached, ok := strings.Cut(arg, "="); {
		case !slices.Contains(names, name):
		case ok:
			format = attached
		case i+1 < len(args):
			format = args[i+1]
		}
	}
	return format == "json" || format == "stream-json"
}
