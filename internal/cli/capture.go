package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"example.com/git-pncc/hooks"
	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/agent/capture"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/refs"
)

// captureHook returns the hook of this name that serves captures, or nil.
// Such a hook opens the repository itself, and only if it has work to do.
func (o *hooksOptions) captureHook(name string) func(*call) error {
	switch hooks.Hook(name) {
	case "agent":
		return o.agentHook
	case hooks.PrepareCommitMsg:
		// A message that is still to be edited may yet be emptied.
		return messageHook(func(m capture.Message) bool { return !m.Edited })
	case hooks.CommitMsg:
		return messageHook(func(m capture.Message) bool { return m.Edited || !m.NamesSession() })
	case hooks.PostCommit:
		return func(c *call) error { return c.inRepository(capture.AfterCommit) }
	}
	return nil
}

// runQuietly runs a hook that must never stop an agent or a commit. It keeps a
// failure for doctor.
func (c *call) runQuietly(hook func(*call) error) {
	report := func(err error) {
		if err != nil && (c.store != nil || c.openForHook() == nil) {
			capture.Report(c.repo, fmt.Errorf("the %s hook failed: %w", c.arg(1), err))
		}
	}
	defer func() {
		if fault := recover(); fault != nil {
			report(fmt.Errorf("%v", fault))
		}
	}()
	report(hook(c))
}

// openForHook is open without the settings of flags, which such a hook has none of.
func (c *call) openForHook() (err error) {
	if c.repo, err = git.Open(); err == nil {
		c.store = refs.NewStore(c.repo)
	}
	return err
}

func (c *call) inRepository(work func(*refs.Store) error) error {
	if err := c.openForHook(); err != nil {
		return err
	}
	return work(c.store)
}

func messageHook(applies func(capture.Message) bool) func(*call) error {
	return func(c *call) error {
		m, err := capture.ReadMessage(c.arg(2))
		if err != nil || !applies(m) {
			return err
		}
		return c.inRepository(func(store *refs.Store) error { return capture.AddTrailers(store, m) })
	}
}

func (o *hooksOptions) agentHook(c *call) error {
	event, err := agent.ReadEvent(agent.Name(c.arg(2)), os.Stdin)
	if err != nil || event.Moment == agent.Irrelevant {
		return err
	}
	_ = os.Chdir(event.Dir) // If that folder is gone, the one that the hook was started in must do.
	if err := c.openForHook(); err != nil {
		return err
	}
	turn, err := capture.Handle(c.store, event)
	if o.check && turn.Ended && turn.Changed {
		return errors.Join(err, c.checkTurn(event, turn))
	}
	return err
}

// finishCaptures captures the commits that their own hooks have not.
func (c *call) finishCaptures() {
	if err := capture.Finish(c.store); err != nil {
		capture.Report(c.repo, err)
		c.say("warning: %v", err)
	}
}

// forgetWaiting forgets the agents' lines that have waited for a commit for more than age.
func (c *call) forgetWaiting(age time.Duration) error {
	found, err := capture.Forget(c.store, age)
	if found && err == nil {
		c.say("agents' uncommitted lines of that age count as yours from here on")
	}
	return err
}
