//go:build sweep

package e2e

import (
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// firstRelease is the commit of the release that wrote format 1.
const firstRelease = "f4420a4b43db4f79a930440d0afcbb8ce5b6eea9"

// firstReleaseDir builds that release from the project's history, and returns its folder.
var firstReleaseDir = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(binDir, "first-release")
	const script = `mkdir "$1" && git archive "$2" | tar -x -C "$1" && cd "$1" && go build -buildvcs=false -o git-pncc .`
	build := exec.Command("sh", "-ec", script, "sh", dir, firstRelease)
	build.Dir = projectDir
	return dir, build.Run()
})

// mixedTeam returns two clones of one server: old uses the first release, and current this one.
func mixedTeam(t *testing.T) (old, current place) {
	t.Helper()
	dir, err := firstReleaseDir()
	if err != nil {
		t.Fatalf("the first release cannot be built, which needs the project's whole history: %v", err)
	}
	repo := newRepo(t)
	repo.write(".pncc.toml", "[check.test]\nrun = '"+count+"; test ! -e bad'\npaths = ['.']\n[gate]\nrequire = ['test']\nattribution = 'exact'\n")
	repo.sh("git add -A && git commit -qm Policy && git clone -q --bare . ../server.git && git clone -q ../server.git ../old && git clone -q ../server.git ../new")
	return repo.at("old").with("PATH=" + dir + ":" + repo.sh("echo $PATH")), repo.at("new")
}

func TestSweepFirstReleaseSharesALedger(t *testing.T) {
	t.Parallel()
	old, current := mixedTeam(t)
	old.sh("! git pncc status && git pncc hooks install")
	current.sh("git pncc hooks install")

	// What each release stores, the other verifies and replays.
	for i, pair := range [][2]place{{old, current}, {current, old}} {
		writer, reader := pair[0], pair[1]
		run := "git pncc run --remote origin --share --restore --keep-output --id job" + string(rune('a'+i)) + ` -- sh -c '` + count + `; echo said; echo more >>README'`
		writer.sh(run + " && git push -q")
		if said := reader.sh(run); said != "said" {
			t.Fatalf("the replay printed %q", said)
		}
		reader.sh("git pull -q && git pncc fetch && git pncc verify --strict && git pncc verify --range HEAD~..HEAD && git pncc check")
		reader.ran(2 * (i + 1))
	}

	// The first release takes a pass that began as a draft, and a publication.
	current.sh("echo more >>README && git pncc check --worktree && git commit -qam More && git pncc publish origin")
	old.sh("git pull -q && git pncc verify --fetch --strict && git pncc check && git pncc publish origin")
	old.ran(6) // The readback ran the check once more.
}

func TestSweepFirstReleaseLeavesARepositoryThatWorks(t *testing.T) {
	t.Parallel()
	old, current := mixedTeam(t)
	old.sh(`git pncc hooks install && git -C ../server.git pncc hooks install --server
		! git pncc run --id failed -- sh -c 'exit 3'
		printf '#!/bin/sh\nexit 1\n' >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit
		! git pncc run --id open -- sh -c 'echo work >>README'
		rm .git/hooks/pre-commit`)

	// The same repository, with its hooks and its open session, after the upgrade.
	upgraded := current.at("old")
	upgraded.pncc("checkpoint", "open").exits(0)
	upgraded.pncc("inspect", "--json", "failed").exits(0).has("verdict=BOUND", "receipt.exit_code=3")
	upgraded.sh("git push -q && git pncc doctor")
	upgraded.sh("touch bad && git add bad && git commit -qm Bad")
	upgraded.command("git", "push", "-q").start().wait().exits(1).says("CHECK_FAILED")
	upgraded.command("git", "push", "-q", "--no-verify").start().wait().exits(1).says("CHECK_")
	old.sh("git pncc verify --strict")
}

func TestSweepFirstReleaseRefusesVersion2(t *testing.T) {
	t.Parallel()
	old, current := mixedTeam(t)
	current.write(".pncc.toml", "version = 2\n[check.test]\nrun = 'true'\n")
	current.sh("git commit -qam 'Version 2' && git pncc check && git push -q && git pncc push")
	old.sh("git pull -q")
	old.command("git", "pncc", "check").start().wait().exits(125).says("POLICY_INVALID")
}
