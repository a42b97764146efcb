package e2e

import (
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

// heldAgent writes its work, and goes on only once $WORK/hold-TASK is gone.
const heldAgent = `read -r task
echo "$task" >>"$WORK/starts"
echo "$task" >work
while [ -e "$WORK/hold-$task" ]; do touch "$WORK/held-$task"; sleep 0.02; done
[ "$task" != broken ]
`

// newBatch returns a repository with these tasks beside it, and a maker of the batch's arguments.
func newBatch(t *testing.T, tasks ...string) (place, func(flags ...string) []string) {
	repo := newRepo(t)
	repo.write("../agent", heldAgent)
	for _, task := range tasks {
		repo.write("../tasks/"+task, task+"\n")
	}
	return repo, func(flags ...string) []string {
		return slices.Concat([]string{"batch", "--json", "../tasks"}, flags, []string{"--", "sh", filepath.Join(repo.root, "agent")})
	}
}

func TestBatchCancelsItsTasksOnASignal(t *testing.T) {
	t.Parallel()
	// A terminal signals the whole process group, and kill the batch alone.
	for name, sign := range map[string]int{"group": -1, "batch": 1} {
		t.Run(name, func(t *testing.T) {
			repo, args := newBatch(t, "a", "b", "c")
			repo.sh("touch ../hold-a ../hold-b")
			batch := repo.start(args("--jobs=2")...)
			repo.await("held-a")
			repo.await("held-b")
			_ = syscall.Kill(sign*batch.Process.Pid, syscall.SIGINT)
			end := batch.wait().exits(1).says("0 of 3 done", "--retry-on CANCELLED").
				has("tasks.0.code=CANCELLED", "tasks.1.state=failed", "tasks.2.state=not_started")
			repo.pncc("inspect", "--json", "tasks/a").has("verdict=BOUND", "receipt.error.code=CANCELLED")
			recipeEqual(t, "the salvage", repo.git("show", end.field("tasks.1.salvage")+":work"), "b")
			recipeEqual(t, "temporary files", repo.sh(`ls -A "$TMPDIR"`), "")

			repo.sh("rm ../hold-*")
			repo.pncc(args()...).exits(1).has("total.done=1")
			repo.pncc(args("--retry-on=CANCELLED")...).exits(0)
			recipeEqual(t, "starts", recipeStarts(repo), 5)
		})
	}
}

func TestBatchRepeatsAnInterruptedTaskOnlyOnRequest(t *testing.T) {
	t.Parallel()
	repo, args := newBatch(t, "a", "b")
	repo.write("../hold-a", "")
	batch := repo.start(args()...)
	repo.await("held-a")
	batch.killGroup()
	batch.wait()
	repo.sh("rm ../hold-a")

	end := repo.pncc(args()...).exits(1).has("tasks.0.state=interrupted", "tasks.0.code=SESSION_INTERRUPTED", "tasks.1.state=done")
	recipeEqual(t, "the salvage", repo.git("show", end.field("tasks.0.salvage")+":work"), "a")
	recipeEqual(t, "starts", recipeStarts(repo), 2)
	repo.pncc(args("--retry-on=SESSION_INTERRUPTED")...).exits(0)
	recipeEqual(t, "starts", recipeStarts(repo), 3)
}

func TestBatchWaitsForAChildThatOutlivedItsBatch(t *testing.T) {
	t.Parallel()
	repo, args := newBatch(t, "a", "b")
	repo.write("../hold-a", "")
	first := repo.start(args()...)
	t.Cleanup(first.killGroup)
	repo.await("held-a")
	_ = first.Process.Kill()
	first.wait()

	second := repo.start(args("--jobs=2", "--retry")...)
	repo.eventually("the other task", func() bool { return recipeStarts(repo) == 2 })
	repo.sh("rm ../hold-a")
	second.wait().exits(0).says("a: waiting for session")
	recipeEqual(t, "starts", recipeStarts(repo), 2)
}

func TestBatchClosesASessionWhoseCommandHadEnded(t *testing.T) {
	t.Parallel()
	repo, args := newBatch(t, "a", "broken")
	// The one stops at its commit, and the other where its work is salvaged.
	repo.write(".git/hooks/pre-commit", `#!/bin/sh
touch "$WORK/held-a"
while [ -e "$WORK/repo/.git/hooks/pre-commit" ]; do sleep 0.02; done
exit 1
`)
	repo.write(".git/hooks/reference-transaction", `#!/bin/sh
grep -q refs/pncc/salvage/ && [ "$1" = prepared ] || exit 0
touch "$WORK/salvaging"
while [ -e "$0" ]; do sleep 0.02; done
`)
	// A stalled ref transaction holds up every other, so the salvage comes last.
	repo.write("../hold-broken", "")
	batch := repo.start(args("--jobs=2")...)
	repo.await("held-a")
	repo.sh("rm ../hold-broken")
	repo.await("salvaging")
	batch.killGroup()
	repo.sh("rm .git/hooks/pre-commit .git/hooks/reference-transaction")
	batch.wait()

	end := repo.pncc(args()...).exits(1).says("a: closed session", "broken: closed session").
		has("tasks.0.state=done", "tasks.1.state=failed", "tasks.1.code=COMMAND_FAILED")
	recipeEqual(t, "starts", recipeStarts(repo), 2)
	recipeEqual(t, "the work", repo.git("show", "pncc/tasks/a:work"), "a")
	recipeEqual(t, "the salvage", repo.git("show", end.field("tasks.1.salvage")+":work"), "broken")
	repo.pncc("inspect", "--json", "tasks/broken").has("verdict=BOUND")
	repo.pncc("verify", "--strict").exits(0)
}

func TestBatchIsSharedByClaims(t *testing.T) {
	t.Parallel()
	repo, args := newBatch(t, "a", "b")
	repo.write(".pncc.toml", "[check.test]\nrun = 'echo >>\"$WORK/checks\"; test -s work'\n[gate]\nrequire = ['test']\n")
	repo.sh(`git add -A && git commit -qm Policy && git clone -q --bare . ../remote.git
		git remote add origin ../remote.git && git clone -q ../remote.git ../other`)
	other := repo.at("other")
	shared := args("--remote=origin", "--share", "--check")
	repo.write("../hold-a", "")
	first := repo.start(shared...)
	repo.await("held-a")
	other.pncc(append([]string{"batch", "--retry"}, shared[1:]...)...).exits(1).has("tasks.0.state=elsewhere", "tasks.1.state=done")
	repo.sh("rm ../hold-a")
	first.wait().exits(0).has("tasks.0.replayed=false", "tasks.1.replayed=true")

	checks := countLines(filepath.Join(repo.root, "checks"))
	other.pncc(shared...).exits(0)
	recipeEqual(t, "starts", recipeStarts(repo), 2)
	recipeEqual(t, "checks", countLines(filepath.Join(repo.root, "checks")), checks)
	const branches = "git for-each-ref refs/heads/pncc"
	recipeEqual(t, "branches", other.sh(branches), repo.sh(branches))
}
