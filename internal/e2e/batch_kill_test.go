package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// killedAgent logs its start, and then that its work, a stash and a tag are written. A task
// fails for good, or meets a rate limit once, if its name says so.
const killedAgent = `read -r task
echo "$task $PNCC_SESSION $CLONE" >>"$WORK/starts"
case $task in *limited)
	mkdir "$WORK/$task" 2>/dev/null && echo '{"code": "PROVIDER_RATE_LIMITED", "idle": true}' >"$PNCC_RESULT" && exit 1
esac
echo "$PNCC_SESSION" >stashed
git stash -qu
git tag "tag-$PNCC_SESSION"
echo "$PNCC_SESSION" >work
touch "$WORK/wrote-$PNCC_SESSION"
sleep 0.05
case $task in *broken) exit 3 ;; esac
exit 0
`

// A killedBatch is killed at random and started again, until every clone has come to its end.
type killedBatch struct {
	tasks, clones int
	seed          uint64
}

func TestBatchSurvivesKills(t *testing.T) {
	t.Parallel()
	killedBatch{tasks: 8, clones: 1, seed: 1}.run(t)
}

// A batchCall is one call of batch that may still be running.
type batchCall struct {
	*process
	ended chan struct{}
}

func startBatch(at place, args []string) batchCall {
	call := batchCall{at.start(args...), make(chan struct{})}
	go func() {
		_ = call.Wait()
		close(call.ended)
	}()
	at.t.Cleanup(func() {
		if !call.isOver() {
			call.killGroup()
		}
		<-call.ended
	})
	return call
}

func (c batchCall) isOver() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

func (k killedBatch) run(t *testing.T) {
	repo := newRepo(t)
	repo.write("../agent", killedAgent)
	var tasks []string
	for i := range k.tasks {
		task := fmt.Sprintf("task-%02d%s", i, map[int]string{3: "-limited", 5: "-broken"}[i%10])
		tasks = append(tasks, task)
		repo.write("../tasks/"+task, task+"\n")
	}
	flags := []string{"batch", "--json", "../tasks", "--jobs=4", "--retry-delay=1ms", "--retry-on=SESSION_INTERRUPTED", "--max-attempts=1000"}
	clones := []place{repo.with("CLONE=repo")}
	if k.clones > 1 {
		flags = append(flags, "--remote=origin", "--share")
		repo.sh("git clone -q --bare . ../remote.git && git remote add origin ../remote.git")
		// A server outlives its clients, so it must not die with their process group.
		repo.git("config", "--global", "remote.origin.receivepack", "setsid git receive-pack")
	}
	for i := 1; i < k.clones; i++ {
		name := fmt.Sprint("clone", i)
		repo.git("clone", "-q", "../remote.git", "../"+name)
		clones = append(clones, repo.at(name).with("CLONE="+name))
	}
	args := slices.Concat(flags, []string{"--", "sh", filepath.Join(repo.root, "agent")})

	kills := k.killUntilOver(clones, args)
	starts := recipeStarts(repo)
	for _, clone := range clones {
		requireBatchEnd(clone, clone.pncc(args...), tasks)
	}
	recipeEqual(t, "starts after the end", recipeStarts(repo), starts)
	cutOff := requireOnceAndNothingLost(repo)
	recipeEqual(t, "temporary trees", repo.sh(`find "$TMPDIR" -mindepth 1 -maxdepth 1 -type d`), "")
	t.Logf("%d tasks, %d kills, %d starts, %d of them cut off", k.tasks, kills, starts, cutOff)
	if kills == 0 {
		t.Fatal("the batch was never killed")
	}
}

