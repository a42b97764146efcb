package e2e

import (
	"bytes"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// newChecked returns a repository whose version 2 policy has these checks.
func newChecked(t *testing.T, checks string) place {
	t.Helper()
	repo := newRepo(t)
	repo.write(".pncc.toml", "version = 2\n"+checks)
	repo.sh("git add -A && git commit -qm Policy")
	return repo
}

// twoSleepers are checks that run until they are stopped, unless $WORK/go exists.
const twoSleepers = `
[check.one]
run = 'test -e "$WORK/go" || { sleep 100 & touch "$WORK/one"; sleep 100; }'
[check.two]
run = 'test -e "$WORK/go" || { touch "$WORK/two"; sleep 100; }'
[check.three]
run = 'touch "$WORK/three"'
`

func TestCheckSignalEndsThemAll(t *testing.T) {
	t.Parallel()
	runNeedsSignal(t, syscall.SIGTERM)
	repo := newChecked(t, twoSleepers)
	c := repo.command("git-pncc", "check", "--jobs", "2", "--json")
	allGone := runWitness(c)
	c.start()
	repo.await("one")
	repo.await("two")
	_ = c.Process.Signal(syscall.SIGTERM)
	c.wait().exits(143).has("checks.#=2", "checks.0.code=CANCELLED", "checks.1.code=CANCELLED")
	allGone()
	repo.sh(`test ! -e ../three && test -z "$(git for-each-ref refs/pncc/open refs/pncc/ledger)"`)

	repo.sh("touch ../go")
	repo.pncc("check").exits(0).says("3 ran")
}

func TestCheckOnATerminal(t *testing.T) {
	t.Parallel()
	runNeedsSignal(t, syscall.SIGINT)
	repo := newChecked(t, twoSleepers)
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Skipf("no terminal can be made: %v", err)
	}
	defer keyboard.Close()
	var screen bytes.Buffer
	closed := make(chan struct{})
	go func() {
		_, _ = io.Copy(&screen, keyboard)
		close(closed)
	}()
	c := repo.command("git-pncc", "check", "--jobs", "2", "one", "two")
	c.Stdin, c.Stdout, c.Stderr = terminal, terminal, terminal
	c.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	c.start()
	_ = terminal.Close()
	repo.await("one")
	repo.await("two")
	_, _ = io.WriteString(keyboard, "\x03")
	c.wait().exits(130)
	<-closed

	const twoLines, eraseTwo = "check one: running\r\npncc: check two: running\r\n", "\x1b[2A\x1b[J"
	if shown := screen.String(); !strings.Contains(shown, twoLines) || !strings.Contains(shown, eraseTwo) || strings.Count(shown, "CANCELLED") != 2 {
		t.Fatalf("the terminal got %q", shown)
	}
}

func TestCheckDuplicatesRunOnce(t *testing.T) {
	t.Parallel()
	repo := newChecked(t, "[check.one]\nrun = '"+count+"; sleep 0.2'\n[check.two]\nrun = '"+count+"; exit 3'\n")
	repo.write("edit", "")
	var all []*process
	for range 4 {
		all = append(all, repo.start("check", "--worktree", "--jobs", "2"))
	}
	for _, c := range all {
		c.wait().exits(3)
	}
	repo.ran(2)
}

func TestCheckExclusiveHoldsAcrossProcesses(t *testing.T) {
	t.Parallel()
	repo := newChecked(t, `
[check.alone]
run = 'touch "$WORK/started"; until test -e "$WORK/go"; do sleep 0.02; done'
exclusive = true
[check.other]
run = "true"
`)
	alone := repo.start("check", "alone")
	repo.await("started")
	repo.pncc("check", "--no-wait", "other").exits(125).says("LEASE_HELD", "exclusive")
	other := repo.start("check", "other")
	repo.sh("touch ../go")
	alone.wait().exits(0)
	other.wait().exits(0)
}

func TestCheckLeavesTheUserFree(t *testing.T) {
	t.Parallel()
	repo := newChecked(t, `
[check.test]
run = 'touch "$WORK/started"; until test -e "$WORK/go"; do sleep 0.02; done; grep -q hello README'
`)
	check := repo.start("check")
	repo.await("started")
	repo.pncc("run", "--no-wait", "--", "sh", "-c", "echo changed >README").exits(0)
	repo.sh("touch ../go")
	check.wait().exits(0)
	repo.pncc("verify", "--rev", "HEAD~1", "--require", "test").exits(0)
	repo.pncc("verify", "--rev", "HEAD", "--require", "test").exits(1)
}

func TestCheckCacheDeletedMeanwhile(t *testing.T) {
	t.Parallel()
	repo := newChecked(t, `
[check.test]
run = 'test -e "$WORK/go" || rm -rf "$WORK/cache"; ! grep -q hello README'
`)
	repo = repo.with("PNCC_CACHE=" + repo.root + "/cache")
	repo.pncc("check").exits(125).says("WRITE_FAILED", "deleted while it was in use")
	repo.sh(`touch ../go && test -z "$(git for-each-ref refs/pncc)"`)
	repo.pncc("check").exits(1)
}

