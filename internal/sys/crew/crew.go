// Package crew runs work side by side, each piece in a child git-pncc process.
//
// A child prints JSON on stdout, a value a line: its warnings, and then its
// answer. A worker does so for each order on its stdin. Neither prints a message
// of its own, so stderr has only what its commands print.
//
// One process can run only one command at a time, because package process waits
// for all its children and signals all of them. For the same reason a caller
// must not run a command itself while it has a child from here.
package crew

import (
	"bufio"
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

// childVariable tells git-pncc that this package has started it.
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
	r, err := start(ctx, c)
	if err != nil {
		return answer, err
	}
	defer r.wait()
	return readAnswer[Answer](ctx, r)
}

// running is a child that has started.
type running struct {
	Child
	cmd    *exec.Cmd
	stdout *bufio.Reader
	// orders leads to the stdin of a worker, and is nil for any other child.
	orders *os.File
	// ended is set once the child has been waited for, and exit says how it ended.
	ended bool
	exit  error
}

func start(ctx context.Context, c Child) (*running, error) {
	cmd := exec.CommandContext(ctx, c.Program, c.Args...)
	cmd.Env = append(os.Environ(), childVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: process.Apart}
	cmd.Stderr = c.Output
	if c.Stdin != nil {
		cmd.Stdin = c.Stdin
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(process.SignalOf(ctx)) }
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, c.noAnswer(ctx, err)
	}
	return &running{Child: c, cmd: cmd, stdout: bufio.NewReader(stdout)}, nil
}

// readAnswer ends a child that gives none.
func readAnswer[Answer any](ctx context.Context, r *running) (answer Answer, err error) {
	if err = json.Unmarshal(r.next(), &answer, jsontext.AllowInvalidUTF8(true)); err != nil {
		r.wait()
		return answer, r.noAnswer(ctx, errors.Join(r.exit, err))
	}
	return answer, nil
}

// next passes on the child's warnings, and returns its next other line. That is empty at the end.
func (r *running) next() []byte {
	for {
		line, _ := r.stdout.ReadBytes('\n') // An error is the end.
		var said warningLine
		if json.Unmarshal(line, &said) != nil || said.Warning == nil {
			return line
		}
		said.Warning.Text = r.Name + ": " + said.Warning.Text
		r.Notice.Pass(*said.Warning)
	}
}

// wait tells the child that no more is to come, and returns when it has ended.
func (r *running) wait() {
	if r.ended {
		return
	}
	if r.orders != nil {
		_ = r.orders.Close()
	}
	for line := r.next(); len(line) > 0; { // Only its warnings still count.
		line = r.next()
	}
	r.ended, r.exit = true, r.cmd.Wait()
}

func (c Child) noAnswer(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return objects.Refuse(objects.SessionInterrupted,
			"the git-pncc process that did this work gave no result: %w", exit).Then("repeat the command")
	}
	return objects.Refuse(objects.CommandNotExecutable, "%s cannot be run: %w", c.Program, err).
		Then("repeat the command, with --jobs 1 if the machine is short of processes or memory")
}

// Parent returns the function that gives a warning to the process that started us
// as a child, or nil if none did. It is to be called once, before any command starts,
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
