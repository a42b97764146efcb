package script

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// shells lists /bin/sh and, if it is there, bash, which is sh on many systems.
func shells() []string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return []string{"/bin/sh", bash}
	}
	return []string{"/bin/sh"}
}

type result struct {
	status, line int
	stdout       string
}

func runText(t *testing.T, shell, dir, text string) result {
	t.Helper()
	cmd := exec.Command(shell, "-c", text)
	cmd.Args[0] = "sh"
	cmd.Dir = dir
	stdout, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return result{status: cmd.ProcessState.ExitCode(), stdout: string(stdout)}
}

func run(t *testing.T, shell, dir, source string) result {
	t.Helper()
	s, err := Parse(source)
	if err != nil {
		t.Fatalf("%s\n%v", source, err)
	}
	notes := filepath.Join(dir, "it's notes")
	text, err := s.Prepare(notes)
	if err != nil {
		t.Fatal(err)
	}
	r := runText(t, shell, dir, text)
	ending := s.Ending(notes, r.status)
	r.status, r.line = ending.ExitCode, ending.Line
	return r
}

func TestNoFailureIsSwallowed(t *testing.T) {
	expectStatuses(t, map[string]int{
		"false\ntrue":                                         1,
		"false | cat":                                         1,
		"true | (exit 3) | cat; true":                         3,
		"no-such-program | cat":                               127,
		"exec false | cat":                                    1,
		"{ trap : EXIT; false; } | cat":                       1,
		"! true; true":                                        1,
		"false && true; true":                                 1,
		"false || ! true; true":                               1,
		"false | cat && true":                                 1,
		"{ false; true; } && true":                            1,
		"f() { false; true; }; f && true":                     1,
		"f() { false | cat; }; f; true":                       1,
		"for i in 1 2; do [ $i = 2 ] && true; done":           1,
		"x=$(false | cat)":                                    1,
		"x=`false | cat`":                                     1,
		"cat <<EOF | false | cat\nbody\nEOF\ntrue":            1,
		"trap 'true' EXIT; false | cat":                       1,
		"! (echo bad; exit 1) | grep bad":                     1,
		"if seq 200000 | grep -q 7; then exit 4; fi":          4,
		"f() { (echo bad; exit 1) | grep bad; }; ! f":         1,
		`test -z "$(false; echo bad)"`:                        1,
		`if [ -n "$(false; echo bad)" ]; then exit 4; fi`:     4,
		"(exit 3) & true & wait":                              3,
		"no-such-program & wait":                              127,
		"false | cat & wait":                                  1,
		"(exit 3) & a=$!; true & wait $a $!":                  3,
		`test -z "$(no-such-program)"`:                        127,
		`if [ "$(sh -c 'exit 2' | cat)" ]; then exit 4; fi`:   2,
		"for i in `no-such-program`; do true; done":           127,
		`x=$(no-such-program)$(true)`:                         127,
		`export x=$(echo $(no-such-program))`:                 127,
		`test -z "$(echo a | grep b)"`:                        0,
		`test -z "$(echo /dev/null | xargs grep b)"`:          0,
		`test -z "$(command -v no-such-program)"`:             0,
		`test -z "$(no-such-program || true)"`:                0,
		`set +e; test -z "$(no-such-program)"`:                0,
		"x=$(no-such-program) || true":                        0,
		"seq 200000 | head -1":                                0,
		"(seq 200000 | cat) | head -1":                        0,
		"false || true":                                       0,
		"false && true || true":                               0,
		"false | sort || exit 4":                              0,
		"! false":                                             0,
		"if false | true; then true; else exit 4; fi":         0,
		"f() { false && exit 4; true; }; if f; then true; fi": 0,
		"set +e; false; false | cat; true":                    0,
		"sleep 60 & kill $!; wait":                            0,
		"false & wait $! || true; wait":                       0,
		"true & (true & wait); wait":                          0,
	})
}

func expectStatuses(t *testing.T, statuses map[string]int) {
	t.Helper()
	dir := t.TempDir()
	for source, status := range statuses {
		for _, shell := range shells() {
			if got := run(t, shell, dir, source); got.status != status {
				t.Errorf("%s: %s\nexits with %d, want %d", shell, source, got.status, status)
			}
		}
	}
}

