package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Several tasks and the user do odd things with Git at once. Each step plants a token that
// names its actor, so that the test can see whose work has ended up where.

// oddGit are the shell functions for the actor $me, which plant the token $1.
const oddGit = `
note() { echo "$1" >"file-$1"; }
stashed() { note "$1"; git stash -qu; }
popped() { git stash -q; git stash pop -q || :; note "$1"; }
round_trip() { note "$1"; git stash -qu; git stash pop -q; }
save() { note "$1"; git add "file-$1"; git commit -qm "$1" "file-$1"; }
aside() { here=$(git rev-parse HEAD); git switch -q "$@"; save "$token"; git switch -qd "$here"; }
branched() { token=$1; aside -c "side-$1"; }
rival() { token=$1; if git rev-parse -q --verify rival; then aside rival; else aside -c rival; fi; }
advanced() { token=$1; if git rev-parse -q --verify shared; then aside shared; fi; }
deleted() { git branch -qD doomed || :; git tag -d doomed || :; note "$1"; }
tagged() { git tag -am "$1" "tag-$1"; }
configured() { git config odd.owner "$me"; git config --unset odd.doomed || :; note "$1"; }
pruned() { git reflog expire --expire=now HEAD || :; git gc -q --prune=now; note "$1"; }
unignored() { echo "# $1" >>.gitignore; grep -v env .gitignore >rules || :; mv rules .gitignore; }
`

var oddGitSteps = strings.Fields(
	"popped round_trip save branched rival advanced deleted tagged configured pruned stashed")

// oddGitScript returns a script of random steps, which notes each token that it has planted. Under one
// name, two actors' stashes could share a commit, which "gc --prune=now" may then take: see docs/durability.md.
func oddGitScript(random *rand.Rand, actor string) string {
	script := "export GIT_COMMITTER_NAME=" + actor + "; me=" + actor + oddGit
	for i := range 6 {
		token := fmt.Sprintf("token-%s-%d", actor, i)
		step := oddGitSteps[random.IntN(len(oddGitSteps))]
		script += fmt.Sprintf("%s %s >/dev/null\n", step, token)
		if step == "advanced" {
			script += "git rev-parse -q --verify shared >/dev/null && "
		}
		script += fmt.Sprintf("echo %s >>\"$WORK/planted\"\n", token)
	}
	return script
}

func tasksLeaveEachOtherAlone(t *testing.T, from, to int) {
	for seed := from; seed < to; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			tasksAndUserAtOnce(newRepo(t), rand.New(rand.NewPCG(uint64(seed), 1)))
		})
	}
}

func tasksAndUserAtOnce(repo place, random *rand.Rand) {
	t := repo.t
	repo.sh(oddGit + `echo .env >.gitignore; git add .; git commit -qm Rules; git branch shared
		git config odd.doomed true
		git switch -qc doomed; save doomed; git tag -am Doomed doomed; git switch -q main
		stashed token-user-first; echo canary >.env`)
	tasks := []string{"a", "b", "c"}
	for _, task := range tasks {
		// They start once all have their repositories, and end once the user has stopped.
		script := `echo >>"$WORK/ready"; until test -e "$WORK/go"; do sleep 0.05; done` + "\n" +
			oddGitScript(random, task) + "unignored token-" + task + "-last\n" +
			pausing + "git fsck --no-dangling; exit " + strconv.Itoa(random.IntN(3)/2*9)
		t.Log(strings.Replace(script, oddGit, "\n", 1))
		repo.write("../tasks/"+task, script)
	}
	batch := repo.start("batch", "--json", "../tasks", "--jobs=3", "--setup=echo canary >.env", "--",
		"sh", "-c", `eval "set -e; $(cat)" </dev/null`)
	repo.eventually("the tasks", func() bool { return countLines(filepath.Join(repo.root, "ready")) == len(tasks) })
	repo.sh(`touch "$WORK/go"; ` + oddGitScript(random, "user") + "deleted last; pruned last; git add file-*")
	const state = `git for-each-ref refs/heads refs/tags | grep -vE 'token-[abc]-|pncc/tasks|/rival$' || :
		git stash list --format=%H; cat .git/config .git/info/exclude; git status --porcelain; git rev-parse HEAD`
	left, rival := repo.sh(state), repo.git("for-each-ref", "refs/heads/rival")
	repo.at(".").write("resume", "")
	end := batch.wait()
	t.Log(end.stderr)

	recipeEqual(t, "the user's repository", repo.sh(state), left)
	if rival != "" {
		recipeEqual(t, "the user's branch", repo.git("for-each-ref", "refs/heads/rival"), rival)
	}
	requireNoCanary(repo, allObjects)
	isolateLeftNoTree(repo)
	repo.sh("git gc -q --prune=now; git fsck --no-dangling")
	for i, task := range tasks {
		t.Log(repo.pncc("inspect", "--output", "tasks/"+task).stdout)
		holder := end.field(fmt.Sprintf("tasks.%d.commit", i))
		if why := end.field(fmt.Sprintf("tasks.%d.message", i)); why != "null" && !strings.Contains(why, "with 9") {
			t.Fatalf("a step of %s has failed: %s", task, why)
		}
		if holder == "null" {
			holder = end.field(fmt.Sprintf("tasks.%d.salvage", i))
		}
		owners := repo.sh("git log -p -m " + holder + " | grep -oE 'token-[a-z]+-' | sort -u")
		repo.git("grep", "-q", "last", holder)
		recipeEqual(t, "whose work the commit of "+task+" holds", owners, "token-"+task+"-")
	}
	lost := repo.sh(`git rev-list --objects --no-object-names --all --indexed-objects $(git stash list --format=%H) |
		git cat-file --batch | grep -aoE 'token-[a-z]+-[0-9]' | sort -u >../found
		sort ../planted | comm -23 - ../found`)
	recipeEqual(t, "the tokens that are lost", lost, "")
}

func TestOddTreesSideBySide(t *testing.T) {
	t.Parallel()
	tasksLeaveEachOtherAlone(t, 0, 2)
}
