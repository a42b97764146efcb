package process

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Signal is the cause of a context that a signal ended.
type Signal struct{ syscall.Signal }

func (s Signal) Error() string { return "stopped by a signal: " + s.String() }

func trapped() []syscall.Signal {
	return []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}
}

// Trap makes a signal end the returned context, and no longer the process. A
// signal that our parent ignores, as nohup does, stays ignored. A closed stdout
// no longer kills us either, because the receipt must be written even if our
// caller has gone.
func Trap() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := listen()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		s, _ := (<-signals).(syscall.Signal)
		cancel(Signal{s})
	}()
	return ctx
}

// SignalOf returns the signal that ended ctx, or SIGTERM if something else did.
func SignalOf(ctx context.Context) syscall.Signal {
	if s, ok := errors.AsType[Signal](context.Cause(ctx)); ok {
		return s.Signal
	}
	return syscall.SIGTERM
}

// A listener receives the trapped signals.
type listener chan os.Signal

func listen() listener {
	signals := make(listener, 1)
	for _, s := range trapped() {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	return signals
}

func (l listener) stop() { signal.Stop(l) }

// received reports whether a signal has been sent to us by now. Since it may still
// be on its way, we send ourselves a harmless one after it and wait for that:
// of pending signals, the kernel and the runtime deliver the lowest first.
func (l listener) received() bool {
	echo := make(chan os.Signal, 1)
	signal.Notify(echo, syscall.SIGCHLD)
	_ = syscall.Kill(os.Getpid(), syscall.SIGCHLD)
	select {
	case <-echo:
	case <-time.After(time.Second):
	}
	signal.Stop(echo) // waits until no delivery is under way
	return len(l) > 0
}

// fromKeyboard reports whether sig may have come from the keyboard, which sends it to
// every process of the terminal's foreground group.
func fromKeyboard(sig syscall.Signal) bool {
	if sig != syscall.SIGINT && sig != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}