func TestCheckWithoutAUsableCache(t *testing.T) {
	t.Parallel()
	for name, mount := range map[string]string{
		"read-only home": `mount --bind "$HOME" "$HOME" && mount -o remount,bind,ro "$HOME"`,
		"full disk":      `mkdir -p "$HOME/.cache" && mount -t tmpfs -o size=32k tmpfs "$HOME/.cache"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newChecked(t, "[check.test]\nrun = '! grep -q 99999 large'\n")
			repo.sh("seq 100000 >large && git add large && git commit -qm Large")
			check := []string{"check", "--json"}
			faultMounted(repo, mount+`; exec "$@"`, check).exits(125).says("pncc: next: ", "pncc.cache")
			repo.sh(`test -z "$(git for-each-ref refs/pncc)"`)

			repo.with("PNCC_CACHE=" + repo.root + "/elsewhere").pncc(check...).exits(1)
			faultMounted(repo, mount+`; exec "$@"`, check).exits(1).has("checks.0.replayed=true")
		})
	}
}

func TestCheckDraftsExpire(t *testing.T) {
	t.Parallel()
	repo := newChecked(t, "[check.old]\nrun = 'false'\n[check.young]\nrun = 'false'\n[check.next]\nrun = 'true'\n")
	old := repo.pncc("check", "--json", "old", "young").exits(1).field("checks.0.session")
	ref := repo.git("for-each-ref", "--format=%(refname)", "refs/pncc/draft/*/"+old)
	repo.sh(`git update-ref ` + ref + ` $(GIT_COMMITTER_DATE="$(($(date +%s) - 15 * 86400)) +0000" git commit-tree -m Old ` + ref + `^{tree})`)
	if err := os.Remove(repo.dir + "/.git/pncc/drafts-tidied"); err != nil {
		t.Fatal(err)
	}
	repo.pncc("check", "next").exits(0)
	repo.pncc("check", "--json", "old", "young").exits(1).has("checks.0.replayed=false", "checks.1.replayed=true")
}

func TestCheckKilledOnContentThatNeverComesAgainIsTidied(t *testing.T) {
	t.Parallel()
	repo := newChecked(t, "[check.test]\nrun = '''\n"+
		`if test -e lasting; then git -C "$WORK/repo" pncc note open; fi; test ! -e fatal || kill -KILL $PPID`+"'''\n")
	repo.pncc("run", "--id", "unfinished", "--", "sh", "-c", "touch work; exit 3").exits(3)
	run := repo.git("for-each-ref", "refs/pncc/open")
	holds := repo.sh("ls .git/pncc/session-*")
	repo.sh("touch fatal; ! git pncc check --worktree")
	repo.sh("touch lasting; ! git pncc check --worktree")
	repo.sh(`rm fatal lasting; test "$(git for-each-ref refs/pncc/open | wc -l)" -eq 2`)
	repo.pncc("check", "--worktree").exits(0)
	if open := repo.git("for-each-ref", "refs/pncc/open"); open != run {
		t.Fatalf("want only the run's session to stay open, but these are:\n%s", open)
	}
	if left := repo.sh("ls .git/pncc/session-*"); left != holds {
		t.Fatalf("want only the run's files to stay, but these do:\n%s", left)
	}
}

// The first check kills git-pncc, and leaves a daemon that mends a file while the second one runs.
func TestCheckIsNotPassedByWhatAnEarlierOneLeftRunning(t *testing.T) {
	t.Parallel()
	repo := newChecked(t, `[check.first]
run = """
bash -c 'for fd in $(seq 3 199); do eval "exec $fd>&-"; done; touch "$WORK/detached"
for i in $(seq 600); do test -e "$WORK/started" && break; sleep 0.1; done
echo good >state; touch "$WORK/mended"' >/dev/null 2>&1 &
until test -e "$WORK/detached"; do sleep 0.1; done
kill -KILL $PPID
"""
[check.second]
run = 'touch "$WORK/started"; until test -e "$WORK/mended"; do sleep 0.1; done; grep -q good state'
timeout = "1m"
`)
	repo.sh("echo bad >state; git add state; git commit -qm Bad")
	repo.pncc("check", "first").exits(-1)
	repo.pncc("check", "second", "--json").exits(1).has("checks.0.code=COMMAND_FAILED")
}

func TestCheckDamagedDraftIsRefused(t *testing.T) {
	t.Parallel()
	repo := newChecked(t, "[check.test]\nrun = '"+count+"; false'\n")
	session := repo.pncc("check", "--json").exits(1).field("checks.0.session")
	repo.sh(`ref=$(git for-each-ref --format='%(refname)' refs/pncc/draft)
		forged=$(git show $ref:receipt.json | sed s/FAILED/SUCCEEDED/ | git hash-object -w --stdin)
		tree=$(git ls-tree $ref | sed "s/[0-9a-f]*\(.receipt.json\)/$forged\1/" | git mktree)
		git update-ref $ref $(git commit-tree -m Forged $tree)`)
	repo.pncc("check").exits(125).says("next: git pncc forget " + session)
	repo.pncc("revoke", session, "--reason", "damaged").exits(1).says("next: git pncc forget " + session)
	repo.sh(`test -z "$(git for-each-ref refs/pncc/ledger)"`)
	repo.ran(1)
	repo.pncc("forget", session).exits(0)
	repo.pncc("check").exits(1)
	repo.ran(2)
}

func TestCheckLetsACommandHaveTheTerminalAndCtrlC(t *testing.T) {
	t.Parallel()
	runNeedsSignal(t, syscall.SIGINT)
	repo := newChecked(t, "[check.test]\nrun = 'false'\ntimeout = '1ms'\n")
	const debugger = `test -t 0 && test -t 1 && test -t 2 || exit 1
trap 'touch "$WORK/interrupted"' INT
touch "$WORK/started"
until read -r status; do :; done
exit "$status"`
	running, keyboard := repo.onTerminal("check", "test", "--", "sh", "-c", debugger)
	repo.await("started")
	_, _ = io.WriteString(keyboard, "\x03")
	repo.await("interrupted")
	_, _ = io.WriteString(keyboard, "7\n")
	running.wait().exits(7)
}
