// Package crew runs work side by side, each piece in a child git-pncc process.
//
// A child prints JSON on stdout, a value a line: its warnings, and then its
// answer. It prints no message of its own, so its stderr has only what its
// commands print.
//
// One process can run only one command at a time, because package process waits
// for all its children and signals all of them. For the same reason a caller
// must not run a command itself while it has a child from here.
package crew

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
)

// childVariable tells git-pncc that Run has started it.
const childVariable = "PNCC_CHILD"

// A Child is one call of git-pncc that prints a JSON document.
type Child struct {
	// Name is put before each of its warnings, which go to Notice.
	Name   string
	Notice notice.Sink
	// Program is the path of git-pncc.
	Program string
	Args    []string
	// Stdin may be nil for none.
	Stdin *os.File
	// Output takes what its commands print. It is a file, so that they can go on
	// writing if we are killed.
	Output *os.File
}

// A warningLine is how a child prints a warning.
type warningLine struct {
	Warning *notice.Warning `json:"warning"`
}

// Run waits for the child, and returns its answer whatever its exit status.
// When ctx ends, the child gets the signal that ended it and time to record that.
func Run[Answer any](ctx context.Context, c Child) (answer Answer, err error) {
	var stdout bytes.Buffer
	cmd := exec.CommandContext(ctx, c.Program, c.Args...)
	cmd.Env = append(os.Environ(), childVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: process.Apart}
	cmd.Stdout = &stdout
	cmd.Stderr = c.Output
	if c.Stdin != nil {
		cmd.Stdin = c.Stdin
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(process.SignalOf(ctx)) }

	ended := cmd.Run()
	err = json.Unmarshal(c.takeWarnings(stdout.Bytes()), &answer, jsontext.AllowInvalidUTF8(true))
	switch {
	case err == nil:
		return answer, nil
	case ctx.Err() != nil:
		return answer, context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](ended); ok {
		return answer, objects.Refuse(objects.SessionInterrupted,
			"the git-pncc process that did this work gave no result: %w", exit).Then("repeat the command")
	}
	err = errors.Join(ended, err)
	return answer, objects.Refuse(objects.CommandNotExecutable, "%s cannot be run: %w", c.Program, err).
		Then("repeat the command, with --jobs 1 if the machine is short of processes or memory")
}

// takeWarnings passes on the warnings among what the child printed, and returns the rest.
func (c Child) takeWarnings(stdout []byte) (rest []byte) {
	for line := range bytes.Lines(stdout) {
		var said warningLine
		if json.Unmarshal(line, &said) != nil || said.Warning == nil {
			rest = append(rest, line...)
			continue
		}
		said.Warning.Text = c.Name + ": " + said.Warning.Text
		c.Notice.Pass(*said.Warning)
	}
	return rest
}

// Parent returns the function that gives a warning to the process that started us
// by Run, or nil if none did. It is to be called once, before any command starts,
// since a git-pncc which that command starts is no child.
func Parent() func(notice.Warning) {
	if os.Getenv(childVariable) == "" {
		return nil
	}
	_ = os.Unsetenv(childVariable) // It fails only for an invalid name.
	return func(w notice.Warning) {
		line, _ := json.Marshal(warningLine{&w}, jsontext.AllowInvalidUTF8(true)) // Text always marshals.
		_, _ = os.Stdout.Write(append(line, '\n'))                                // The parent may have gone.
	}
}
