package e2e

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/rivo/uniseg"
)

// onTerminal returns what a command shows on a terminal of that width.
func onTerminal(p place, columns uint16, args ...string) string {
	p.t.Helper()
	screen, terminal, err := pty.Open()
	if err != nil {
		p.t.Skipf("there is no terminal: %v", err)
	}
	defer screen.Close()
	if err := pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: columns}); err != nil {
		p.t.Fatal(err)
	}
	cmd := p.command("git-pncc", args...)
	cmd.Stdout = terminal
	cmd.start()
	_ = terminal.Close()
	shown, _ := io.ReadAll(screen) // it ends with an error once the other side is closed
	cmd.wait().exits(0)
	return string(shown)
}

func TestLogOnATerminal(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.pncc("run", "--id", strings.Repeat("修", 100), "--", "false").exits(1)
	if shown := onTerminal(repo, 200, "log"); !strings.Contains(shown, "\x1b[31mFAILED COMMAND_FAILED\x1b[m") {
		t.Errorf("want a failure in red, but got %q", shown)
	}
	shown := onTerminal(repo.with("NO_COLOR=1"), 80, "log")
	if strings.Contains(shown, "\x1b") || !strings.Contains(shown, "修...") || !strings.Contains(shown, "COMMAND_FAILED") {
		t.Errorf("want no colour, a short id and the code, but got %q", shown)
	}
	for line := range strings.Lines(shown) {
		if uniseg.StringWidth(line) > 80 {
			t.Errorf("%q does not fit", line)
		}
	}
}

// A short log stops early, but not before a session that began later than one
// which entered the ledger after it.
func TestLogStopsEarlyAndInOrder(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	nextSecond := func() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }
	oldest := repo.pncc("run", "--json", "--id", "oldest", "--", "true").exits(0).field("session")
	nextSecond()
	repo.pncc("run", "--id", "slow", "--", "sh", "-c", "kill -9 $PPID")
	for i := range 3 {
		repo.pncc("run", "--id", fmt.Sprint("quick", i), "--", "true").exits(0)
	}
	nextSecond()
	repo.pncc("abandon", "slow").exits(0)
	// Only a reader that goes back as far as the oldest session meets this damage.
	folder := repo.git("rev-parse", "refs/pncc/ledger/"+oldest[:2]+":"+oldest[2:4])
	repo.sh("rm -f .git/objects/" + folder[:2] + "/" + folder[2:])

	repo.pncc("log", "--json", "-n", "1").exits(0).has("sessions.#=1", "sessions.0.id=quick2")
	repo.pncc("log", "--json", "-n", "9").exits(1).has("sessions.#=4", "sessions.3.id=slow", "problems.0.code=OBJECT_CORRUPT")
}