func TestANestedConditionIsNoFailure(t *testing.T) {
	expectStatuses(t, map[string]int{
		"for i in 1 2; do [ $i = 1 ] && continue; echo $i; done":                     0,
		"i=0; while :; do i=$((i+1)); [ $i = 3 ] && break; done":                     0,
		"for i in 1 2; do [ -f $i ] && rm $i; done; true":                            0,
		"for i in 1 2; do [ -d $i ] && cd $i && make; done; true":                    0,
		"for i in 1 2; do echo $i | grep 3 && { echo bad; exit 4; }; done; true":     0,
		"f() { command -v no-such-program && x=1; true; }; f":                        0,
		"if true; then [ -f .env ] && . ./.env; true; fi":                            0,
		"for i in 1 2 3; do expr $i = 2 && break; true; done":                        0,
		"for i in 1 2; do [ $i = 3 ] && echo && break; done; true":                   0,
		"for i in 1 2; do (exit 3) && break; true; done; true":                       3,
		"for i in 1 2; do (exit 3) && break; done | cat; true":                       3,
		"for i in 1; do (exit 3) && break; for j in 1; do true && break; done; done": 3,
		"for i in 1 2; do expr $i = 2 && ls; done":                                   1,
		"for i in 1 2; do [ $i = 2 ] && echo ok; done":                               1,
		"for i in 1 2; do [ $i = 2 ] && [ $i ]; done":                                1,
		"for i in 1; do [ $i ] && (exit 3) && ls; true; done":                        3,
		"for i in 1; do [ $i ] && ls && ! true; true; done":                          1,
		"for i in 1; do [ $i ] && { false; break; }; done":                           1,
		"for i in 1; do command false && ls; true; done":                             1,
		"f() { [ -f absent ] && ls; }; f; true":                                      1,
		"[ -f absent ] && ls; true":                                                  1,
	})
}

func TestPipefailMeansTheSameToEveryShell(t *testing.T) {
	expectStatuses(t, map[string]int{
		"set -o pipefail; true | sort":                                0,
		"set -euo pipefail\necho a | sort | sort\ntrue":               0,
		"set -o pipefail; (exit 3) | sort; true":                      3,
		"set -o pipefail; seq 200000 | head -1":                       0,
		"set -o pipefail; seq 200000 | grep -q 7 || exit 4":           0,
		"set -o pipefail && false | true | sort || exit 4":            4,
		"set -o pipefail; false | true | tee log || exit 4":           4,
		"set -o pipefail; true | false || exit 4":                     4,
		"set -o pipefail; if ! false | sort; then exit 4; fi":         4,
		"set -o pipefail; x=$(false | sort) || exit 4":                4,
		"set -o pipefail; set +e; (exit 3) | sort; exit $?":           3,
		"set -o pipefail; ! (echo bad; exit 1) | grep bad":            1,
		"f() { false | sort; }; set -o pipefail; f || exit 4":         4,
		"set -o pipefail; set +o pipefail; false | sort || exit 4":    0,
		"(set -o pipefail); false | sort || exit 4":                   0,
		`set -fo pipefail -a; case $- in *f*a* | *a*f*) exit 4; esac`: 4,
		`set -- -o pipefail; test "$2" = pipefail`:                    0,
	})
}

func TestATestedPipelineLooksPastTee(t *testing.T) {
	expectStatuses(t, map[string]int{
		"false | tee log || exit 4":                                4,
		"(exit 3) | tee log | tail -1 || exit":                     3,
		"if ! false | tee log; then exit 4; fi":                    4,
		"f() { false | tee log; }; f || exit 4":                    4,
		"{ true | cat; false; } | tee log || exit 4":               4,
		"x=$(false | head -1) || exit 4":                           4,
		"true | tee /absent/log || exit 4":                         4,
		"false | sort | tee log || exit 4":                         0,
		"seq 200000 | head -1 || exit 4":                           0,
		"false | tee log || true; true | cat":                      0,
		"for i in 1 2; do expr $i = 2 | tee log && break; done":    0,
		"f() { g; sleep 0.5; }; g() { false & }; (f)":              1,
		"f() { $1 | cat; }; { f false || exit 4; } & f true; wait": 4,
	})
}

func TestANegatedProgramMustHaveAnswered(t *testing.T) {
	expectStatuses(t, map[string]int{
		"! no-such-program":                 127,
		"! no-such-program | grep bad":      127,
		"! no-such-program | head -1":       127,
		"! 2>/dev/null grep -r TODO absent": 2,
		"! grep -qs TODO absent":            0,
		"! grep TODO /dev/null":             0,
		"! sh -c 'exit 2'":                  0,
		"! command -v no-such-program":      0,
		"! no-such-program || true":         0,
		"set +e; ! no-such-program":         0,
	})
}

