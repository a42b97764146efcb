package main

import (
	"log"
	"os/exec"
	"path/filepath"
	"time"

	"example.com/git-pncc/internal/sys/text"
)

// A tool is one way to check an npm workspace, in a repository of its own.
type tool struct {
	repo repo
	// check is the command that checks the work tree.
	check string
	// forget removes all that the tool has remembered or installed, and install is what it then needs first.
	forget, install string
}

const (
	ourCheck   = "git pncc check --worktree"
	ourHook    = "git pncc hooks install"
	turboCheck = "turbo run test"
	turboHook  = `printf '#!/bin/sh\nexec turbo run test\n' >.git/hooks/pre-push && chmod +x .git/hooks/pre-push`
)

// These run what an edit of editedPackage makes a tool run, in the same order and two at a time.
const (
	bareTest  = "cd packages/p8 && npm run test"
	bareChain = `run() (cd packages/p$2 && npm run $1)
		run build 8
		for p in 9 10 11; do run test $((p - 1)) & run build $p; wait $!; done
		run test 11`
)

func hasPeers() bool {
	for _, program := range []string{"turbo", "lefthook"} {
		if _, err := exec.LookPath(program); err != nil {
			log.Print("the peers are left out, since npm is needed to install them")
			return false
		}
	}
	return true
}

// peers takes a small npm workspace through a day, with git pncc, turbo and lefthook.
// Each runs "npm run test" in a package, two at a time where it has a say.
func peers(b bench) {
	if !hasPeers() {
		return
	}
	const dropLedger = "git for-each-ref --format='delete %(refname)' refs/pncc | git update-ref --stdin"
	ours := tool{
		repo:  b.smallWorkspace("peer-pncc", ".pncc.toml", smallPolicy, ourHook),
		check: ourCheck, forget: "git pncc forget --cache && " + dropLedger, install: "true",
	}
	turbo := tool{
		repo:  b.smallWorkspace("peer-turbo", "turbo.json", smallTurboConfig, turboHook),
		check: turboCheck, forget: "rm -rf .turbo node_modules", install: npmInstall,
	}
	lefthook := tool{
		repo:  b.smallWorkspace("peer-lefthook", "lefthook.yml", lefthookConfig(), "lefthook install"),
		check: "lefthook run all", forget: "rm -rf node_modules", install: npmInstall,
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
	t := interleave(7, ours.cold(), turbo.cold(), coldByHand(turbo, lefthook))
	row("20 packages: a cold start", "turbo", t[0], t[1], 1.25)
	row("Its floor: an install for each of two jobs, and the tests", "turbo", t[2], t[1], 0)
	compare("a cold start", tool.cold, "lefthook", lefthook, 3, 0)
	compare("no change", tool.unchanged, "turbo", turbo, 51, 1.3)
	compare("no change", tool.unchanged, "turbo as npm installs it", turboFromNpm, 51, 0)
	compare("no change", tool.unchanged, "lefthook", lefthook, 3, 1)
	t = interleave(41, ours.edited(), turbo.edited(), sum(ours.unchanged(), ours.repo.shTrial(bareTest)))
	row("20 packages: one edited", "turbo", t[0], t[1], 1.15)
	row("Its floor: a replay, and then the test in the work tree", "turbo", t[2], t[1], 0)
	compare("one edited", tool.edited, "lefthook", lefthook, 3, 1)
	compare("one edited", tool.edited, "lefthook on the changed package alone", lefthookOnChanges, 11, 0)
	hookless := tool{repo: b.smallWorkspace("peer-floor", ".pncc.toml", smallPolicy, "true"), check: ourCheck}
	t = interleave(21, ours.push(), turbo.push(), hookless.pushByHand())
	row("20 packages: the push of a checked edit", "turbo", t[0], t[1], 2.5)
	row("Its floor: a replay, `git ls-remote`, and plain pushes of the receipts and the branch", "turbo", t[2], t[1], 0)
	compare("the push of a checked edit", tool.push, "lefthook", lefthookOnChanges, 11, 1)
}

// largePeers is peers for a workspace whose packages depend on each other, and have a build.
func largePeers(b bench) {
	if !hasPeers() {
		return
	}
	ours := tool{repo: b.largeWorkspace("large-pncc", ".pncc.toml", largePolicy, ourCheck), check: ourCheck}
	turbo := tool{repo: b.largeWorkspace("large-turbo", "turbo.json", largeTurboConfig, turboCheck), check: turboCheck}

	t := interleave(11, ours.edited(), turbo.edited(), sum(ours.unchanged(), turbo.repo.shTrial(bareChain)))
	row("200 packages: one edited that has 3 dependents", "turbo", t[0], t[1], 1.1)
	row("Its floor: a replay, and then the 8 commands in a work tree", "turbo", t[2], t[1], 0)
	t = interleave(21, ours.unchanged(), turbo.unchanged(), ours.repo.status())
	row("200 packages: no change, with an uncommitted edit that has passed", "turbo", t[0], t[1], 0.7)
	row("200 packages: no change, with an uncommitted edit that has passed", statusName, t[0], t[2], 0)
	ours.repo.memory("Memory for that, 200 packages", 100, "check", "--worktree")
	ours.edit()
	ours.repo.memory("Memory after another edit, 200 packages", 100, "check", "--worktree")
}

func (t tool) cold() trial {
	return func() time.Duration {
		t.repo.sh(t.forget)
		return t.repo.sh(t.install + " && " + t.check)
	}
}

// coldByHand runs the tests in two work trees, as in two checkouts. The second is installed after the first.
func coldByHand(first, second tool) trial {
	const tests = "tests() { for p in $(seq $1 $2); do (cd packages/p$p && npm run test); done; }\n"
	return func() time.Duration {
		first.repo.sh(first.forget)
		second.repo.sh(second.forget)
		inSecond := "(cd " + text.Shell(string(second.repo)) + " && " + npmInstall + " && tests 11 19) &\n"
		return first.repo.sh(tests + npmInstall + "\n" + inSecond + "tests 0 10\nwait $!")
	}
}

func (t tool) unchanged() trial { return func() time.Duration { return t.repo.sh(t.check) } }

func (t tool) edit() { t.repo.sh("echo // " + unique() + " >>packages/" + editedPackage + "/index.js") }

func (t tool) edited() trial {
	return func() time.Duration {
		t.edit()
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

// pushByHand does what the hook does by plain commands, and judges nothing.
func (t tool) pushByHand() trial {
	const script = `git pncc check --worktree
		git ls-remote origin
		git push -q origin 'refs/pncc/ledger/*:refs/pncc/ledger/*'
		git push -q`
	return func() time.Duration {
		t.edited()()
		t.repo.sh("git commit -qam Edit")
		return t.repo.sh(script)
	}
}
