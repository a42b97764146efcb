package check

import (
	"io"

	"github.com/go-json-experiment/json"

	"example.com/git-pncc/internal/check/lastrun"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/text"
)

// activity returns what to say of a check that starts, and remembers this run for the next.
// What cannot be read or written only costs the reason why it runs.
func (w *work) activity() string {
	const running = "running"
	repo := w.site.Repo
	dir, err := settings.Cache(repo)
	if err != nil {
		return running
	}
	run, err := w.thisRun()
	if err != nil {
		return running
	}
	var earlier lastrun.Run
	unknown := json.Unmarshal(dir.LastRun(w.check.Name), &earlier)
	_ = dir.SaveLastRun(w.check.Name, func(to io.Writer) error { return json.MarshalWrite(to, run) })
	if unknown != nil {
		return running
	}
	changes, err := run.ChangesSince(repo, earlier)
	if err != nil || len(changes) == 0 {
		return running
	}
	return running + "; changed since its last run: " + text.Some(changes)
}

func (w *work) thisRun() (lastrun.Run, error) {
	files, err := w.check.NearFiles() // With all manifests in each, the notes would grow as the members squared.
	if err != nil {
		return lastrun.Run{}, err
	}
	kept := w.site.Commit.Tree
	if w.ask.Uncommitted {
		head, _ := w.site.Repo.Head() // Before the first commit, Git keeps none of it.
		kept = head.Tree
	}
	return lastrun.New(w.site.Repo, w.check.Semantics(), files, kept)
}
