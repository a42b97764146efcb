package e2e

import (
	"slices"
	"strings"
)

// A crashScenario is a command to interrupt, and the world that it starts in.
type crashScenario struct {
	name string
	// prepare adds to the world of crashWorld.
	prepare func(repo place)
	// victim is interrupted. It defaults to request.
	victim []string
	// asked counts the new attempts that the victim asks for.
	asked int
	// request is what the user repeats afterwards, and exit how that must end.
	request []string
	exit    int
	// between is what happens elsewhere before the user comes back.
	between func(repo place)
	// check proves the state that the user ends in.
	check func(repo place)
}

// The commands of the scenarios name their session in $WORK/count. Their work is
// an empty file that names it too, and that even a full disk has room for.
const (
	crashCount = `echo $PNCC_SESSION >>"$WORK/count"`
	crashWork  = crashCount + `; : >work-$PNCC_SESSION`
	// crashOwnRefs leaves more work on a branch, in a stash and in an ignored file.
	crashOwnRefs = `s=$PNCC_SESSION; git switch -qc side-$s; : >branch-$s; git add .; git commit -qm Side
		git switch -qd HEAD~; : >stash-$s; git stash -qu
		echo ignored-$s >>"$(git rev-parse --git-path info/exclude)"; : >ignored-$s; `
)

func crashRun(script string, flags ...string) []string {
	return slices.Concat([]string{"run", "--json", "--no-wait"}, flags, []string{"--", "sh", "-c", script})
}

func crashScenarios() []crashScenario {
	remote := crashRun(crashWork, "--id", "job", "--remote", "origin", "--share", "--restore")
	return append(crashPruneScenarios(), []crashScenario{
		{name: "success", request: crashRun(crashWork, "--id", "job"), check: crashCommittedOn("HEAD")},
		{name: "no-id", request: crashRun(crashWork+"; echo answer", "--keep-output", "--record-args"), check: crashCommittedOn("HEAD")},
		{name: "failure", request: crashRun(crashCount+"; exit 3", "--id", "job"), exit: 3, check: crashUnchanged},
		{name: "rollback", request: crashRun(crashWork+"; rm README; exit 3", "--id", "job", "--rollback"), exit: 3, check: crashUnchanged},
		{name: "isolate", request: crashRun(crashWork, "--id", "job", "--isolate"), check: crashCommittedOn("HEAD")},
		{name: "branch", request: crashRun(crashWork, "--id", "job", "--isolate", "--branch", "topic"), check: crashCommittedOn("topic")},
		{
			name: "own-refs", check: crashKeptRefs,
			request: crashRun(crashOwnRefs+crashWork, "--id", "job", "--branch", "topic"),
		},
		{
			name: "own-refs-failure", exit: 3, check: crashKeptRefs,
			request: crashRun(crashOwnRefs+crashWork+"; exit 3", "--id", "job", "--isolate"),
		},
		{name: "remote", prepare: crashAddRemote, request: remote, check: func(repo place) {
			crashCommittedOn("HEAD")(repo)
			repo.at("other").pncc(remote...).exits(0).has("replayed=true")
		}},
		{name: "rival", prepare: crashAddRemote, request: remote, check: crashCommittedOn("HEAD"), between: func(repo place) {
			if end := repo.at("other").pncc(remote...); end.exit != 0 {
				end.exits(125).has("code=LEASE_HELD")
			}
		}},
		{
			name: "recover", victim: []string{"recover", "--json"}, request: crashRun(crashWork, "--id", "job"), check: crashCommittedOn("HEAD"),
			prepare: func(repo place) {
				crashRefusedBy(repo, "reference-transaction", `[ $1 != prepared ] || ! grep -q refs/pncc/ledger/`, crashRun(crashWork, "--id", "job"))
				repo.pncc("inspect", "--json", "job").has("verdict=UNBOUND")
			},
		},
		{
			name: "checkpoint", victim: []string{"checkpoint", "--json", "job"}, request: crashRun(crashWork, "--id", "job"), check: crashCommittedOn("HEAD"),
			prepare: func(repo place) { crashRefusedBy(repo, "pre-commit", "false", crashRun(crashWork, "--id", "job")) },
		},
		{
			name: "abandon", asked: 1, victim: []string{"abandon", "--json", "--rollback", "job"}, request: crashRun(crashWork, "--id", "job"), check: crashCommittedOn("HEAD"),
			prepare: func(repo place) { crashRefusedBy(repo, "pre-commit", "false", crashRun(crashWork, "--id", "job")) },
		},
		{name: "check", prepare: crashAddCheck, request: []string{"check", "--json"}, check: crashChecked("HEAD")},
		{name: "check-elsewhere", request: []string{"check", "--json", "--rev", "HEAD^", "--policy", "HEAD"}, prepare: crashAddCheck, check: crashChecked("HEAD^")},
		{name: "check-lasting", request: []string{"check", "--json"}, check: crashChecked("HEAD"),
			prepare: func(repo place) {
				repo.write(".pncc.toml", "[check.test]\nrun = 'sleep 1.2'\n[gate]\nrequire = ['test']\n")
				repo.sh("git add -A && git commit -qm 'Add a check'")
			},
		},
		{name: "check-kept", prepare: crashAddKeptCheck, request: []string{"check", "--json"}, check: crashChecked("HEAD")},
		{name: "check-draft", victim: []string{"check", "--json", "--worktree"}, request: []string{"check", "--json"}, check: crashChecked("HEAD"),
			prepare: func(repo place) {
				crashAddKeptCheck(repo)
				repo.pncc("check").exits(0)
				repo.sh("echo 2 >lock && echo 2 >source")
			},
			between: func(repo place) { repo.git("commit", "-qam", "Change") },
		},
		{name: "check-bind-draft", request: []string{"check", "--json"},
			prepare: func(repo place) {
				crashAddKeptCheck(repo)
				repo.sh("echo more >>README && git pncc check --worktree && git commit -qam More")
			},
			check: func(repo place) {
				crashChecked("HEAD")(repo)
				repo.ran(1)
			},
		},
		{name: "sync", request: []string{"sync", "--json"}, check: crashLedgersEqual, prepare: func(repo place) {
			crashAddRemote(repo)
			// The same request on both sides makes a shard that needs a merge.
			repo.at("other").sh("git pncc run --id earlier -- true && git pncc run --id theirs -- true && git pncc sync")
			repo.pncc("run", "--id", "ours", "--", "true").exits(0)
		}},
		{
			name: "publish", request: []string{"publish", "--json"},
			prepare: func(repo place) {
				crashAddCheck(repo)
				crashAddRemote(repo)
				repo.sh("echo more >>README && git commit -qam More")
			},
			check: func(repo place) {
				repo.sh(`test $(git rev-parse HEAD) = $(git -C ../remote.git rev-parse main)`)
				crashLedgersEqual(repo)
			},
		},
	}...)
}

