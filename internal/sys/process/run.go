// Package process runs the wrapped command: its program, standard input, output,
// signals and time-out. It knows nothing of Git or of receipts.
package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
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
	// Contained ends all that the command leaves running, daemons too.
	Contained bool
	// Replace is applied to both streams, before any watcher sees them.
	Replace Replacement
	// Lasting, if set, is called once the command has run for a Moment. No child
	// is reaped until it returns, so it may wait for processes of its own.
	Lasting func()
}

// A Moment is how long a command runs before it counts as lasting.
const Moment = time.Second

// Shell returns the command that runs script by "sh -c", with no input.
func Shell(script, dir string, env []string, stdout, stderr *os.File) Command {
	args := []string{"sh", "-c", script}
	return Command{Path: "/bin/sh", Args: args, Dir: dir, Env: env, Stdout: stdout, Stderr: stderr}
}

// hasOneStream reports whether stdout and stderr go to the same file and the same
// watcher, if any. One pipe can then carry both, which keeps their order.
func (c Command) hasOneStream() bool {
	if c.WatchOut != c.WatchErr {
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

// WasKilled reports whether the command, or the last that its shell ran, was ended by a signal.
func (e End) WasKilled() bool {
	return e.Stopped || objects.WasKilled(e.ExitCode) || e.Failure != nil && e.Failure.Code == objects.CommandKilled
}

const exitTimedOut = 124

// Run runs c to its end. An error means that it never started.
//
// The command stays in our process group, so that the terminal, job control
// and a supervisor's kill treat it as they would without us; but see Apart. No
// other child may be started or waited for meanwhile, except by Lasting, since Run reaps them all.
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
	stdout, err := newRelay(c.Stdout, c.WatchOut, c.Replace)
	if err != nil {
		return End{}, err
	}
	stderr := &relay{child: stdout.child}
	if !c.hasOneStream() {
		if stderr, err = newRelay(c.Stderr, c.WatchErr, c.Replace); err != nil {
			stdout.finish(ctx)
			return End{}, err
		}
	}

	signals := listen()
	defer signals.stop()
	defer adoptOrphans()()
	isApart := c.Contained && Apart
	crash.Point()
	pid, err := syscall.ForkExec(c.Path, c.Args, &syscall.ProcAttr{
		Dir: c.Dir, Env: c.Env, Files: []uintptr{c.Stdin.Fd(), stdout.child.Fd(), stderr.child.Fd()},
		Sys: &syscall.SysProcAttr{Setsid: isApart},
	})
	if err != nil {
		stdout.finish(ctx)
		stderr.finish(ctx)
		return End{}, cannotStart(c.Args[0], err)
	}
	crash.Point()
	processes := tree{root: pid, born: birth(pid), spare: birthsOf(c.Spare), isApart: isApart}
	end := supervise(ctx, processes, signals, c.Timeout, c.Lasting)
	if c.Contained {
		processes.end(syscall.SIGTERM)
	}
	return drain(ctx, end, stdout, stderr), nil
}

// Attend runs a command for a person at the terminal, who may press Ctrl-C in it without
// ending it. The command has the streams themselves and no time limit. All that it
// leaves running is ended, as far as that can be told without setting it Apart.
func Attend(c Command) (End, error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGHUP, syscall.SIGTERM)
	defer stop()
	defer listen().stop()
	defer adoptOrphans()()
	pid, err := syscall.ForkExec(c.Path, c.Args, &syscall.ProcAttr{
		Dir: c.Dir, Env: c.Env, Files: []uintptr{c.Stdin.Fd(), c.Stdout.Fd(), c.Stderr.Fd()},
	})
	if err != nil {
		return End{}, cannotStart(c.Args[0], err)
	}
	processes := tree{root: pid, born: birth(pid), spare: birthsOf(c.Spare)}
	// An interactive shell ignores SIGTERM.
	defer context.AfterFunc(ctx, func() { processes.end(syscall.SIGHUP) })()
	end := ended(reap(pid, nil))
	processes.end(syscall.SIGTERM)
	return end, nil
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

func supervise(ctx context.Context, processes tree, signals listener, timeout time.Duration, lasting func()) End {
	var status syscall.WaitStatus
	exited := make(chan struct{})
	go func() {
		status = reap(processes.root, lasting)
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
		if !slices.Contains(processes.members(), processes.root) { // It has ended while lasting kept us.
			<-exited
			return ended(status)
		}
		processes.end(syscall.SIGTERM)
		<-exited
		return stopped(objects.TimedOut, exitTimedOut)
	}
	sig := SignalOf(ctx)
	if !processes.isApart && fromKeyboard(sig) {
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
func reap(pid int, lasting func()) (status syscall.WaitStatus) {
	childEnded := make(chan os.Signal, 1)
	signal.Notify(childEnded, syscall.SIGCHLD)
	defer signal.Stop(childEnded)
	var hasLasted <-chan time.Time
	if lasting != nil {
		hasLasted = time.After(Moment)
	}
	for {
		switch got, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil); {
		case got == pid:
			return status
		case err != nil && !errors.Is(err, syscall.EINTR):
			return syscall.WaitStatus(syscall.SIGKILL) // It is gone, and nobody saw it succeed.
		case got == 0:
			select {
			case <-childEnded:
			case <-hasLasted:
				lasting()
			}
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

func cancelled(ctx context.Context) End { return stopped(objects.Cancelled, 128+int(SignalOf(ctx))) }

func stopped(code objects.Code, exitCode int) End {
	return End{ExitCode: exitCode, Failure: &objects.Failure{Code: code, Retryable: true}, Stopped: true}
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
