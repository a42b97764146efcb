package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/git-pncc/internal/crash"
	"example.com/git-pncc/objects"
)

// A command is one run of git being put together.
type command struct {
	repo    *Repo
	options []string // before the subcommand
	args    []string
	env     []string
	stdin   io.Reader
	stdout  io.Writer
	stderr  tail
	// ctx is set for a command that acts for the user: see attended.
	ctx context.Context
	// detached keeps even such a command out of our process group.
	detached bool
}

func (r *Repo) git(args ...string) *command { return &command{repo: r, args: args} }

func (c *command) config(settings ...string) *command {
	for _, s := range settings {
		c.options = append(c.options, "-c", s)
	}
	return c
}

// durable makes Git sync the objects and refs that it writes, which by default
// it does not.
func (c *command) durable() *command {
	return c.config("core.fsync=committed,reference", "core.fsyncMethod=batch")
}

func (c *command) environ(entries ...string) *command {
	c.env = append(c.env, entries...)
	return c
}

// unlocalized spares Git the loading of a locale, a tenth of its start-up. It
// is only for commands that run no hook or filter of the user's.
func (c *command) unlocalized() *command { return c.environ("LC_ALL=C") }

func (c *command) input(data string) *command {
	c.stdin = strings.NewReader(data)
	return c
}

// attended lets the command prompt at the terminal, and ends it when ctx ends.
// Any other command is plumbing: it ignores replace refs and runs in a session
// of its own, where no signal meant for us makes it leave a lock behind.
func (c *command) attended(ctx context.Context) *command {
	c.ctx = ctx
	return c
}

// sheltered detaches an attended command if there is no terminal to prompt at.
// That is where a supervisor kills whole process groups, and a Git killed so
// would leave its locks in the user's way.
func (c *command) sheltered() *command {
	tty, err := os.Open("/dev/tty")
	c.detached = err != nil
	_ = tty.Close()
	return c
}

func (c *command) build() *exec.Cmd {
	var cmd *exec.Cmd
	if c.ctx != nil {
		cmd = exec.CommandContext(c.ctx, c.repo.program, slices.Concat(c.options, c.args)...)
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	} else {
		cmd = exec.Command(c.repo.program, slices.Concat([]string{"--no-replace-objects"}, c.options, c.args)...)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: c.ctx == nil || c.detached}
	cmd.Dir, cmd.Env = c.repo.dir, slices.Concat(c.repo.env, c.env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.stdin, c.stdout, &c.stderr
	// A hook's or ssh's background child may keep stderr open for good.
	cmd.WaitDelay = time.Second
	return cmd
}

func (c *command) run() error {
	crash.Point()
	defer crash.Point()
	return c.failure(c.build().Run())
}

// output returns stdout whole, also that of a command that failed.
func (c *command) output() ([]byte, error) {
	// Our own pipe is read to its end, where exec's would be cut off by WaitDelay.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	c.stdout = writer
	cmd := c.build()
	crash.Point()
	defer crash.Point()
	err = cmd.Start()
	_ = writer.Close()
	if err != nil {
		return nil, c.failure(err)
	}
	var out bytes.Buffer
	_, err = out.ReadFrom(reader)
	return out.Bytes(), c.failure(errors.Join(cmd.Wait(), err))
}

func (c *command) line() (string, error) {
	out, err := c.output()
	return strings.TrimSuffix(string(out), "\n"), err
}

// fields splits the output of a command that was given -z.
func (c *command) fields() ([]string, error) {
	out, err := c.output()
	fields := strings.Split(string(out), "\x00")
	return fields[:len(fields)-1], err
}

func (c *command) failure(err error) error {
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case c.ctx != nil && c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	}
	return errors.Join(
		objects.Refuse(objects.GitFailed, "git %s failed (%v)", c.args[0], err).
			With(c.stderr.String()).Then("git pncc doctor"),
		err)
}

// exitedWith reports whether err is that of a Git that exited with this status.
func exitedWith(err error, status int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == status
}

// said returns what Git printed when it failed with err.
func said(err error) string {
	if err == nil {
		return ""
	}
	return objects.AsRefusal(err).Detail
}

// A tail keeps the end of what is written to it.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	const keep = 64 << 10
	if t.data = append(t.data, p...); len(t.data) > 2*keep {
		t.data = slices.Delete(t.data, 0, len(t.data)-keep)
	}
	return len(p), nil
}

func (t *tail) String() string { return strings.TrimSpace(string(t.data)) }