// killUntilOver kills a batch with its children or, one time in four, alone.
func (k killedBatch) killUntilOver(clones []place, args []string) (kills int) {
	random := rand.New(rand.NewPCG(k.seed, 0))
	repo := clones[0]
	var calls []batchCall
	for _, clone := range clones {
		calls = append(calls, startBatch(clone, args))
	}
	allOver := func() bool { return !slices.ContainsFunc(calls, func(c batchCall) bool { return !c.isOver() }) }
	for !allOver() {
		// Timing the kill from a task's start keeps it among the tasks that are left.
		target := recipeStarts(repo) + 1 + random.IntN(5)
		for deadline := time.Now().Add(5 * time.Minute); !allOver() && recipeStarts(repo) < target; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				repo.t.Fatal("the batch makes no progress")
			}
		}
		time.Sleep(time.Duration(random.Int64N(int64(500 * time.Millisecond))))
		victim := random.IntN(len(calls))
		call := calls[victim]
		if call.isOver() {
			continue
		}
		if random.IntN(4) == 0 {
			_ = call.Process.Kill()
		} else {
			call.killGroup()
		}
		<-call.ended
		kills++
		calls[victim] = startBatch(clones[victim], args)
	}
	return kills
}

// requireBatchEnd requires each task to be done or broken, and the clone to be tidy.
func requireBatchEnd(clone place, end ending, tasks []string) {
	for i, task := range tasks {
		if strings.HasSuffix(task, "broken") {
			end.has(fmt.Sprintf("tasks.%d.state=failed", i), fmt.Sprintf("tasks.%d.code=COMMAND_FAILED", i))
			continue
		}
		end.has(fmt.Sprintf("tasks.%d.state=done", i), fmt.Sprintf("tasks.%d.commit=%s", i, clone.git("rev-parse", "pncc/tasks/"+task)))
		recipeEqual(clone.t, "the parent of "+task, clone.git("rev-parse", "pncc/tasks/"+task+"~"), clone.git("rev-parse", "HEAD"))
	}
	const leftovers = `find .git -name '*.lock'
		find .git/pncc -name 'pncc-*' -o -name 'session-*' -o -name 'owner-*'
		git for-each-ref refs/pncc/open refs/pncc/pin
		git status --porcelain`
	recipeEqual(clone.t, "leftovers", clone.sh(leftovers), "")
	clone.pncc("log", "--json", "--verdict=active,claimed,interrupted,unproven,unbound,conflict").has("total.sessions=0")
	clone.pncc("verify", "--strict").exits(0)
}

// requireOnceAndNothingLost requires that no task started after a session had
// recorded its end, and that what each session wrote is on a branch or salvaged.
func requireOnceAndNothingLost(repo place) (cutOff int) {
	t := repo.t
	var log struct {
		Sessions []struct{ Session, Status, Code string }
	}
	if err := json.Unmarshal([]byte(repo.pncc("log", "--json", "--batch", "tasks").exits(0).stdout), &log); err != nil {
		t.Fatal(err)
	}
	ends := map[string]string{}
	for _, row := range log.Sessions {
		ends[row.Session] = row.Status + row.Code
	}
	ended := map[string]bool{}
	for line := range strings.Lines(repo.sh(`cat "$WORK/starts"`)) {
		words := strings.Fields(line)
		task, session, clone := words[0], words[1], repo.at(words[2])
		if ended[task] {
			t.Fatalf("%s started again after it had ended", task)
		}
		end, known := ends[session]
		if !known {
			t.Fatalf("the ledger lacks session %s, which started %s", session, task)
		}
		ended[task] = end != "" && !strings.HasSuffix(end, "PROVIDER_RATE_LIMITED")
		holder := "refs/pncc/salvage/" + session
		switch end {
		case "SUCCEEDED":
			holder = "pncc/tasks/" + task
		case "":
			cutOff++
		}
		if written, _ := filepath.Glob(filepath.Join(repo.root, "wrote-"+session)); written != nil {
			recipeEqual(t, "the work in "+holder, clone.git("show", holder+":work"), session)
			clone.with("s=" + session).sh(`git log -p refs/pncc/salvage/$s | grep -x +$s
				git log refs/pncc/salvage/$s | grep -F 'stash@{0} was at'`)
		}
	}
	return cutOff
}
