package e2e

import (
	"path/filepath"
	"regexp"
	"testing"
)

// recipeAgent stands in for codex. Its prompt is the task's name. It logs each
// start, and changes the tree in two steps, so that a kill can come between.
const recipeAgent = `#!/bin/sh
read -r task
echo "$task $PNCC_SESSION" >>"$WORK/starts"
echo "$task" >>begun
case $task in *broken) exit 3 ;; esac
echo '{"usage": {"input_tokens": 1200}}' >"$PNCC_RESULT"
while [ -e "$WORK/hold" ]; do touch "$WORK/held"; sleep 0.05; done
echo "$task" >>ended
`

// recipeRepo is a repository in a world that has the scripts of the manual's
// recipes, each under the name in its first line, and the stand-in on its PATH.
func recipeRepo(t *testing.T) place {
	repo := newRepo(t)
	manual := repo.sh(`cat "$PROJECT"/docs/*.md`)
	for _, script := range regexp.MustCompile("(?s)```sh\n(# ([a-z-]+\\.sh).*?)```").FindAllStringSubmatch(manual, -1) {
		repo.write("../"+script[2], script[1])
	}
	repo.write("../bin/codex", recipeAgent)
	return repo.with("PATH=" + filepath.Join(repo.root, "bin") + ":" + repo.sh("echo $PATH"))
}

func recipeStart(at place, script string, args ...string) *process {
	return at.command("sh", append([]string{filepath.Join(at.root, script)}, args...)...).start()
}

func recipeStarts(repo place) int { return countLines(filepath.Join(repo.root, "starts")) }

func recipeEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestRecipeNightEndsInBranches(t *testing.T) {
	t.Parallel()
	repo := recipeRepo(t)
	repo.write(".pncc.toml", "[check.test]\nrun = 'test -s ended'\n[gate]\nrequire = ['test']\n")
	repo.write("tasks/a.md", "a\n")
	repo.write("tasks/b.md", "b-broken\n")
	repo.sh("git add -A && git commit -qm Tasks && git clone -q --bare . ../remote.git && git remote add origin ../remote.git")
	for range 2 {
		recipeStart(repo, "overnight.sh").wait().exits(1)
		recipeEqual(t, "starts", recipeStarts(repo), 2)
	}
	recipeEqual(t, "the pushed work", repo.at("remote.git").git("show", "pncc/tasks/a:ended"), "a")
	repo.at("remote.git").pncc("verify", "--range", "main..pncc/tasks/a").exits(0)
}

func TestRecipeNightPushesWhatTheGateAllows(t *testing.T) {
	t.Parallel()
	repo := recipeRepo(t)
	repo.write(".pncc.toml", "[check.test]\nrun = '! grep -s bad ended'\n[gate]\nrequire = ['test']\n")
	repo.write("tasks/a.md", "bad\n")
	repo.write("tasks/b.md", "good\n")
	repo.sh(`git add -A && git commit -qm Tasks && git clone -q --bare . ../remote.git && git remote add origin ../remote.git
		git pncc hooks install`)
	recipeStart(repo, "overnight.sh").wait().exits(1).says("the push is refused")
	recipeEqual(t, "the pushed branches", repo.at("remote.git").git("for-each-ref", "--format=%(refname)", "refs/heads/pncc"), "refs/heads/pncc/tasks/b")
}

func TestRecipeJobIsSafeToRerun(t *testing.T) {
	t.Parallel()
	repo := recipeRepo(t)
	repo.write("tasks/fix", "fix\n")
	repo.sh("git add -A && git commit -qm Task && git clone -q --bare . ../remote.git")
	runner := func(name, runID string) place {
		repo.git("clone", "-q", "--depth=1", "file://"+repo.root+"/remote.git", "../"+name)
		return repo.at(name).with("TASK=fix", "RUN_ID="+runID)
	}

	// The first runner dies while the agent works. Another job may not take over.
	repo.write("../hold", "")
	job := recipeStart(runner("first", "7"), "agent-job.sh")
	repo.await("held")
	job.killGroup()
	job.wait()
	repo.sh("rm ../hold")
	recipeStart(runner("stranger", "8").with("PNCC_NO_WAIT=true"), "agent-job.sh").wait().exits(125).says("LEASE_HELD")
	recipeEqual(t, "starts", recipeStarts(repo), 1)

	// Its own re-run does, and then fails to push the branch.
	repo.write("../remote.git/hooks/update", "#!/bin/sh\n[ \"$1\" != refs/heads/agent/fix ]\n")
	second := runner("second", "7")
	recipeStart(second, "agent-job.sh").wait().exits(1).says("SUCCEEDED")
	repo.sh("rm ../remote.git/hooks/update")

	// The next re-run pushes that very commit, without the agent.
	recipeStart(runner("third", "7"), "agent-job.sh").wait().exits(0).says("replayed")
	recipeEqual(t, "starts", recipeStarts(repo), 2)
	recipeEqual(t, "the branch", repo.at("remote.git").git("rev-parse", "agent/fix"), second.git("rev-parse", "HEAD"))
}

func TestRecipeRemovalLeavesOnlyTheCommits(t *testing.T) {
	t.Parallel()
	repo := recipeRepo(t)
	repo.sh(`git clone -q --bare . ../remote.git && git remote add origin ../remote.git
		git pncc hooks install
		git config pncc.keepOutput true
		git pncc run --remote origin --share -- sh -c 'echo made | tee made'
		git worktree add -q ../linked && (cd ../linked && git pncc run --rollback -- sh -c 'touch half; exit 1' || true)
		git push -q origin main
		git -C ../linked pncc init --agent claude`)
	const branches = "git for-each-ref refs/heads; git ls-remote --heads origin"
	const traces = `git for-each-ref refs/pncc; git ls-remote origin 'refs/pncc/*'
		find .git -name '*pncc*' ! -path '.git/refs/*'; grep -rls pncc .git/config .git/hooks ../linked/.claude || true`
	before := repo.sh(branches)
	if repo.sh(traces) == "" {
		t.Fatal("there is nothing to remove")
	}
	for range 2 {
		recipeStart(repo, "remove-here.sh").wait().exits(0)
		recipeStart(repo, "remove-there.sh", "origin").wait().exits(0)
		recipeEqual(t, "traces", repo.sh(traces), "")
	}
	recipeEqual(t, "branches", repo.sh(branches), before)
	repo.git("fsck", "--strict")
}
