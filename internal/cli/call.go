package cli

import (
	"context"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A call is one use of a command: its arguments, its repository and its output.
type call struct {
	output
	ctx     context.Context
	command command
	// flags are the command's and --json, and args are its operands.
	flags []*option
	args  []string
	// commandLine is what follows "--", for a command that ends in one.
	commandLine []string
	repo        *git.Repo
	store       *refs.Store
	// signersUnknown is set once reader has found that HEAD's policy cannot be read.
	signersUnknown bool
}

// arg returns an operand, or "" if there are not that many.
func (c *call) arg(i int) string {
	if i >= len(c.args) {
		return ""
	}
	return c.args[i]
}

func (c *call) open() (err error) {
	if c.repo, err = git.Open(); err != nil {
		return err
	}
	c.store = refs.NewStore(c.repo)
	return c.applySettings(c.repo.Config)
}

func (c *call) close() {
	if c.store != nil {
		c.store.Close()
	}
}

// remote opens the remote of this name. With none it is the one in the
// settings, or else the one that Git would push the current branch to.
func (c *call) remote(name string) (*exchange.Remote, error) {
	if name == "" {
		name, _ = settings.Get(c.repo.Config, "remote")
	}
	if name == "" {
		name = c.repo.DefaultRemote()
	}
	remote, err := exchange.Open(c.store, name)
	if err == nil {
		remote.Progress = c.progress
	}
	return remote, err
}

// reader returns a reader for showing sessions, by HEAD's policy. A broken policy
// must not hide the sessions, so the reader then warns and goes by the last valid
// one. Nothing may run, replay or pass by this reader.
func (c *call) reader() verify.Reader {
	policy, err := attempt.HeadPolicy(c.repo)
	if err != nil {
		c.signersUnknown = true
		head, _ := c.repo.Head() // Only a HEAD that exists has a broken policy.
		policy = attempt.LastValidPolicy(c.repo, head)
		if policy.HasSigners() {
			c.say("warning: signatures are judged by the last valid policy, in commit %s: %v", policy.Commit.Short(), err)
		} else {
			c.say("warning: signatures are not judged: %v", err)
		}
	}
	return session.Reader(c.store, policy)
}