func TestAConditionMustHaveBeenAnswered(t *testing.T) {
	expectStatuses(t, map[string]int{
		"if no-such-program; then exit 4; fi":                                    127,
		"if ! no-such-program 2>/dev/null; then true; fi":                        127,
		"if false; then true; elif no-such-program | grep -q x; then exit 4; fi": 127,
		"if x=$(no-such-program); then exit 4; fi":                               127,
		"if grep -r TODO absent; then exit 4; fi":                                2,
		"f() { /; }; while f; do exit 4; done":                                   126,
		"for i in 1; do no-such-program && exit 4; done; true":                   127,
		`echo "$(if no-such-program; then echo bad; fi)"`:                        127,
		"if grep -qs TODO absent; then exit 4; fi":                               0,
		"if sh -c 'exit 2'; then exit 4; fi":                                     0,
		"if command -v no-such-program && no-such-program; then exit 4; fi":      0,
		"if no-such-program || false; then exit 4; fi":                           0,
		"if no-such-program; then exit 4; fi || true":                            0,
		"set +e; if no-such-program; then exit 4; fi":                            0,
	})
}

func TestOneIsAnAnswerOnlyFromSomePrograms(t *testing.T) {
	expectStatuses(t, map[string]int{
		`echo $(cat absent | grep -v vendor)`:            1,
		`for i in $(find absent); do true; done`:         1,
		`test -z "$(echo absent | xargs cat)"`:           123,
		`echo "$(no-such-program && echo yes)"`:          127,
		`echo "$(true && cat absent)"`:                   1,
		`echo "$(cat absent && cat absent && echo)"`:     0,
		`echo "$(cat absent || true)"`:                   0,
		`echo "$(echo a | diff - /dev/null)"`:            0,
		`echo "$(env LC_ALL=C grep a /dev/null)"`:        0,
		`echo "$(echo a | while read -r x; do :; done)"`: 0,
	})
}

func TestAJobThatHasFailedUnseenFailsTheScript(t *testing.T) {
	// The server ends with 1 when it is told to stop, as npm may.
	const server = "(trap 'exit 1' TERM; : >up; while sleep 0.01; do :; done) & until rm up; do :; done; "
	const ended = "while kill -0 $!; do sleep 0.01; done"
	expectStatuses(t, map[string]int{
		"(exit 3) & " + ended:                            3,
		"(exit 3) & true & wait $!; sleep 0.3 # done":    3,
		"set +e; (exit 3) & " + ended:                    0,
		"{ false || true; } & " + ended:                  0,
		"sleep 2 >/dev/null 2>&1 &":                      0,
		"true & f() { [ -f absent ] && ls; }; set +e; f": 1,
		server + "kill $!; " + ended:                     0,
		server + "trap 'kill $!' EXIT":                   0,
		server + "trap 'kill $(jobs -p)' EXIT":           0,
		"sleep 9 & trap 'kill $!; wait; wait' EXIT":      0,
		"trap wait EXIT; true & " + ended:                0,
	})
}

func TestAJobIsJudgedWhereverItsShellEnds(t *testing.T) {
	const fails = "(exit 3) & while kill -0 $!; do sleep 0.01; done"
	const serves = "sleep 1 >/dev/null 2>&1 &"
	expectStatuses(t, map[string]int{
		fails + "; exit 0":                                            3,
		fails + "; false || exit":                                     1,
		fails + "; exec true":                                         3,
		fails + "; exec 2>&1; wait $! || true":                        0,
		"( " + fails + " ); true":                                     3,
		"( " + fails + " ) || true":                                   0,
		"{ " + fails + "; } | cat":                                    3,
		"{ " + fails + "; } & wait":                                   3,
		"f() { " + fails + "; }; true | f":                            3,
		"true & (false || exit 0); wait":                              0,
		"( " + serves + " ); true & wait":                             0,
		"( " + serves + " ); wait":                                    1,
		"echo | while read x; do " + serves + " done; wait":           1,
		"echo | { while read x; do true & done; wait; }; wait":        0,
		"(sleep 0.2; exit 3) & for p in $(jobs -p); do wait $p; done": 3,
	})
}

