package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScript runs the transcripts. Beside testscript's own commands they have:
//
//	git ARG...          short for "exec git ARG..."
//	exits N PROG ARG... runs a program, which must exit with status N
//	repo DIR            commits what DIR holds, and a README, in a new repository, and changes to it
//	field PATH VALUE    requires a value in the JSON on stdout, as in "field receipt.error.code TIMED_OUT"
//	keep NAME [PATH]    sets $NAME to stdout, or to a value in its JSON
//	lines FILE N        requires N lines in a file; an absent file has none
//
// and the conditions [reftable] and [sha256]. $PROJECT is the checkout.
func TestScript(t *testing.T) { runScripts(t, "testdata/script") }

func runScripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			vars, err := isolate(env.WorkDir)
			env.Vars = append(env.Vars, vars...)
			return err
		},
		Condition: func(name string) (bool, error) {
			if holds, known := map[string]bool{"reftable": usesReftable(), "sha256": usesSHA256()}[name]; known {
				return holds, nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"git": scriptGit, "exits": scriptExits, "repo": scriptRepo, "field": scriptField, "keep": scriptKeep, "lines": scriptLines,
		},
	})
}

func scriptGit(ts *testscript.TestScript, negated bool, args []string) {
	if err := ts.Exec("git", args...); (err != nil) != negated {
		ts.Fatalf("git ended with: %v", err)
	}
}

func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func scriptRepo(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(dir, 0o777))
	ts.Check(ts.Chdir(dir))
	ts.Check(ts.Exec("sh", "-c", firstCommit))
}

func scriptField(ts *testscript.TestScript, negated bool, args []string) {
	got, err := jsonField(ts.ReadFile("stdout"), args[0])
	ts.Check(err)
	if (got == args[1]) == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

func scriptKeep(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		var err error
		value, err = jsonField(value, args[1])
		ts.Check(err)
	}
	ts.Setenv(args[0], value)
}

func scriptLines(ts *testscript.TestScript, _ bool, args []string) {
	if got := countLines(ts.MkAbs(args[0])); strconv.Itoa(got) != args[1] {
		ts.Fatalf("%s has %d lines, want %s", args[0], got, args[1])
	}
}
