package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// recipeAgent stands in for codex. Its prompt is the task's name. It logs each
// start, and changes the tree in two steps, so that a kill can come between.
const recipeAgent = `#!/bin/sh
read -r task
echo "$task $PNCC_SESSION" >>"$WORK/starts"
echo "$task" >>begun
case $task in
*broken) exit 3 ;;
*limited) [ "$(grep -c "^$task " "$WORK/starts")" -gt 1 ] ||
	{ echo '{"code": "PROVIDER_RATE_LIMITED", "retryable": true}' >"$PNCC_RESULT"; exit 1; } ;;
esac
while [ -e "$WORK/hold" ]; do touch "$WORK/held"; sleep 0.05; done
echo "$task" >>ended
`

// recipeRepo is a repository in a world that has the scripts of the manual's
// recipes, each under the name in its first line, and the stand-in on its PATH.
func recipeRepo(t *testing.T) place {
	page, err := os.ReadFile(filepath.Join(projectDir, "docs", "recipes.md"))
	if err != nil {
		t.Fatal(err)
	}
	repo := newRepo(t)
	for _, block := range strings.Split(string(page), "```sh\n")[1:] {
		script, _, _ := strings.Cut(block, "```")
		repo.write("../"+strings.TrimSuffix(strings.Fields(script)[1], ":"), script)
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

func TestRecipeBatchSurvivesKills(t *testing.T) {
	t.Parallel()
	recipeKilledBatch(t, 10, 1)
}

// recipeKilledBatch kills the batch at random, and starts it again until it ends.
func recipeKilledBatch(t *testing.T, size int, seed uint64) {
	repo, random := recipeRepo(t), rand.New(rand.NewPCG(seed, 0))
	var tasks []string
	for i := range size {
		task := fmt.Sprintf("task-%02d", i)
		if i%10 == 3 {
			task += "-limited"
		}
		tasks = append(tasks, task)
		repo.write("../tasks/"+task, task+"\n")
	}
	kills := 0
	for round := 0; ; round++ {
		target := recipeStarts(repo) + 1 + random.IntN(3)
		batch := recipeStart(repo, "overnight.sh", "../tasks")
		ended := make(chan struct{})
		go func() { _ = batch.Wait(); close(ended) }()
		over := func() bool {
			select {
			case <-ended:
				return true
			default:
				return false
			}
		}
		// Timing the kill from a task's start keeps it among the tasks that are left.
		repo.eventually("the batch", func() bool { return over() || recipeStarts(repo) >= target })
		if time.Sleep(time.Duration(random.Int64N(int64(120 * time.Millisecond)))); !over() {
			batch.killGroup()
		}
		<-ended
		status := batch.ProcessState.ExitCode()
		if status == 0 {
			break
		} else if status < 0 {
			kills++
		}
		if said := batch.stderr.String(); strings.Contains(said, "REFUSED") || round > 5*size {
			t.Fatalf("round %d ended with %d:\n%s", round, status, said)
		}
	}
	resumed := recipeCheckBatch(repo, tasks)
	t.Logf("%d tasks, %d kills, %d starts, %d closed by checkpoint", size, kills, recipeStarts(repo), resumed)
	if kills == 0 {
		t.Fatal("the batch was never killed")
	}
}

// recipeCheckBatch requires one commit for each task, and that no task started
// again once a session had recorded its success. It counts the late checkpoints.
func recipeCheckBatch(repo place, tasks []string) (resumed int) {
	t := repo.t
	finished := map[string]bool{}
	for line := range strings.Lines(repo.sh(`cat "$WORK/starts"`)) {
		task, session, _ := strings.Cut(strings.TrimSpace(line), " ")
		if finished[task] {
			t.Fatalf("%s ran again after it had finished", task)
		}
		var journal []struct{ Type string }
		if err := json.Unmarshal([]byte(repo.pncc("inspect", "--json", session).field("journal")), &journal); err != nil {
			t.Fatal(err)
		}
		for _, event := range journal {
			if finished[task] = finished[task] || event.Type == "ORGAN_SUCCEEDED"; event.Type == "SESSION_RESUMED" {
				resumed++
			}
		}
	}
	all := strings.Join(tasks, "\n")
	for _, file := range []string{"begun", "ended"} {
		// One line a commit, in any order: a task that failed once is done later.
		recipeEqual(t, file, repo.sh("sort "+file), all)
		recipeEqual(t, "commits to "+file, repo.git("rev-list", "--count", "HEAD", "--", file), fmt.Sprint(len(tasks)))
	}
	recipeEqual(t, "commits", repo.git("rev-list", "--count", "HEAD"), fmt.Sprint(len(tasks)+1))
	recipeEqual(t, "status", repo.git("status", "--porcelain"), "")
	repo.pncc("verify", "--strict").exits(0)
	return resumed
}

// Random kills may miss a moment, so these two are aimed.
func TestRecipeBatchSettlesWhatAKillLeft(t *testing.T) {
	t.Parallel()
	repo := recipeRepo(t)
	repo.write("../tasks/a", "a\n")
	killWhenHeld := func() {
		batch := recipeStart(repo, "overnight.sh", "../tasks")
		repo.await("held")
		batch.killGroup()
		batch.wait()
		repo.sh("rm -f ../hold ../held .git/hooks/pre-commit")
	}
	repo.write("../hold", "")
	killWhenHeld()
	repo.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch \"$WORK/held\"\nwhile [ -e \"$0\" ]; do sleep 0.05; done\nexit 1\n")
	killWhenHeld()
	repo.write(".git/index.lock", "") // as a kill a moment earlier would have left it
	recipeStart(repo, "overnight.sh", "../tasks").wait().exits(0)
	recipeEqual(t, "late checkpoints", recipeCheckBatch(repo, []string{"a"}), 1)
	recipeEqual(t, "starts", recipeStarts(repo), 2)

	// A lasting failure holds up no other task, and is paid for once.
	repo.write("../tasks/b-broken", "b-broken\n")
	repo.write("../tasks/c", "c\n")
	for range 2 {
		recipeStart(repo, "overnight.sh", "../tasks").wait().exits(1).says("COMMAND_FAILED")
		recipeEqual(t, "starts", recipeStarts(repo), 4)
	}
	recipeEqual(t, "the work", repo.sh("cat begun"), "a\nc")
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
		git push -q origin main`)
	const branches = "git for-each-ref refs/heads; git ls-remote --heads origin"
	const traces = `git for-each-ref refs/pncc; git ls-remote origin 'refs/pncc/*'
		find .git -name '*pncc*' ! -path '.git/refs/*'; grep -rls pncc .git/config .git/hooks || true`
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
