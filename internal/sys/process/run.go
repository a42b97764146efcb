// Package process runs the wrapped command: its program, standard input, output,
// signals and time-out. It knows nothing of Git or of receipts.
package process

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"example.com/git-pncc/internal/sys/crash"
	"example.com/git-pncc/objects"
)

// A Command is a program to run, with its directory, variables and streams.
type Command struct {
	Path string // as Find returns it
	Args []string
	Dir  string
	Env  []string
	// Stdin may be nil for none. The command inherits these files themselves,
	// unless a stream has a watcher, which then sees all that passes.
	Stdin, Stdout, Stderr *os.File
	WatchOut, WatchErr    io.Writer
	Timeout               time.Duration
	// Spare lists children of ours that are no part of the command.
	Spare []int
	// EndJobs ends the background jobs that the command leaves running. A daemon,
	// which has a session of its own, is no job.
	EndJobs bool
}

// Shell returns the command that runs script by "sh -c", with no input.
func Shell(script, dir string, env []string, stdout, stderr *os.File) Command {
	return Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}, Dir: dir, Env: env, Stdout: stdout, Stderr: stderr}
}

// hasOneStream reports whether stdout and stderr go to the same file and the same
// watcher. One pipe then carries both, which keeps their order.
func (c Command) hasOneStream() bool {
	if c.WatchOut == nil || c.WatchOut != c.WatchErr {
		return false
	}
	stdout, outErr := c.Stdout.Stat()
	stderr, errErr := c.Stderr.Stat()
	return outErr == nil && errErr == nil && os.SameFile(stdout, stderr)
}

// An End is how a command ended.
type End struct {
	ExitCode int
	// Failure is nil for a success.
	Failure *objects.Failure
	// Stopped is set if a signal or the time-out ended the command.
	Stopped bool
	// OutputCut is set if WatchOut may have missed some of the output.
	OutputCut bool
}

const exitTimedOut = 124

// Run runs c to its end. An error means that it never started.
//
// The command stays in our process group, so that the terminal, job control
// and a supervisor's kill treat it as they would without us. No other child
// may be started or waited for meanwhile, since Run reaps them all.
func Run(ctx context.Context, c Command) (End, error) {
	if ctx.Err() != nil {
		return cancelled(ctx), nil
	}
	if c.Stdin == nil {
		null, err := os.Open(os.DevNull)
		if err != nil {
			return End{}, err
		}
		defer null.Close()
		c.Stdin = null
	}
	stdout, err := newRelay(c.Stdout, c.WatchOut)
	if err != nil {
		return End{}, err
	}
	stderr := &relay{child: stdout.child}
	if !c.hasOneStream() {
		if stderr, err = newRelay(c.Stderr, c.WatchErr); err != nil {
			stdout.finish(ctx)
			return End{}, err
		}
	}

	signals := listen()
	defer signals.stop()
	defer adoptOrphans()()
	crash.Point()
	pid, err := syscall.ForkExec(c.Path, c.Args, &syscall.ProcAttr{
		Dir: c.Dir, Env: c.Env, Files: []uintptr{c.Stdin.Fd(), stdout.child.Fd(), stderr.child.Fd()},
	})
	if err != nil {
		stdout.finish(ctx)
		stderr.finish(ctx)
		return End{}, cannotStart(c.Args[0], err)
	}
	crash.Point()
	processes := tree{root: pid, born: birth(pid), spare: c.Spare}
	end := supervise(ctx, processes, signals, c.Timeout)
	if c.EndJobs && knowsOrphans {
		processes.stop(processes.jobs, syscall.SIGTERM)
	}
	return drain(ctx, end, stdout, stderr), nil
}

// drain passes on the last of the output. If our reader has stalled, we wait as
// the command would, until a signal comes. A command that was stopped gets only
// a short wait.
func drain(ctx context.Context, end End, stdout, stderr *relay) End {
	if end.Stopped {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), grace)
		defer cancel()
	}
	end.OutputCut = !stdout.finish(ctx)
	errorsCut := !stderr.finish(ctx)
	if (end.OutputCut || errorsCut) && !end.Stopped && ctx.Err() != nil {
		return cancelled(ctx) // What the watchers missed may have reported a failure.
	}
	return end
}

func supervise(ctx context.Context, processes tree, signals listener, timeout time.Duration) End {
	var status syscall.WaitStatus
	exited := make(chan struct{})
	go func() {
		status = reap(processes.root)
		close(exited)
	}()
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	select {
	case <-exited:
		if !interrupted(ctx, signals, ended(status)) {
			return ended(status)
		}
	case <-ctx.Done():
	case <-expired:
		processes.end(syscall.SIGTERM)
		<-exited
		return End{ExitCode: exitTimedOut, Failure: &objects.Failure{Code: objects.TimedOut, Retryable: true}, Stopped: true}
	}
	sig := SignalOf(ctx)
	if fromKeyboard(sig) {
		// The keyboard has sent it to the command too. A second one might make the
		// command stop tidying up, so it gets some time first.
		select {
		case <-exited:
		case <-time.After(grace):
		}
		sig = syscall.SIGTERM
	}
	processes.end(sig)
	<-exited
	return cancelled(ctx)
}

// reap waits for pid, and also reaps the orphans that we adopt meanwhile.
func reap(pid int) (status syscall.WaitStatus) {
	for {
		got, err := syscall.Wait4(-1, &status, 0, nil)
		if got == pid {
			return status
		}
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return syscall.WaitStatus(syscall.SIGKILL) // It is gone, and nobody saw it succeed.
		}
	}
}

// interrupted reports whether a signal reached us too. One that goes to the whole
// group, or to each process in turn, can end the command before it reaches us.
func interrupted(ctx context.Context, signals listener, end End) bool {
	var patience time.Duration
	if signals.received() {
		patience = grace
	} else if slices.Contains(trapped(), syscall.Signal(end.ExitCode-128)) {
		patience = 100 * time.Millisecond
	}
	select {
	case <-ctx.Done():
	case <-time.After(patience):
	}
	return ctx.Err() != nil
}

func ended(status syscall.WaitStatus) End {
	switch {
	case status.Signaled():
		return End{ExitCode: 128 + int(status.Signal()), Failure: &objects.Failure{Code: objects.CommandKilled}}
	case status.ExitStatus() != 0:
		return End{ExitCode: status.ExitStatus(), Failure: &objects.Failure{Code: objects.CommandFailed}}
	}
	return End{}
}

func cancelled(ctx context.Context) End {
	return End{ExitCode: 128 + int(SignalOf(ctx)), Failure: &objects.Failure{Code: objects.Cancelled, Retryable: true}, Stopped: true}
}

// Named returns e as the failure that the command itself reported, unless it
// was stopped or reported none. A failure never has the exit code 0.
func (e End) Named(failure *objects.Failure) End {
	if failure != nil && !e.Stopped {
		e.Failure = failure
		e.ExitCode = max(e.ExitCode, 1)
	}
	return e
}
