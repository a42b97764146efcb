package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/agent/capture"
	"example.com/git-pncc/internal/agent/turn"
	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/refs"
)

// captureHook returns the hook of this name that serves captures, or nil.
// Such a hook opens the repository itself, and only if it has work to do.
func (o *hooksOptions) captureHook(out *output, name hooks.Hook, arg string) func() error {
	switch name {
	case "agent":
		return func() error { return o.agentHook(out, agent.Name(arg)) }
	case hooks.PrepareCommitMsg:
		// A message that is still to be edited may yet be emptied.
		return messageHook(arg, func(m capture.Message) bool { return !m.Edited })
	case hooks.CommitMsg:
		return messageHook(arg, func(m capture.Message) bool { return m.Edited || !m.NamesSession() })
	case hooks.PostCommit:
		return func() error { return withOwnStore(capture.AfterCommit) }
	}
	return nil
}

// runQuietly runs a hook that must never stop an agent or a commit. It keeps a
// failure for doctor, and returns it.
func runQuietly(name hooks.Hook, hook func() error) error {
	report := func(err error) {
		// Outside a repository there is nowhere to keep it.
		_ = withOwnStore(func(store *refs.Store) error {
			capture.Report(store.Repo, fmt.Errorf("the %s hook failed: %w", name, err))
			return nil
		})
	}
	defer func() {
		if fault := recover(); fault != nil {
			report(fmt.Errorf("%v", fault))
		}
	}()
	err := hook()
	if err != nil {
		report(err)
	}
	return err
}

func messageHook(file string, applies func(capture.Message) bool) func() error {
	return func() error {
		m, err := capture.ReadMessage(file)
		if err != nil || !applies(m) {
			return err
		}
		return withOwnStore(func(store *refs.Store) error { return capture.AddTrailers(store, m) })
	}
}

func (o *hooksOptions) agentHook(out *output, name agent.Name) error {
	event, err := agent.ReadEvent(name, os.Stdin)
	if err != nil || event.Moment == agent.Irrelevant {
		return err
	}
	_ = os.Chdir(event.Dir) // If that folder is gone, the one that the hook was started in must do.
	return withOwnStore(func(store *refs.Store) error {
		if project := capture.Project(store.Repo); project != store.Repo.Top && os.Chdir(project) == nil {
			return withOwnStore(func(store *refs.Store) error { return o.handleEvent(out, store, event) })
		}
		return o.handleEvent(out, store, event)
	})
}

func (o *hooksOptions) handleEvent(out *output, store *refs.Store, event agent.Event) error {
	current, err := capture.Handle(store, event)
	if o.check && event.Moment == agent.TurnEnd {
		return errors.Join(err, checkTurn(out, store, event, current))
	}
	return err
}

// checkTurn answers the agent at the end of a turn. Our stdout is the agent's.
func checkTurn(out *output, store *refs.Store, event agent.Event, ended capture.Turn) error {
	ctx := process.Trap()
	run := func(request check.Request, printed *os.File) ([]check.Result, error) {
		engine, err := newEngine(out, store, engineOptions{})
		if err != nil {
			return nil, err
		}
		engine.Stdout, engine.Stderr = printed, printed
		engine.Notice = nil
		engine.Crew.Started, engine.Crew.Summed = nil, nil
		engine.Crew.Ended = func(r check.Result, output io.Reader) {
			if output != nil && !r.Met() {
				_, _ = io.Copy(printed, output) // It is needed only where no log is kept.
			}
		}
		return engine.Checks(ctx, request), nil
	}
	reply, err := turn.Check(ctx, store, event, ended, run)
	if reply == (turn.Reply{}) {
		return err
	}
	out.json = true
	return errors.Join(err, emit(out, reply, ""))
}

// finishCaptures captures the commits that their own hooks have not.
func finishCaptures(out *output, store *refs.Store) {
	if err := capture.Finish(store); err != nil {
		capture.Report(store.Repo, err)
		out.notices().Warnf("%v", err)
	}
}

// forgetWaiting forgets the agents' lines that have waited for a commit for more than age.
func forgetWaiting(out *output, store *refs.Store, age time.Duration) error {
	found, err := capture.Forget(store, age)
	if found && err == nil {
		out.say("agents' uncommitted lines of that age have no record from here on")
	}
	return err
}
