package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/git-pncc/internal/cli/live"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
)

// The exit statuses that are ours, and not a wrapped command's.
const (
	exitFailed        = 1
	exitUsage         = 2
	exitRefused       = 125
	exitNotExecutable = 126
	exitNotFound      = 127
)

// An exitStatus is the error of a command that has already printed its result.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// output is where a command's words go: messages to stderr, results to stdout.
type output struct {
	json bool
	// wraps is as in a [command].
	wraps bool
	// stderr keeps the lines of jobs that are under way below all messages.
	stderr *live.Board
	// parent takes the warnings of a child process, which prints no message. It is nil in any other.
	parent func(notice.Warning)
}

// say prints a message, with control characters escaped.
func (o *output) say(format string, args ...any) {
	o.printErr("pncc: " + text.Line(fmt.Sprintf(format, args...)) + "\n")
}

// sayLine is say for a message that another package has worded.
func (o *output) sayLine(line string) { o.say("%s", line) }

// notices is where other packages send their messages.
func (o *output) notices() notice.Sink { return notice.Sink{Lines: o.sayLine, Warnings: o.parent} }

func (o *output) printErr(s string) {
	if o.parent != nil {
		return
	}
	o.clearProgress()
	fmt.Fprint(o.stderr, s)
}

// progress shows a line that the next message replaces, on a terminal only.
func (o *output) progress(message string) { o.stderr.Show("", "pncc: "+message) }

// clearProgress removes the progress line, if there is one.
func (o *output) clearProgress() { o.stderr.Remove("") }

// showJob says what one of several jobs is doing. On a terminal that is the job's
// live line, until endJob. Elsewhere it is a plain message.
func (o *output) showJob(job, state string) {
	if o.stderr.IsTerminal() {
		o.stderr.Show(job, "pncc: "+job+": "+state)
	} else {
		o.say("%s: %s", job, state)
	}
}

// endJob takes a job's live line away.
func (o *output) endJob(job string) { o.stderr.Remove(job) }

// emit writes a result on stdout: the document under --json, and else the text.
func emit[T any](o *output, document T, plain string) error {
	if !o.json {
		return o.print(plain)
	}
	line, err := jsonLine(document)
	if err != nil {
		return err
	}
	return o.print(line)
}

// emitVerdict is emit for a command that fails, with nothing more to say, unless ok is set.
func emitVerdict[T any](o *output, document T, plain string, ok bool) error {
	if err := emit(o, document, plain); err != nil || ok {
		return err
	}
	return exitStatus(exitFailed)
}

func jsonLine[T any](document T) (string, error) {
	data, err := json.Marshal(document, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	return escapeJSON(string(data)) + "\n", err
}

// escapeJSON escapes the control characters that JSON allows in a string, because
// a terminal would obey them.
func escapeJSON(document string) string {
	unsafe := func(r rune) bool {
		return r > '~' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	}
	var out strings.Builder
	for at := strings.IndexFunc(document, unsafe); at >= 0; at = strings.IndexFunc(document, unsafe) {
		r, size := utf8.DecodeRuneInString(document[at:])
		fmt.Fprintf(&out, `%s\u%04x`, document[:at], r)
		document = document[at+size:]
	}
	return out.String() + document
}

// print writes a result on stdout.
func (o *output) print(result string) error {
	o.clearProgress()
	if result == "" {
		return nil
	}
	if _, err := os.Stdout.WriteString(result); err != nil {
		o.say("stdout cannot be written: %v", err)
		return exitStatus(exitFailed)
	}
	return nil
}

// explain prints a refusal under a heading, such as "REFUSED" or "warning:".
func (o *output) explain(heading string, r *objects.Refusal) {
	o.say("%s %s: %s", heading, r.Code, r.Cause)
	for line := range strings.Lines(r.Detail) {
		o.printErr("  " + text.Line(strings.ReplaceAll(strings.TrimRight(line, "\r\n "), "\t", "    ")) + "\n")
	}
	if r.Next != "" {
		o.say("next: %s", r.Next)
	}
}

// message is a refusal as the one text of a JSON document.
func message(r *objects.Refusal) string {
	parts := []string{r.Cause}
	if r.Detail != "" {
		parts = append(parts, strings.TrimRight(r.Detail, "\n"))
	}
	if r.Next != "" {
		parts = append(parts, "next: "+r.Next)
	}
	return strings.Join(parts, "\n")
}

// refusal turns any error into a refusal and its exit status.
func (o *output) refusal(err error) (*objects.Refusal, int) {
	if signal, ok := errors.AsType[process.Signal](err); ok {
		return objects.Refuse(objects.Cancelled, "%v", signal).Then("repeat the command"), 128 + int(signal.Signal)
	}
	r := objects.AsRefusal(err)
	switch {
	case r.Code == objects.CommandNotFound && o.wraps:
		return r, exitNotFound
	case r.Code == objects.CommandNotExecutable && o.wraps:
		return r, exitNotExecutable
	case o.wraps:
		return r, exitRefused
	case r.Code == objects.BadUsage:
		return r, exitUsage
	}
	return r, exitFailed
}

// conclude reports the error that a command ended with, and gives the exit status.
func (o *output) conclude(err error) int {
	o.clearProgress()
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	document := o.report("", replay.Result{}, err)
	_ = emit(o, document, "") // The exit status already says that it failed.
	return document.ExitCode
}

// null gives nil for the zero value, which JSON then shows as null.
func null[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
