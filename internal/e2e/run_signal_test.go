package e2e

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// runFamily starts a grandchild and an orphan, and exits 0 on any signal. All
// hold the test's descriptor 3.
const runFamily = `trap 'exit 0' HUP INT TERM; sh -c 'sleep 100 & wait' & (sleep 100 &); `

// runWitness gives the process a descriptor 3. The function that it returns
// requires that no process still holds it.
func runWitness(c *process) (allGone func()) {
	reader, writer, err := os.Pipe()
	if err != nil {
		c.t.Fatal(err)
	}
	c.ExtraFiles = []*os.File{writer}
	return func() {
		c.t.Helper()
		defer reader.Close()
		_ = writer.Close()
		_ = reader.SetReadDeadline(time.Now().Add(30 * time.Second))
		if _, err := io.ReadAll(reader); err != nil {
			c.t.Fatalf("a descendant of the command lives on: %v", err)
		}
	}
}

func runNeedsSignal(t *testing.T, s syscall.Signal) {
	t.Helper()
	if signal.Ignored(s) {
		t.Skipf("the tests were started with the signal %q ignored", s)
	}
}

func TestRunSignalEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	for _, s := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
		t.Run(s.String(), func(t *testing.T) {
			t.Parallel()
			runNeedsSignal(t, s)
			repo := newRepo(t)
			script := runFamily + attemptGate
			if _, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" {
				script = "(setsid sleep 100 &); " + script
			}
			running := repo.command("git-pncc", attemptArgs(script)...)
			allGone := runWitness(running)
			running.start()
			repo.await("started")
			_ = running.Process.Signal(s)
			running.wait().exits(128+int(s)).has("code=CANCELLED", "receipt.exit_code="+strconv.Itoa(128+int(s)))
			allGone()
			repo.pncc(attemptArgs(script)...).exits(128 + int(s)).has("replayed=true")
		})
	}
}

// A supervisor signals the whole group, and the command may be gone before we hear.
func TestRunSignalToTheGroupIsNeverASuccess(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	for range 12 {
		repo.pncc(attemptArgs(`trap '' TERM; kill -TERM 0`, "--force")...).exits(143).has("code=CANCELLED")
	}
}

func TestRunTimeoutEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"exits 0":         runFamily + "wait",
		"ignores SIGTERM": "trap '' TERM; sleep 100 & sleep 100",
		"stopped":         "sleep 100 & kill -STOP $$",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			running := newRepo(t).command("git-pncc", attemptArgs(script, "--timeout", "300ms", "--keep-output")...)
			allGone := runWitness(running)
			running.start().wait().exits(124).has("receipt.error.code=TIMED_OUT", "receipt.error.retryable=true")
			allGone()
		})
	}
}

func TestRunTimeoutOutlastsAStalledReader(t *testing.T) {
	t.Parallel()
	running := newRepo(t).command("git-pncc", "run", "--keep-output", "--timeout", "300ms", "--", "yes")
	running.Stdout = nil
	if _, err := running.StdoutPipe(); err != nil {
		t.Fatal(err)
	}
	running.start().wait().exits(124).says("TIMED_OUT (exit 124), receipt")
}

// A shell that execs us hands over its children, such as the tee of our own log.
func TestRunTimeoutSparesWhatTheCommandDidNotStart(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	script := `(` + attemptGate + `; touch "$WORK/survived") >/dev/null 2>&1 &
		sleep 0.05; exec git-pncc run --timeout 100ms -- sleep 100`
	repo.command("sh", "-c", script).start().wait().exits(124)
	attemptOpen(repo)
	repo.await("survived")
}

// runOnTerminal starts a run in the foreground of a new terminal, and returns its keyboard.
func runOnTerminal(p place, script string) (*process, io.Writer) {
	p.t.Helper()
	return p.onTerminal("run", "--id", "a", "--", "sh", "-c", script)
}

// onTerminal is runOnTerminal for any command of git-pncc.
func (p place) onTerminal(args ...string) (*process, io.Writer) {
	p.t.Helper()
	keyboard, terminal, err := pty.Open()
	if err != nil {
		p.t.Skipf("no terminal can be made: %v", err)
	}
	defer terminal.Close()
	p.t.Cleanup(func() { _ = keyboard.Close() })
	go func() { _, _ = io.Copy(io.Discard, keyboard) }()
	c := p.command("git-pncc", args...)
	c.Stdin, c.Stdout, c.Stderr = terminal, terminal, terminal
	c.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return c.start(), keyboard
}

func TestRunCommandKeepsItsTerminal(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	const script = `test -t 0 && test -t 1 && test -t 2 && read -r a && read -r b </dev/tty && echo "$a $b" >typed`
	running, keyboard := runOnTerminal(repo, script)
	_, _ = io.WriteString(keyboard, "one\ntwo\n")
	running.wait().exits(0)
	if typed := repo.git("show", "HEAD:typed"); typed != "one two" {
		t.Fatalf("the command read %q", typed)
	}
	repo.pncc(attemptArgs(script, "--id", "a")...).exits(0).has("replayed=true")
}

// Many programs take a second interrupt as the order to stop tidying up.
func TestRunCtrlCReachesTheCommandOnce(t *testing.T) {
	t.Parallel()
	runNeedsSignal(t, syscall.SIGINT)
	repo := newRepo(t)
	const script = `trap 'echo interrupt >>"$WORK/heard"' INT; sleep 100 & touch "$WORK/started"
		until test -e "$WORK/heard"; do sleep 0.05; done
		sleep 0.3 && echo tidied >>"$WORK/heard"`
	running, keyboard := runOnTerminal(repo, script)
	repo.await("started")
	_, _ = io.WriteString(keyboard, "\x03")
	running.wait().exits(130)
	if heard := strings.Fields(repo.sh("cat ../heard")); strings.Join(heard, " ") != "interrupt tidied" {
		t.Fatalf("the command went through %q", heard)
	}
	repo.pncc("inspect", "--json", "a").has("verdict=BOUND", "receipt.error.code=CANCELLED")
}

func TestRunSilentPipe(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	start := func(flags ...string) (*process, io.WriteCloser) {
		c := repo.command("git-pncc", attemptArgs("cat", flags...)...)
		pipe, err := c.StdinPipe()
		if err != nil {
			t.Fatal(err)
		}
		return c.start(), pipe
	}
	patient, pipe := start("--stdin", "wait")
	deaf, _ := start("--stdin", "none")
	deaf.wait().exits(0)
	idle, _ := start()
	idle.wait().exits(125).has("code=STDIN_IDLE").says("--stdin none")
	_, _ = io.WriteString(pipe, "at last")
	_ = pipe.Close()
	patient.wait().exits(0).says("at last")
}
