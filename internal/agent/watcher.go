package agent

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"time"

	"example.com/git-pncc/objects"
)

// A Report is all that is kept of an agent's output.
type Report struct {
	// Failure is set when the agent reported one, whatever its exit code, or
	// when its exit code has a known meaning.
	Failure *objects.Failure
	// Usage is what this run used, and nil if the agent reported none.
	Usage *objects.Usage
	// Agent holds the model, and what a later run needs to work out its own usage.
	Agent objects.AgentExt
	// Warning, if not empty, tells the user why Usage is incomplete.
	Warning string
}

// A Watcher follows one run of an agent.
type Watcher struct {
	// Earlier, if set, is asked what a resumed conversation had used before.
	Earlier Lookup

	adapter        adapter
	args           []string
	started        time.Time
	askedForJSON   bool
	wrapped        bool
	stdout, stderr window
}

// Watch returns a watcher for the command argv, or nil if there is nothing to
// read. Call it before the command starts.
//
// Set terminal if our stdout is a terminal. The output is then read only if the
// command line asks for JSON, so that an interactive agent keeps its terminal.
func Watch(name Name, argv []string, terminal bool) *Watcher {
	a, ok := choose(name, argv)
	if !ok {
		return nil
	}
	args := argv[1:]
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	asked := a.asksForJSON(args)
	if terminal && !asked {
		return nil
	}
	return &Watcher{
		adapter: a, args: args, started: time.Now(), askedForJSON: asked, wrapped: a.isWrappedBy(argv),
		stdout: window{size: blockSize}, stderr: window{size: blockSize},
	}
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
	var e ending
	// Output that may be the model's own words is read only if the command has
	// failed anyway. It can then do no more than make the code more exact.
	printedJSON := w.printedJSON()
	if printedJSON || exitCode != 0 {
		e = w.lastRun(exitCode)
	}
	report := Report{Failure: e.failure}
	if report.Failure == nil && w.adapter.exitFailure != nil {
		report.Failure = w.adapter.exitFailure(exitCode)
	}

	usage, complete := w.usage(e)
	report.Usage = usage.OrNil()
	if !complete {
		report.Warning = "the usage in this run's receipt is incomplete: " + string(w.adapter.name) +
			" gave totals for a whole conversation, and no recent receipt says what that had used before"
	}
	report.Agent.AgentSession = objects.SumAgentSession(e.conversation)
	report.Agent.Idle = w.calledNoTool(exitCode)
	report.Agent.Totals = w.storedTotals(e)
	if printedJSON {
		report.Agent.Model = w.model(e)
	}
	return report
}

// printedJSON reports whether stdout is the agent's own JSON. Otherwise it is
// the model's answer in plain text, which may quote anything. A wrapper hides
// the agent's arguments, so then we go by what the output looks like.
func (w *Watcher) printedJSON() bool {
	return w.askedForJSON || w.wrapped && !w.stdout.hasProseAtEitherEnd()
}

// calledNoTool reports whether the output proves that the agent called no tool. It must be
// whole, be JSON throughout, have an ending, and hold only events that are known to be harmless.
func (w *Watcher) calledNoTool(exitCode int) bool {
	if w.stdout.dropped || !w.printedJSON() {
		return false
	}
	ended := false
	for line := range bytes.Lines(w.stdout.kept()) {
		event := value(bytes.Trim(line, space))
		if len(event) == 0 {
			continue
		}
		if !event.valid() || !w.adapter.isToolFree(event) {
			return false
		}
		_, ends := w.adapter.ending(event, exitCode)
		ended = ended || ends
	}
	return ended
}

// lastRun finds the last ending, with the id of its conversation. If the agent
// was stopped before it printed an ending, the result has only the id.
func (w *Watcher) lastRun(exitCode int) ending {
	var e ending
	var ended bool
	var opened string
	for doc := range w.stdout.documentsLastFirst {
		if !ended {
			e, ended = w.adapter.ending(doc, exitCode)
		}
		// A wrapper may run several agents. Each opens before it ends.
		id := w.adapter.opening(doc)
		if ended && cmp.Or(e.conversation, id) != "" {
			e.conversation = cmp.Or(e.conversation, id)
			return e
		}
		opened = cmp.Or(opened, id)
	}
	if !ended {
		e = w.endingOnStderr(exitCode)
	}
	e.conversation = cmp.Or(e.conversation, opened, w.firstOpening())
	return e
}

// endingOnStderr is the second choice, because tools and hooks write there too.
func (w *Watcher) endingOnStderr(exitCode int) ending {
	for doc := range w.stderr.documentsLastFirst {
		if e, ok := w.adapter.ending(doc, exitCode); ok {
			return e
		}
	}
	return ending{}
}

// firstOpening finds the conversation's id in output that was too long to keep.
func (w *Watcher) firstOpening() string {
	for doc := range w.stdout.droppedFirstLines {
		if id := w.adapter.opening(doc); id != "" {
			return id
		}
	}
	return ""
}
