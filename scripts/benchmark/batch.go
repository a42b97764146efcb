package main

import (
	"fmt"
	"path/filepath"
	"time"
)

// batch compares tasks side by side with the ideal, and a finished batch with a replay.
func batch(b bench) {
	r := b.project(100)
	tasks := b.tasks("sleepers", 20)
	t := interleave(3, func() time.Duration {
		return r.run("git", "pncc", "batch", tasks, "--name", unique(), "--jobs", "4", "--", "sleep", "1")
	})
	row("`batch` of 20 tasks that sleep 1 s, on 4 jobs", "the ideal", t[0], 5*time.Second, 1.3)

	large, resumeLarge := b.finishedBatch(1000)
	small, resumeSmall := b.finishedBatch(250)
	t = interleave(11, large.trial(append([]string{"git", "pncc"}, resumeLarge...)...),
		small.trial(append([]string{"git", "pncc"}, resumeSmall...)...), r.replay())
	row("Resuming 1,000 finished tasks", "a replay", t[0], t[2], 50)
	row("Resuming 1,000 finished tasks", "the same with 250", t[0], t[1], 4)
	large.memory("Memory for resuming 1,000 finished tasks", 100, resumeLarge...)
}

// tasks returns a folder of so many tasks.
func (b bench) tasks(name string, count int) string {
	dir := b.scratch(name)
	dir.sh(fmt.Sprintf(`for n in $(seq %d); do echo "Do task $n." >$n.md; done`, count))
	return string(dir)
}

// finishedBatch returns a repository in which so many tasks have each made a
// commit, and the arguments that resume them. It is packed only as far as Git has chosen to.
func (b bench) finishedBatch(count int) (repo, []string) {
	name := fmt.Sprint("tasks-", count)
	args := []string{"batch", filepath.Join(b.dir, name), "--jobs", "4", "--", "tee", "work"}
	return b.kept(fmt.Sprint("batch-", count), func(r repo) {
		b.tasks(name, count)
		r.fill(100)
		r.run(append([]string{"git", "pncc"}, args...)...)
	}), args
}
