package organ

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// A Signal is the cause of a context that a signal ended.
type Signal struct{ syscall.Signal }

func (s Signal) Error() string { return "stopped by a signal: " + s.String() }

func trapped() []syscall.Signal {
	return []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}
}

// Trap returns a context that a signal ends, in place of the process, from now
// until the process exits. A signal that our parent ignores, as nohup does,
// stays ignored. A closed stdout no longer kills us either: a caller that has
// gone is the very case in which the receipt must still be written.
func Trap() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, s := range trapped() {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		s, _ := (<-signals).(syscall.Signal)
		cancel(Signal{s})
	}()
	return ctx
}

func signalOf(ctx context.Context) syscall.Signal {
	if s, ok := errors.AsType[Signal](context.Cause(ctx)); ok {
		return s.Signal
	}
	return syscall.SIGTERM
}
