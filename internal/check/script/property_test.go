package script

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A form puts a statement, which stands for %s, into a larger one.
type form struct {
	text string
	// tests is set if the form looks at the statement's result, and succeeds either way.
	tests bool
}

// forms have a %d where they need a name of their own.
var forms = []form{
	{text: "%s\necho after"},
	{text: "echo before; %s"},
	{text: "{ %s\n} && echo and"},
	{text: "echo first &&\n{ %s\n}\n:"},
	{text: "false || { %s\n}\n:"},
	{text: "( %s\n)\n:"},
	{text: "{ %s\n} | sort"},
	{text: "{ %s\n} | sort | sort && echo piped"},
	{text: "true | { %s\n}"},
	{text: "cat <<EOF%d | { cat\ntext\nEOF%d\n%s\n}"},
	{text: "f%d() {\n%s\n:\n}\nf%d"},
	{text: "f%d() {\n%s\n}\nf%d | sort"},
	{text: "if true; then %s\nfi\n:"},
	{text: "if false; then :; else\n%s\nfi"},
	{text: "for i in 1; do %s\ndone\n:"},
	{text: "while true; do %s\nbreak; done"},
	{text: "case a in (a) %s\n;; esac\n:"},
	{text: "{ %s\n} &\nwait"},
	{text: "for i in 1 2; do [ $i = 1 ] && continue\n%s\ndone"},
	{text: "for i in 1 2; do [ $i = 2 ] && { %s\n} && :\n:; done"},
	{text: "if { %s\n}; then echo yes; else echo no; fi", tests: true},
	{text: "{ %s\n} || echo or", tests: true},
	{text: "{ %s\n} | sort || echo or", tests: true},
	{text: "! { %s\nfalse; }", tests: true},
	{text: "while { %s\n}; do break; done", tests: true},
	{text: "f%d() {\n%s\n}\nif f%d; then echo yes; else echo no; fi", tests: true},
}

var (
	succeeding = []string{"echo ok", "! false", "true && true", "seq 100000 | head -1", "cat <<EOF | sort\nx\nEOF"}
	failing    = []string{
		"false", "! true", "false && true", "true && false", "false | sort", "true | false | true", "x=$(false)",
		"false <<EOF | sort\nx\nEOF",
	}
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// generate nests one statement in some forms, and says whether the script must fail.
func generate(random *rand.Rand) (source string, mustFail bool) {
	source = pick(random, succeeding)
	if mustFail = random.IntN(4) > 0; mustFail {
		source = pick(random, failing)
	}
	for depth := range 1 + random.IntN(4) {
		f := pick(random, forms)
		mustFail = mustFail && !f.tests
		source = strings.Replace(strings.ReplaceAll(f.text, "%d", fmt.Sprint(depth)), "%s", source, 1)
	}
	return source, mustFail
}

func TestAScriptFailsExactlyIfAnUntestedCommandDoes(t *testing.T) { tryScripts(t, 300) }

func tryScripts(t *testing.T, count uint64) {
	dir := t.TempDir()
	for seed := range count {
		source, mustFail := generate(rand.New(rand.NewPCG(seed, 0)))
		for _, shell := range shells() {
			got := run(t, shell, dir, source)
			if failed := got.status != 0; failed != mustFail {
				t.Fatalf("seed %d, %s: exit status %d:\n%s", seed, shell, got.status, source)
			}
			// Only our wait tells a condition that a job has failed.
			if mustFail || strings.Contains(source, "wait") {
				continue
			}
			if plain := runText(t, shell, dir, source); got.stdout != plain.stdout {
				t.Fatalf("seed %d, %s: printed %q, and unchanged %q:\n%s",
					seed, shell, got.stdout, plain.stdout, source)
			}
		}
	}
}