// sameAsInSh are scripts in which nothing fails untested.
var sameAsInSh = []string{
	"# only a comment\n",
	"#!/bin/sh\necho a | cat # a comment\necho b",
	"(exit 3) || echo $?\n(exit 4) || {\necho $? | cat\n}\n(exit 5) || echo \"$(echo $?)\"",
	"cat <<A | tr a b && cat <<-'B'\na $(echo a | cat)\nA\n\t$x `y`\n\tB\necho end",
	"echo a \\\n  | cat \\\n  && echo b\\\nc &&\n  echo d |\n cat",
	"if true; then (echo a) fi\n{ (echo b) }\nfor i in 1; do { echo c; } done",
	"case a in a) echo a | cat;; b) ! false;; esac\ncase b in (b) true &;; esac",
	"echo \"`echo a | cat`\" `echo $(echo b | cat)` $( (echo c) | cat) $()",
	"x=$( (echo a) | cat) y=\"`echo b && echo c`\"\necho $x $y",
	"set -- a 'b c'\ntrue && echo \"$#\" | cat\nset -u -C\nIFS=0\necho \"$2\" | cat",
	"f() (echo a | cat)\ng() { return 3; }\nf\ng || echo $?",
	"printf 'a\\nb\\n' | while read -r x; do echo \"<$x>\"; done >out && cat out",
	"x=1 && cd / && echo é$x$PWD\nfor i in 1 2; do true && break; done; echo $i",
	"for i in 1 2; do expr $i = 2 <<A && break\nx\nA\necho $?; done >out\ncat out",
	"! grep b <<A | cat | false\na\nA\n! (false)|false\n! x=1 false\n! for i in 1; do false && break; done",
	"f() for i in 1; do ls / &&\n break; done >out\nf\nif true; then [ -d / ] && (echo a) fi",
	"for i in 1; do ! [ $i ] && break; [ $i ] && echo a | cat && ! false; done\nfalse || ! true | false",
	"while echo a | cat; do echo b | cat && { break; } 2>&1; done\necho \"$(! true | cat; echo $?)\"",
	">out && <out cat | cat\n! >out false",
	"(true & cat <<A # end\na\nA\n)\n! { true & } | false | cat\n(true &) | cat\nx=1 exit $(echo 0) >out",
}

func TestAScriptDoesWhatItDidBefore(t *testing.T) {
	for _, source := range sameAsInSh {
		for _, shell := range shells() {
			want, got := runText(t, shell, t.TempDir(), source), run(t, shell, t.TempDir(), source)
			if want.status != 0 || got.status != 0 || got.stdout != want.stdout {
				t.Errorf("%s: %s\ngives %+v, and unchanged %+v", shell, source, got, want)
			}
		}
	}
}

func TestTheFailingLineIsKnown(t *testing.T) {
	dir := t.TempDir()
	for source, line := range map[string]int{
		"false":                                      0,
		"false | cat":                                1,
		"[ -f absent ] && ls; true":                  1,
		"true\necho $(/)\ntrue":                      2,
		"true\nfalse &\nsleep 0.3":                   2,
		"true\n\nfalse\ntrue":                        3,
		"true &&\n  false &&\n  true":                2,
		"for i in 1; do\n  true\n  ! true\ndone":     3,
		"f() {\n  true\n}\ntrap f EXIT\nfalse\ntrue": 5,
	} {
		if got := run(t, "/bin/sh", dir, source); got.line != line {
			t.Errorf("%s\nstopped at line %d, want %d", source, got.line, line)
		}
	}
}

func TestLostNotesAreNoSuccess(t *testing.T) {
	if got := run(t, "/bin/sh", t.TempDir(), "rm -r ./*notes; false | cat"); got.status == 0 {
		t.Error("the script passed")
	}
}

func TestWhatIsNotShIsRefusedWithItsPlace(t *testing.T) {
	for source, want := range map[string]string{
		"true\necho 'open":               "line 2, column 6",
		"if true; then":                  "line 1, column 10",
		"make &>/dev/null":               "line 1, column 6: sh does not have",
		"if [[ -f x ]]; then exit 1; fi": "line 1, column 4: sh does not have",
		`make && make test \`:            "line 1",
		"echo `ls \\*`":                  "line 1, column 6: shells differ",
		"f() { true; } && false":         "line 1, column 15",
		strings.Repeat("(", 1<<20):       "line 1",
	} {
		if _, err := Parse(source); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", source, err, want)
		}
	}
}

// FuzzRewrite requires that what could be parsed still can once it is rewritten.
func FuzzRewrite(f *testing.F) {
	for _, source := range sameAsInSh {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		s, err := Parse(source)
		if err != nil {
			return
		}
		if _, err := Parse(s.rewritten); err != nil {
			t.Errorf("%q becomes %q: %v", source, s.rewritten, err)
		}
	})
}
