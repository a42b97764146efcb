package batch

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A WaitingTask has a receipt, is not done, and stays so until a person acts. Finding those
// in the ledger would mean reading all of it, so a batch leaves a reminder beside the log.
type WaitingTask struct {
	// ID is that of the task's own run.
	ID      string            `json:"id"`
	State   State             `json:"state"`
	Code    objects.Code      `json:"code"`
	Session objects.SessionID `json:"session"`
	Next    string            `json:"next"`
}

// remind leaves a reminder of a task that waits, and removes those that no longer hold.
func (j *job) remind() {
	r := j.result
	dir, err := settings.Cache(j.batch.repo)
	if err != nil {
		return // Each run has said so already.
	}
	for _, row := range r.Sessions {
		dir.RemoveReminder(row.Session)
	}
	last := j.lastStep()
	if r.State == Done || r.State == Elsewhere || last.Verdict != verify.Bound {
		return
	}
	id := j.batch.request.Name.id(r.Name, 0)
	reminder, err := json.Marshal(WaitingTask{id, r.State, r.Why.Code, last.Session.ID, r.Why.Next})
	if err == nil {
		err = dir.SaveReminder(last.Session.ID, reminder)
	}
	if err != nil {
		j.batch.host.Notice.Warn(r.Name+": git pncc status will not list it", err)
	}
}

// Waiting lists the tasks that a batch on this machine has left to a person, and that
// nobody has seen to since.
func Waiting(store *refs.Store) ([]WaitingTask, error) {
	dir, err := settings.Cache(store.Repo)
	if err != nil {
		return nil, nil //nolint:nilerr // Without a cache there is no reminder.
	}
	reminded := map[objects.SessionID]WaitingTask{}
	var prefixes []string
	for _, reminder := range dir.Reminders() {
		var task WaitingTask
		if json.Unmarshal(reminder, &task) == nil && task.Session.Valid() {
			reminded[task.Session] = task
			prefixes = append(prefixes, task.Session.Prefix())
		}
	}
	if len(reminded) == 0 {
		return nil, nil
	}
	tips, err := store.Tips()
	if err != nil {
		return nil, err
	}
	var current []*verify.Session
	err = verify.Reader{Store: store}.Each(tips, prefixes, func(e *verify.Evidence) {
		if judged := verify.Judge(e); judged.Verdict == verify.Bound {
			current = append(current, judged.Session)
		}
	})
	var waiting []WaitingTask
	for _, s := range current {
		task, found := reminded[s.ID]
		// A person who has mended, merged or dropped the work has moved or deleted its branch.
		isSeenTo := s.Receipt.Status == objects.Succeeded &&
			store.Repo.Objects.Resolve(git.BranchPrefix+branchRoot+task.ID) != s.Receipt.Repository.Head
		if found && !isSeenTo {
			waiting = append(waiting, task)
		}
	}
	slices.SortFunc(waiting, func(a, b WaitingTask) int { return cmp.Compare(a.ID, b.ID) })
	return waiting, err
}
