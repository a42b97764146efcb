package e2e

import (
	"strconv"
	"strings"
	"testing"
)

// isolateLeftovers lists the trees, Git directories and pins of isolated runs.
func isolateLeftovers(p place) string {
	p.t.Helper()
	return p.sh(`git for-each-ref refs/pncc/pin
		ls "$TMPDIR" .git/pncc .git/worktrees 2>/dev/null | grep 'pncc-[0-9a-f]*-' | grep -v result || true`)
}

func isolateLeftNoTree(p place) {
	p.t.Helper()
	if left := isolateLeftovers(p); left != "" {
		p.t.Fatalf("left behind: %s", left)
	}
}

func TestIsolateCrashLosesNoWork(t *testing.T) {
	t.Parallel()
	const script = "echo committed >a; git add a; git commit -qm A; echo loose >b; " + attemptGate
	for name, c := range map[string]struct {
		meanwhile string
		next      []string
		saved     string
	}{
		"abandon":     {"", []string{"abandon", "a"}, "committed loose"},
		"retry":       {"", attemptArgs(script, "--id", "a", "--branch", "new", "--retry"), "committed loose"},
		"another run": {"", attemptArgs("true", "--isolate"), "committed loose"},
		"reboot":      {`rm -rf "$TMPDIR"/pncc-*`, []string{"abandon", "a"}, "committed"},
		"reboot on an unborn branch": {
			`cd "$TMPDIR"/pncc-*/; git checkout -q --orphan fresh; git add b; cd; rm -rf "$TMPDIR"/pncc-*`,
			[]string{"abandon", "a"}, "committed loose",
		},
		"reboot after git add": {
			`git -C "$TMPDIR"/pncc-*/ add b; rm -rf "$TMPDIR"/pncc-*`, []string{"abandon", "a"}, "committed loose",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			session := attemptCrash(repo, script, "--id", "a", "--branch", "new")
			repo.pncc(attemptArgs(script, "--id", "a", "--branch", "new")...).exits(125).has("code=SESSION_INTERRUPTED")
			attemptOpen(repo)
			repo.sh(c.meanwhile)
			repo.pncc(c.next...).exits(0).says("refs/pncc/salvage/" + session)
			isolateLeftNoTree(repo)
			saved := repo.sh("git gc -q --prune=now; git grep -h . refs/pncc/salvage/" + session + " -- a b; git status --porcelain")
			if strings.Join(strings.Fields(saved), " ") != c.saved {
				t.Fatalf("saved %q, want %q", saved, c.saved)
			}
		})
	}
}

func TestIsolateKeepsASubmodulesCommitsAfterAReboot(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.sh(`git config --global protocol.file.allow always; git clone -q . ../lib
		git submodule -q add ../lib used; git submodule -q add ../lib unused; git commit -qm Libraries`)
	const script = "echo staged >a; git add a; git -C used commit -q --allow-empty -m Precious; " + attemptGate
	session := attemptCrash(repo, script, "--id", "a", "--isolate")
	attemptOpen(repo)
	repo.sh(`rm -rf "$TMPDIR"/pncc-*`)
	repo.pncc("abandon", "a").exits(0).says("modules/used")
	repo.sh(`kept=$(echo "$PWD"/.git/pncc/pncc-*/modules/used); git -C used fetch -q "$kept" HEAD
		git -C used log -1 FETCH_HEAD | grep -q Precious; rm -rf "$kept"; git pncc recover`)
	recipeEqual(t, "the work", repo.git("show", "refs/pncc/salvage/"+session+":a"), "staged")
	isolateLeftNoTree(repo)
}

func TestIsolateKeepsATreeThatGitCannotRead(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.pncc(attemptArgs("rm .git; echo precious >work; exit 3", "--id", "a", "--isolate")...).exits(3).says("is kept")
	repo.pncc("abandon", "a").exits(0)
	repo.sh(`grep precious "$TMPDIR"/pncc-*/work`)
}

func TestIsolateRollsBackWhateverAHookSays(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.write(".git/hooks/reference-transaction", "#!/bin/sh\n! grep -q HEAD\n")
	end := repo.pncc(attemptArgs("echo precious >work; exit 3", "--id", "a", "--isolate")...).exits(3)
	repo.pncc("inspect", "--json", "a").has("verdict=BOUND")
	recipeEqual(t, "the work", repo.git("show", "refs/pncc/salvage/"+end.field("session")+":work"), "precious")
	isolateLeftNoTree(repo)
}

func TestIsolateSavesAKeptTreeOnceTheCauseIsMended(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ fault, mend string }{
		"a filter fails": {
			"echo 'work filter=odd' >.git/info/attributes; git config filter.odd.required true",
			"git config filter.odd.clean cat; git config filter.odd.smudge cat",
		},
		"the salvage is vetoed": {
			`cd .git/hooks; printf '#!/bin/sh\n! grep -q salvage' >reference-transaction; chmod +x ref*`,
			"rm .git/hooks/reference-transaction",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			repo.sh(c.fault)
			end := repo.pncc(attemptArgs("echo precious >work; exit 3", "--isolate")...).exits(3).says("is kept")
			if strings.Contains(end.stderr, "work is saved") {
				t.Fatalf("nothing is saved yet, but %v", end)
			}
			repo.sh(c.mend)
			repo.pncc("recover").says("work is saved")
			recipeEqual(t, "the work", repo.git("show", "refs/pncc/salvage/"+end.field("session")+":work"), "precious")
			isolateLeftNoTree(repo)
		})
	}
}

