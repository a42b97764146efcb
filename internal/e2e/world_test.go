package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const firstCommit = "git init -q && echo hello >README && git add -A && git commit -qm Start"

// A place is a directory in a test's own world, where commands can be run.
// $WORK is the world's root, which is outside every repository.
type place struct {
	t         *testing.T
	root, dir string
	env       []string
}

// newWorld returns the root of an empty world.
func newWorld(t *testing.T) place {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	env, err := isolate(root)
	if err != nil {
		t.Fatal(err)
	}
	return place{t, root, root, env}
}

// newRepo returns $WORK/repo, a repository with one commit, in a new world.
func newRepo(t *testing.T) place {
	t.Helper()
	world := newWorld(t)
	world.sh("mkdir repo && cd repo && " + firstCommit)
	return world.at("repo")
}

// at returns the place at a path below the world's root.
func (p place) at(path string) place {
	p.dir = filepath.Join(p.root, path)
	return p
}

// with returns p with more variables.
func (p place) with(variables ...string) place {
	p.env = slices.Concat(p.env, variables)
	return p
}

// A process is a command that has been started, in a process group of its own.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

// command prepares a program. The test's end kills what is left of its group.
func (p place) command(name string, args ...string) *process {
	if name == "git-pncc" {
		name = filepath.Join(binDir, name)
	}
	c := &process{Cmd: exec.Command(name, args...), t: p.t}
	c.Dir, c.Env, c.Stdout, c.Stderr = p.dir, p.env, &c.stdout, &c.stderr
	c.SysProcAttr, c.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	p.t.Cleanup(func() {
		if c.Process != nil && c.ProcessState == nil {
			c.killGroup()
			_ = c.Wait()
		}
	})
	return c
}

func (c *process) start() *process {
	c.t.Helper()
	if err := c.Start(); err != nil {
		c.t.Fatal(err)
	}
	return c
}

// killGroup kills the process and its children, as a CI runner would.
func (c *process) killGroup() { _ = syscall.Kill(-c.Process.Pid, syscall.SIGKILL) }

// An ending is how a process ended. The exit status of one that was killed is -1.
type ending struct {
	t              *testing.T
	args           []string
	exit           int
	stdout, stderr string
}

func (c *process) wait() ending {
	c.t.Helper()
	err := c.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay) {
		c.t.Fatal(err)
	}
	return ending{c.t, c.Args, c.ProcessState.ExitCode(), c.stdout.String(), c.stderr.String()}
}

func (e ending) String() string {
	return fmt.Sprintf("%q exited with %d\nstdout: %s\nstderr: %s", e.args, e.exit, e.stdout, e.stderr)
}

// exits requires the exit status.
func (e ending) exits(status int) ending {
	e.t.Helper()
	if e.exit != status {
		e.t.Fatalf("want exit status %d, but %v", status, e)
	}
	return e
}

// says requires each text on stderr.
func (e ending) says(texts ...string) ending {
	e.t.Helper()
	for _, text := range texts {
		if !strings.Contains(e.stderr, text) {
			e.t.Fatalf("want %q on stderr, but %v", text, e)
		}
	}
	return e
}

// field returns a value of the JSON on stdout, as jsonField does.
func (e ending) field(path string) string {
	e.t.Helper()
	value, err := jsonField(e.stdout, path)
	if err != nil {
		e.t.Fatalf("%v: %v", err, e)
	}
	return value
}

// has requires values in the JSON on stdout, each given as "PATH=VALUE".
func (e ending) has(fields ...string) ending {
	e.t.Helper()
	for _, field := range fields {
		if path, want, _ := strings.Cut(field, "="); e.field(path) != want {
			e.t.Fatalf("want %s, but %v", field, e)
		}
	}
	return e
}

// start starts git-pncc itself, so that a signal reaches it and not a git in front of it.
func (p place) start(args ...string) *process {
	p.t.Helper()
	return p.command("git-pncc", args...).start()
}

// pncc runs git-pncc to its end.
func (p place) pncc(args ...string) ending {
	p.t.Helper()
	return p.start(args...).wait()
}

// git runs git, which must succeed, and returns its trimmed output.
func (p place) git(args ...string) string {
	p.t.Helper()
	return strings.TrimSpace(p.command("git", args...).start().wait().exits(0).stdout)
}

// sh runs a script, which must succeed, and returns its trimmed output.
func (p place) sh(script string) string {
	p.t.Helper()
	return strings.TrimSpace(p.command("sh", "-ec", script).start().wait().exits(0).stdout)
}

// write makes a file, and the directories above it. A script is made executable.
func (p place) write(name, content string) {
	p.t.Helper()
	path, mode := filepath.Join(p.dir, name), os.FileMode(0o666)
	if strings.HasPrefix(content, "#!") {
		mode = 0o777
	}
	// A file that is open for writing while another test forks cannot be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), mode)); err != nil {
		p.t.Fatal(err)
	}
}

// count is a shell command that adds a line to $WORK/count.
const count = `echo ran >>"$WORK/count"`

// ran requires that count has been run n times.
func (p place) ran(n int) {
	p.t.Helper()
	if got := countLines(filepath.Join(p.root, "count")); got != n {
		p.t.Fatalf("the command ran %d times, want %d", got, n)
	}
}

func countLines(path string) int {
	data, _ := os.ReadFile(path)
	return bytes.Count(data, []byte("\n"))
}

// eventually waits for a condition. Its limit is for a test that has failed.
func (p place) eventually(what string, holds func() bool) {
	p.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			p.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// await waits until a file below the world's root exists.
func (p place) await(name string) {
	p.t.Helper()
	p.eventually(name, func() bool {
		_, err := os.Stat(filepath.Join(p.root, name))
		return err == nil
	})
}

// jsonField finds a value by a dotted path of names and indexes, in which "#"
// is an array's length. A string is given bare, and anything else as JSON.
func jsonField(document, path string) (string, error) {
	value := json.RawMessage(document)
	for step := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		index, notIndex := strconv.Atoi(step)
		switch {
		case json.Unmarshal(value, &object) == nil && object[step] != nil:
			value = object[step]
		case json.Unmarshal(value, &array) == nil && array != nil && step == "#":
			return strconv.Itoa(len(array)), nil
		case notIndex == nil && index < len(array):
			value = array[index]
		default:
			return "", fmt.Errorf("the JSON has no %s", path)
		}
	}
	var text string
	if value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text, nil
	}
	return string(value), nil
}
