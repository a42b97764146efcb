package scaffold

import (
	"regexp"

	"example.com/git-pncc/internal/policy/fileset"
)

// A stack is the checks for one language's tools, and what they need of a checkout.
type stack struct {
	name   string
	checks []check

	setup string
	// setupPaths is empty if setup may read any file.
	setupPaths []string
	keep       []string
	// runtime prints the version for which setup installs.
	runtime string
	// unattended sets CI, which stops test runners from watching and from rewriting snapshots.
	unattended bool
}

type check struct{ name, run string }

// detect returns the stacks that have checks.
func detect(p project) ([]stack, error) {
	node, err := nodeStack(p)
	if err != nil {
		return nil, err
	}
	python, err := pythonStack(p)
	if err != nil {
		return nil, err
	}
	var found []stack
	for _, s := range []stack{goStack(p), node, rustStack(p), python} {
		if len(s.checks) > 0 {
			found = append(found, s)
		}
	}
	// Beside other checks, a Makefile's test would most likely repeat them.
	if len(found) == 0 && hasMakeTest(p) {
		found = append(found, stack{name: "make", checks: []check{{"test", "make test"}}})
	}
	return found, nil
}

func goStack(p project) stack {
	packages := "./..."
	if p.has("go.work") {
		packages = `$(go list -m -f '{{.Path}}/...')`
	} else if !p.has("go.mod") {
		return stack{}
	}
	return stack{name: "go", checks: []check{{"vet", "go vet " + packages}, {"test", "go test " + packages}}}
}

func rustStack(p project) stack {
	if !p.has("Cargo.toml") {
		return stack{}
	}
	run := "cargo test --workspace"
	if p.has("Cargo.lock") {
		run += " --locked"
	}
	return stack{name: "rust", checks: []check{{"test", run}}, keep: p.keepable("target")}
}

func hasMakeTest(p project) bool {
	rule := regexp.MustCompile(`(?m)^([^\s:=#]+ +)*test( +[^\s:=#]+)* *::?([^:=]|$)`)
	return rule.MatchString(p.read(p.first("GNUmakefile", "makefile", "Makefile")))
}

// keepable returns a folder at the top as a value for keep, if a policy may keep it.
func (p project) keepable(folder string) []string {
	if !fileset.Ignored(folder, []string{p.read(".gitignore")}) || p.hasFolder(folder) {
		return nil
	}
	return []string{folder}
}
