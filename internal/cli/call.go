package cli

import (
	"context"
	"os"

	"github.com/urfave/cli/v2"

	"example.com/git-pncc/internal/exchange"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

// A call is one use of a command: its flags, its repository and its output.
type call struct {
	*cli.Context
	output
	ctx     context.Context
	command command
	repo    *git.Repo
	store   *refs.Store
	// fromSettings lists the flags that a setting has filled in.
	fromSettings []string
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

// engine returns an engine that acts as the flags and settings say.
func (c *call) engine() (e *replay.Engine, err error) {
	e = &replay.Engine{
		Store: c.store, Stdout: os.Stdout, Stderr: os.Stderr, Notice: func(line string) { c.say("%s", line) },
		Wait: replay.Wait{Never: c.Bool("no-wait"), Timeout: c.duration("wait-timeout")},
	}
	if c.json {
		e.Stdout = os.Stderr
	}
	if e.Attribution, err = c.attribution(c.repo.Config); err != nil {
		return nil, err
	}
	if e.Signer, err = signer(c.repo); err != nil {
		return nil, err
	}
	if name := c.String("remote"); name != "" {
		e.Remote, err = c.remote(name)
	}
	return e, err
}

// remote opens the remote of this name. With none it is the one in the
// settings, or else the one that Git would push the current branch to.
func (c *call) remote(name string) (*exchange.Remote, error) {
	if name == "" {
		name, _ = setting(c.repo.Config, "remote")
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

// reader returns a reader for showing sessions, by HEAD's policy. A broken
// policy must not hide the sessions, so it is only a warning.
func (c *call) reader() verify.Reader {
	e := &replay.Engine{Store: c.store}
	policy, err := e.HeadPolicy()
	if err != nil {
		c.say("warning: signatures are not judged: %v", err)
	}
	return e.Reader(policy)
}