// The command's Git does not store an object that it can borrow, even one that no ref holds.
func TestIsolateBesideAPruneOfWhatTheCommandHasReused(t *testing.T) {
	t.Parallel()
	const script = `git switch -qc side; echo reused >file; git add file; git commit -qm Side; git switch -qd HEAD~
		echo precious >work; git -C "$WORK/repo" gc -q $PRUNE; exit 3`
	repo := newRepo(t)
	repo.sh(`id=$(echo reused | git hash-object -w --stdin)
		touch -t 202001010000 .git/objects/$(echo $id | sed 's|..|&/|')`)
	end := repo.pncc(attemptArgs(script, "--id", "plain", "--isolate")...).exits(3)
	repo.sh("git log -p -m refs/pncc/salvage/" + end.field("session") + " | grep -q reused")
	isolateLeftNoTree(repo)

	repo.git("update-ref", "-d", "refs/pncc/salvage/"+end.field("session"))
	end = repo.with("PRUNE=--prune=now").pncc(attemptArgs(script, "--id", "now", "--isolate")...)
	end.exits(3).says("is kept", "delete the tree and its repository")
	recipeEqual(t, "the work", repo.git("show", "refs/pncc/salvage/"+end.field("session")+":work"), "precious")
	repo.sh(`rm -rf "$TMPDIR"/pncc-*/ .git/pncc/pncc-*; git pncc recover; git fsck --no-dangling`)
	isolateLeftNoTree(repo)
}

func TestIsolateCrashInSetupLeavesNothing(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	running := attemptStart(repo, "true", "--isolate", "--setup", "touch junk; "+attemptGate)
	running.killGroup()
	running.wait()
	repo.pncc(attemptArgs("true", "--isolate")...).exits(0).has("replayed=false")
	isolateLeftNoTree(repo)
}

func TestIsolateAgentsWorkSideBySide(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	var agents []*process
	for i := range 8 {
		name := "agent-" + strconv.Itoa(i)
		agents = append(agents, repo.start(attemptArgs("touch "+name+"; "+attemptGate, "--branch", name)...))
	}
	repo.eventually("all to run at once", func() bool { return countLines(repo.root+"/count") == len(agents) })
	attemptOpen(repo)
	for i, agent := range agents {
		name := "agent-" + strconv.Itoa(i)
		agent.wait().exits(0)
		if repo.git("diff", "--name-only", "main", name, "--") != name {
			t.Fatalf("the branch %s does not hold just its own work", name)
		}
	}
	isolateLeftNoTree(repo)
}

func TestIsolateDuplicatesLandOnce(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	var racers []*process
	for range 8 {
		racers = append(racers, repo.start(attemptArgs(count+"; touch new", "--isolate")...))
	}
	for _, racer := range racers {
		racer.wait().exits(0)
	}
	repo.ran(1)
	isolateLeftNoTree(repo)
}

// The second release gave an isolated session a linked work tree, and noted no more than this.
func TestIsolateFinishesASessionOfTheSecondRelease(t *testing.T) {
	t.Parallel()
	const asLinkedTree = `top=$(cd "$TMPDIR"/pncc-* && pwd); name=${top##*/}; id=${name#pncc-}
		rm -rf "$top" ".git/pncc/$name"; git update-ref -d "refs/pncc/pin/$id"
		git worktree add -q --detach "$top"
		printf '{"CommonDir":"%s","GitDir":"%s","Top":"%s","Isolated":true,"Home":"%s","LandOn":"refs/heads/main"}' \
			"$PWD/.git" "$PWD/.git/worktrees/$name" "$top" "$PWD" >".git/pncc/session-$id"
		cd "$top"; echo committed >a; git add a; git commit -qnm A; echo loose >b; touch "$WORK/allow"
		`
	const salvage = "$(git for-each-ref --format='%(refname)' refs/pncc/salvage)"
	for name, c := range map[string]struct{ meanwhile, command, holder, saved string }{
		"checkpoint": {"", "checkpoint", "HEAD", "committed\nloose"},
		"abandon":    {"", "abandon", salvage, "committed\nloose"},
		"reboot":     {`rm -rf "$top"`, "abandon", salvage, "committed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			repo.sh(workRefusingHook)
			repo.runScript("touch b", "--isolate").exits(125).has("code=CHECKPOINT_FAILED")
			repo.sh(asLinkedTree + c.meanwhile)
			repo.pncc(c.command, "job").exits(0)
			recipeEqual(t, "the work", repo.sh("git grep -h . "+c.holder+" -- a b"), c.saved)
			isolateLeftNoTree(repo)
		})
	}
}
