package e2e

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"
)

func TestCrashAtEveryStep(t *testing.T) {
	t.Parallel()
	crashSweep(t, crashScenariosNamed("failure"), crashAtPoint)
}

func TestCrashSwitchIsNotInTheRelease(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	request := crashRun(count)
	if _, died := crashAtPoint(repo, 1, request); !died {
		t.Fatal("the switch does not work even where it is built in")
	}
	repo.with("CRASH_AT_POINT=1").pncc(request...).exits(0).has("replayed=false")
	repo.ran(1)
}

// crashBinary builds a git-pncc that has crash points.
var crashBinary = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(binDir, "crashpoints")
	return filepath.Join(dir, "git-pncc"), build(dir, "-tags", "crashpoints")
})

// A crashFault runs git-pncc with something going wrong at its nth chance, and
// reports whether there were that many.
type crashFault func(repo place, n int, args []string) (end ending, struck bool)

// crashAtPoint kills git-pncc alone. Its children go on, as after the kernel's
// out-of-memory killer.
func crashAtPoint(repo place, n int, args []string) (ending, bool) {
	repo.t.Helper()
	binary, err := crashBinary()
	if err != nil {
		repo.t.Fatal(err)
	}
	end := crashOutlast(repo.with("CRASH_AT_POINT="+strconv.Itoa(n)).command(binary, args...))
	return end, end.exit == -1
}

// crashOutlast runs a process, and waits for its orphans too: they all inherit
// a pipe, which ends with the last of them.
func crashOutlast(c *process) ending {
	c.t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		c.t.Fatal(err)
	}
	defer reader.Close()
	c.ExtraFiles = append(make([]*os.File, 6), writer) // descriptor 9, clear of those that git-pncc passes on
	c.start()
	err = errors.Join(writer.Close(), reader.SetReadDeadline(time.Now().Add(3*time.Minute)))
	if _, readErr := io.ReadAll(reader); err != nil || readErr != nil {
		c.t.Fatalf("%q or a child of it does not end: %v", c.Args, errors.Join(err, readErr))
	}
	return c.wait()
}

// crashWorld returns a repository that already holds a receipt to lose.
func crashWorld(t *testing.T, s crashScenario) place {
	t.Helper()
	world := newWorld(t)
	// Without Git's sample hooks there are half as many files to copy.
	world.with("GIT_TEMPLATE_DIR=").sh("mkdir repo && cd repo && " + firstCommit)
	repo := world.at("repo")
	repo.pncc("run", "--id", "earlier", "--", "true").exits(0)
	if s.prepare != nil {
		s.prepare(repo)
	}
	return repo
}

// crashSweep lets the fault strike each scenario at its first chance, its second,
// and so on until there is none left. So a new step is swept without being listed.
func crashSweep(t *testing.T, scenarios []crashScenario, fault crashFault) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			repo, template := crashWorld(t, s), t.TempDir()
			crashCopy(t, repo.root, template)
			before, victim := crashReceiptsOf(repo), s.victim
			if victim == nil {
				victim = s.request
			}
			n := 0
			for struck := true; struck; {
				n, struck = n+1, false
				t.Run(strconv.Itoa(n), func(t *testing.T) {
					repo.t = t
					crashCopy(t, template, repo.root) // to the same path, which names the remote
					var end ending
					end, struck = fault(repo, n, victim)
					t.Logf("the victim exited with %d: %s", end.exit, end.stderr)
					if n == 1 && !struck {
						t.Fatal("the fault never struck")
					}
					crashAftermath(repo, s, before, end)
				})
			}
			t.Logf("the fault struck at %d places", n-1)
		})
	}
}

func crashCopy(t *testing.T, from, to string) {
	t.Helper()
	if err := errors.Join(os.RemoveAll(to), os.CopyFS(to, os.DirFS(from))); err != nil {
		t.Fatal(err)
	}
}
