// Package crew runs work side by side, each piece in a child git-pncc process.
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

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
)

// A Child is one call of git-pncc that prints a JSON document.
type Child struct {
	// Program is the path of git-pncc.
	Program string
	Args    []string
	// Dir is where it starts, or "" for our own directory.
	Dir string
	// Env is added to our own environment.
	Env []string
	// Stdin may be nil for none.
	Stdin *os.File
	// Output takes the child's messages and what its command prints. It is a
	// file, so that the command can go on writing if we are killed.
	Output *os.File
}

// Run waits for the child, and returns its document whatever its exit status.
// When ctx ends, the child gets the signal that ended it and time to record that.
func Run[Document any](ctx context.Context, c Child) (document Document, err error) {
	var stdout bytes.Buffer
	cmd := exec.CommandContext(ctx, c.Program, c.Args...)
	cmd.Dir = c.Dir
	cmd.Env = process.Environ(os.Environ(), c.Env...)
	cmd.Stdout = &stdout
	cmd.Stderr = c.Output
	if c.Stdin != nil {
		cmd.Stdin = c.Stdin
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(process.SignalOf(ctx)) }

	ended := cmd.Run()
	err = json.Unmarshal(stdout.Bytes(), &document, jsontext.AllowInvalidUTF8(true))
	switch {
	case err == nil:
		return document, nil
	case ctx.Err() != nil:
		return document, context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](ended); ok {
		return document, objects.Refuse(objects.SessionInterrupted, "the git-pncc process that did this work gave no result: %w", exit).
			Then("repeat the command")
	}
	return document, objects.Refuse(objects.CommandNotExecutable, "%s cannot be run: %w", c.Program, errors.Join(ended, err)).
		Then("repeat the command, with --jobs 1 if the machine is short of processes or memory")
}