// crashScenariosNamed picks scenarios for the quick suite.
func crashScenariosNamed(names ...string) []crashScenario {
	return slices.DeleteFunc(crashScenarios(), func(s crashScenario) bool { return !slices.Contains(names, s.name) })
}

func crashAddRemote(repo place) {
	repo.sh("git clone -q --template= --bare . ../remote.git && git remote add origin ../remote.git && git clone -q --template= ../remote.git ../other")
}

func crashAddCheck(repo place) {
	repo.write(".pncc.toml", "[check.test]\nrun = 'test -f README'\n[gate]\nrequire = ['test']\n")
	repo.sh("git add -A && git commit -qm 'Add a check'")
}

// crashAddKeptCheck adds a check that fails if its setup is stale or half done.
func crashAddKeptCheck(repo place) {
	repo.write(".pncc.toml", `version = 2
[check.test]
setup = "test ! -e installed && cp lock installed"
setup_paths = ["lock"]
run = '`+count+`; cmp installed source && test ! -e junk && touch junk'
[gate]
require = ["test"]
`)
	repo.sh("echo 1 >lock && echo 1 >source && git add -A && git commit -qm 'Add a check'")
}

// crashRefusedBy leaves the session of a request open, by way of a hook.
func crashRefusedBy(repo place, hook, script string, request []string) {
	repo.write(".git/hooks/"+hook, "#!/bin/sh\n"+script+"\n")
	repo.pncc(request...).exits(125)
	repo.sh("rm .git/hooks/" + hook)
}

// crashCommittedOn requires one checkpoint on top of the first commit, with the
// work of the last attempt and of no other.
func crashCommittedOn(rev string) func(place) {
	return func(repo place) {
		repo.t.Helper()
		ran := crashExecutions(repo)
		want := []string{"work-" + ran[len(ran)-1], "README"}
		if got := strings.Fields(repo.git("log", "--format=", "--name-only", "--always", rev)); !slices.Equal(got, want) || repo.git("rev-list", "--count", rev) != "2" {
			repo.t.Fatalf("want two commits that add %q, but:\n%s", want, repo.git("log", "--stat", rev))
		}
	}
}

// crashKeptRefs requires all that crashOwnRefs has left in each execution, and no stash of the user's.
func crashKeptRefs(repo place) {
	repo.t.Helper()
	repo.pncc("recover")
	for _, session := range crashExecutions(repo) {
		repo.with("s=" + session).sh(`git log --all -m --format= --name-only >../kept
			grep branch-$s ../kept; grep stash-$s ../kept; find "$HOME" -name ignored-$s | grep .
			test -z "$(git stash list)"; git fsck --no-dangling`)
	}
}

func crashUnchanged(repo place) {
	repo.sh(`test "$(git rev-list --count HEAD) $(git status --porcelain)" = "1 "`)
}

func crashChecked(rev string) func(place) {
	return func(repo place) { repo.pncc("verify", "--rev", rev, "--policy", "HEAD").exits(0) }
}

// crashLedgersEqual requires that a sync leaves the same ledger on both sides.
func crashLedgersEqual(repo place) {
	repo.t.Helper()
	repo.pncc("sync").exits(0)
	if ours, theirs := repo.git("for-each-ref", "refs/pncc/ledger"), repo.at("remote.git").git("for-each-ref", "refs/pncc/ledger"); ours != theirs {
		repo.t.Fatalf("the ledger here is\n%s\nand the remote's is\n%s", ours, theirs)
	}
}
