// Package detect works out a first policy from a project's files. It runs no
// tool and writes nothing.
package detect

import (
	"io/fs"
	"regexp"
	"slices"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
)

// A Proposal is a policy that fits a project.
type Proposal struct {
	Text string
	// Warnings say what of the project the policy may leave unchecked.
	Warnings []string
}

// Policy proposes a policy for the files, which are sorted paths below top.
func Policy(top fs.FS, files []string) (Proposal, error) {
	stacks, err := stacksOf(project{top, files, "."})
	if err != nil {
		return Proposal{}, err
	}
	var warnings []string
	for _, s := range stacks {
		if s.unread != nil {
			cause := objects.AsRefusal(s.unread).Cause
			warnings = append(warnings, "the members of the "+s.name+" workspace get no checks of their own: "+cause)
		}
	}
	return Proposal{render(slices.DeleteFunc(stacks, stack.isEmpty)), warnings}, nil
}

// A stack is the checks for one language's tools, and what they need of a checkout.
type stack struct {
	name   string
	checks []check
	// folder is where the commands start, if not at the top.
	folder string

	setup string
	// setupPaths is empty if setup may read any file.
	setupPaths []string
	keep       []string
	// tools maps each command to the pattern that its output must match.
	tools map[string]string
	env   map[string]string
	// envNote says why env is set.
	envNote string

	// unread says why the members of a workspace are not known.
	unread error
}

func (s stack) isEmpty() bool { return len(s.checks) == 0 }

type check struct {
	name, run string
	// note says what a reader of run would ask.
	note                  string
	each                  policy.Each
	paths, needs, outputs []string
	// onlyNeeded is set for a check that the gate gets through those that need it.
	onlyNeeded bool
}

// anyVersion is the pattern of a tool whose version only says when setup must run again.
const anyVersion = "."

// withoutNotes is the paths of a member's check. Many commits touch these files
// too, and each would otherwise run the checks of all members.
func withoutNotes(p project) (paths []string) {
	for _, folder := range []string{".changeset", ".github"} {
		if p.hasFolder(folder) {
			paths = append(paths, "!/"+folder+"/")
		}
	}
	if len(p.atTop("*.md")) > 0 {
		paths = append(paths, "!/*.md")
	}
	return paths
}

func stacksOf(p project) ([]stack, error) {
	stacks := []stack{goStack(p)}
	for _, tool := range []struct {
		stackOf   func(project) (stack, error)
		manifests []string
	}{
		{nodeStack, []string{"package.json"}},
		{rustStack, []string{"Cargo.toml"}},
		{pythonStack, pythonManifests()},
	} {
		for _, folder := range p.projectFolders(tool.manifests) {
			s, err := tool.stackOf(p.in(folder))
			if err != nil {
				return nil, err
			}
			if folder != "." {
				s.name, s.folder = folder+"-"+s.name, folder
			}
			stacks = append(stacks, s)
		}
	}
	// Beside other checks of the top, a Makefile's test would most likely repeat them.
	checksTop := func(s stack) bool { return !s.isEmpty() && s.folder == "" }
	if !slices.ContainsFunc(stacks, checksTop) {
		stacks = append(stacks, makeStack(p))
	}
	return stacks, nil
}

// projectFolders returns the top if it has one of the manifests, and otherwise the
// folders directly below it that do, such as "frontend" beside a server in Go.
func (p project) projectFolders(manifests []string) (folders []string) {
	if p.first(manifests...) != "" {
		return []string{"."}
	}
	plainName := regexp.MustCompile(`^[[:alnum:]][\w-]*$`)
	notProduct := regexp.MustCompile(`^(docs?|examples?|samples?|demos?|templates?|tests?|testdata|fixtures|vendor)$`)
	for _, entry := range p.entries() {
		isCandidate := entry.IsDir() && plainName.MatchString(entry.Name) && !notProduct.MatchString(entry.Name)
		if isCandidate && p.in(entry.Name).first(manifests...) != "" {
			folders = append(folders, entry.Name)
		}
	}
	return folders
}

func rustStack(p project) (stack, error) {
	run := "cargo test --workspace"
	if p.has("Cargo.lock") {
		run += " --locked"
	}
	return stack{
		name: "rust", checks: []check{{name: "test", run: run}}, keep: p.keepable("target"),
		env:     map[string]string{"CARGO_TARGET_DIR": "target", "CARGO_BUILD_BUILD_DIR": "target"},
		envNote: "Cargo's config may name a folder that all trees share, and it would then test another tree's build.",
	}, nil
}

func makeStack(p project) stack {
	makefile := p.read(p.first("GNUmakefile", "makefile", "Makefile"))
	if !regexp.MustCompile(`(?m)^([^\s:=#]+ +)*test( +[^\s:=#]+)* *::?([^:=]|$)`).MatchString(makefile) {
		return stack{}
	}
	test := check{name: "test", run: "make test"}
	isPhony := regexp.MustCompile(`(?m)^\.PHONY *:.*\btest(\s|$)`).MatchString(makefile)
	if !isPhony && (p.has("test") || p.hasFolder("test")) {
		test.run = "make --always-make test"
		test.note = "The target is not .PHONY, so make would find the folder test up to date, and run nothing."
	}
	return stack{name: "make", checks: []check{test}}
}
