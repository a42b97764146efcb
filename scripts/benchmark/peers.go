package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const workspacePackages = 20

// A tool is one way to check an npm workspace, in a repository of its own.
type tool struct {
	repo repo
	// check is the command that checks the work tree, and forget empties the tool's cache.
	check, forget string
}

// peers takes one npm workspace through a day, with git pncc, turbo and lefthook.
// Each runs "npm run test" in a package, two at a time where it has a say.
func peers(b bench) {
	for _, program := range []string{"turbo", "lefthook"} {
		if _, err := exec.LookPath(program); err != nil {
			log.Print("the peers are left out, since npm is needed to install them")
			return
		}
	}
	ours := tool{
		repo:   b.workspace("peer-pncc", ".pncc.toml", workspacePolicy(), "git pncc hooks install"),
		check:  "git pncc check --worktree",
		forget: "git pncc forget --cache && git for-each-ref --format='delete %(refname)' refs/pncc | git update-ref --stdin",
	}
	turbo := tool{
		repo: b.workspace("peer-turbo", "turbo.json", `{"concurrency": "2", "tasks": {"test": {}}}`,
			`printf '#!/bin/sh\nexec turbo run test\n' >.git/hooks/pre-push && chmod +x .git/hooks/pre-push`),
		check:  "turbo run test",
		forget: "rm -rf .turbo",
	}
	lefthook := tool{
		repo:   b.workspace("peer-lefthook", "lefthook.yml", lefthookConfig(), "lefthook install"),
		check:  "lefthook run all",
		forget: "true",
	}
	lefthookOnChanges := lefthook
	lefthookOnChanges.check = "lefthook run changed"
	turboFromNpm := turbo
	turboFromNpm.check = filepath.Join(b.dir, "turbo", "node_modules", ".bin", turbo.check)

	// One peer at a time, since what follows lefthook's twenty commands starts slowly.
	compare := func(stage string, play func(tool) trial, beside string, peer tool, rounds int, limit float64) {
		t := interleave(rounds, play(ours), play(peer))
		row("20 packages: "+stage, beside, t[0], t[1], limit)
	}
	compare("a cold start", tool.cold, "turbo", turbo, 3, 0)
	compare("a cold start", tool.cold, "lefthook", lefthook, 3, 0)
	compare("no change", tool.unchanged, "turbo", turbo, 51, 1)
	compare("no change", tool.unchanged, "turbo as npm installs it", turboFromNpm, 51, 0)
	compare("no change", tool.unchanged, "lefthook", lefthook, 5, 1)
	compare("one edited", tool.edited, "turbo", turbo, 21, 1.5)
	compare("one edited", tool.edited, "lefthook", lefthook, 5, 1)
	compare("one edited", tool.edited, "lefthook on the changed package alone", lefthookOnChanges, 21, 0)
	compare("the push of that edit", tool.push, "turbo", turbo, 11, 0)
	compare("the push of that edit", tool.push, "lefthook", lefthookOnChanges, 11, 1)
}

func (t tool) cold() trial {
	return func() time.Duration {
		t.repo.sh(t.forget)
		return t.repo.sh(t.check)
	}
}

func (t tool) unchanged() trial { return func() time.Duration { return t.repo.sh(t.check) } }

func (t tool) edited() trial {
	return func() time.Duration {
		t.repo.sh("echo // " + unique() + " >>packages/p07/index.js")
		return t.repo.sh(t.check)
	}
}

func (t tool) push() trial {
	return func() time.Duration {
		t.edited()()
		t.repo.sh("git commit -qam Edit")
		return t.repo.run("git", "push", "-q")
	}
}

// workspace returns an installed npm workspace that has one tool's file, its hook and a remote.
func (b bench) workspace(name, file, config, installHook string) repo {
	r := b.scratch(name)
	remote := b.scratch(name + ".git")
	content := map[string]string{
		file:           config,
		".gitignore":   ".turbo\nnode_modules\n",
		"package.json": `{"name": "workspace", "private": true, "packageManager": "npm@10.0.0", "workspaces": ["packages/*"]}`,
	}
	for _, p := range packageNames() {
		content["packages/"+p+"/package.json"] = `{"name": "` + p + `", "version": "1.0.0", "scripts": {"test": "node test.js"}}`
		content["packages/"+p+"/index.js"] = "exports.add = (a, b) => a + b\n"
		content["packages/"+p+"/test.js"] = "require('node:assert').equal(require('./index.js').add(1, 2), 3)\n"
	}
	for name, text := range content {
		path := filepath.Join(string(r), name)
		must(os.MkdirAll(filepath.Dir(path), 0o777))
		must(os.WriteFile(path, []byte(text), 0o666))
	}
	remote.sh("git init -q --bare")
	r.sh("npm install --offline --no-audit --no-fund && git init -q && git add -A && git commit -qm Start")
	r.run("git", "remote", "add", "origin", string(remote))
	r.sh("git push -qu origin main && " + installHook)
	return r
}

func packageNames() (names []string) {
	for i := range workspacePackages {
		names = append(names, fmt.Sprintf("p%02d", i))
	}
	return names
}

func workspacePolicy() string {
	policy := "version = 2\n[defaults]\nsetup = 'npm ci --offline --no-audit --no-fund'\nsetup_paths = ['package.json', '/package-lock.json']\n"
	require := ""
	for _, p := range packageNames() {
		policy += fmt.Sprintf("[check.%[1]s]\nrun = 'cd packages/%[1]s && npm run test'\npaths = ['/packages/%[1]s/']\n", p)
		require += fmt.Sprintf("%q, ", p)
	}
	return policy + "[gate]\nrequire = [" + require + "]\n"
}

// lefthookConfig has three hooks: for every package, for those with uncommitted
// changes, and for those that a push changes.
func lefthookConfig() (config string) {
	for _, hook := range [][2]string{{"all", ""}, {"changed", "git diff --name-only HEAD"}, {"pre-push", "git diff --name-only HEAD @{push}"}} {
		config += hook[0] + ":\n  parallel: true\n"
		if hook[1] != "" {
			config += "  files: " + hook[1] + "\n"
		}
		config += "  commands:\n"
		for _, p := range packageNames() {
			config += fmt.Sprintf("    %[1]s:\n      run: cd packages/%[1]s && npm run test\n", p)
			if hook[1] != "" {
				config += "      glob: 'packages/" + p + "/*'\n"
			}
		}
	}
	return config
}
