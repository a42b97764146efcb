package capture

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// AddTrailers names a capture in the message of the commit that Git is about to
// make, if the commit has agents' lines. The capture takes the place of any
// that the message names already.
func AddTrailers(store *refs.Store, m Message) error {
	repo := store.Repo
	command := commandAbove()
	mayHaveLines := isTracked(repo) || command.amends || m.NamesSession() || repo.SquashMessage() != ""
	if !command.commits || !mayHaveLines || m.aborts(repo, command.template) {
		return nil
	}
	return track(store, func(t *tracker) error {
		if _, err := t.look(scope{}); err != nil {
			return err
		}
		// Commits that were made with hooks off come first, so that each has its own usage.
		Report(repo, t.captureCommits(false))
		return t.addTrailers(m, command.amends)
	})
}

func (t *tracker) addTrailers(m Message, amends bool) error {
	var next objects.Commit
	// The message of a squashed merge may have been replaced by now.
	replaced := []git.Commit{{Commit: objects.Commit{Message: m.text() + t.repo.SquashMessage()}}}
	if head, unborn := t.repo.Head(); unborn == nil && amends {
		next.Parents = head.Parents
		replaced = append(replaced, head)
	} else if unborn == nil {
		next.Parents = append([]objects.ID{head.ID}, t.repo.MergeHeads()...)
	}
	carried, outdated, err := t.carryAll(replaced)
	if err != nil {
		return err
	}
	promised, err := promisesIn(t.repo, m.text())
	if err != nil || len(t.agentPaths())+len(t.earlier)+len(carried)+len(promised) == 0 {
		return err
	}
	if next.Tree, err = t.repo.IndexTree(); err != nil || promiseFor(next.Tree, promised) != nil {
		return err
	}
	work, err := t.credit(next, carried)
	if err != nil {
		return err
	}
	for _, p := range promised {
		outdated = append(outdated, p.Request) // The message is that of a commit which was aborted.
	}
	for _, r := range outdated {
		m = m.without(r.Attribution.Trailers(r.Session))
	}
	if len(work) == 0 {
		return m.save()
	}
	request, err := newRequest(t.repo, next.Tree, work[0].Persona)
	if err != nil {
		return err
	}
	if err := (&promise{request, work}).save(t.repo); err != nil {
		return err
	}
	return m.with(t.repo, request.Attribution.Trailers(request.Session)).save()
}

// carryAll returns the agents' lines of commits that another takes the place of,
// and the requests of the captures that have nothing more to say.
func (t *tracker) carryAll(replaced []git.Commit) (carried sources, outdated []objects.Request, err error) {
	carried = sources{}
	captures, err := capturesOf(t.store, replaced...)
	for _, s := range captures {
		if t.carry(s.Journal.AgentWork(), carried) {
			outdated = append(outdated, *s.Request)
		}
	}
	return carried, outdated, err
}

// AfterCommit captures the commit that Git has just made.
func AfterCommit(store *refs.Store) error {
	// In the middle of a rebase the files are not those that anyone wrote.
	if !isTracked(store.Repo) || !commandAbove().commits {
		return nil
	}
	return track(store, func(t *tracker) error {
		if _, err := t.look(scope{}); err != nil {
			return err
		}
		t.noteCommit(t.head, "") // HEAD may keep no log.
		return t.captureCommits(false)
	})
}

// Finish captures every commit that is still without its capture, because a hook
// was off or failed.
func Finish(store *refs.Store) error {
	if !isTracked(store.Repo) && len(promiseFiles(store.Repo)) == 0 {
		return nil
	}
	return track(store, func(t *tracker) error {
		if _, err := t.look(scope{}); err != nil {
			return err
		}
		if err := t.captureCommits(true); err != nil || len(promiseFiles(t.repo)) == 0 {
			return err
		}
		if err := t.findPromised(); err != nil {
			return err
		}
		return t.captureCommits(true)
	})
}

// findPromised notes the recent commits of all work trees that name a promise.
func (t *tracker) findPromised() error {
	ids, err := t.repo.RevList(nil, "--branches", "--reflog", "--max-count=1000")
	if err != nil {
		return err
	}
	commits, err := t.repo.Commits(ids)
	for _, commit := range commits {
		if promised, _ := promisesIn(t.repo, commit.Message); promiseFor(commit.Tree, promised) != nil {
			t.noteCommit(commit.ID, "")
		}
	}
	return err
}

// errRunning means that a commit may have lines of a call that has not ended.
var errRunning = errors.New("a tool is still running")

// captureCommits captures the commits that have been noted. Unless it must be
// done now, a commit waits for the calls that may have written its lines.
func (t *tracker) captureCommits(now bool) error {
	var failures []error
	t.Commits = filter(t.Commits, func(made madeCommit) (waits bool) {
		err := t.capture(made, now)
		if err != nil && !errors.Is(err, errRunning) {
			failures = append(failures, fmt.Errorf("commit %s has no capture: %w", made.ID.Short(), err))
		}
		return errors.Is(err, errRunning)
	})
	for _, r := range t.Rebases {
		if err := t.captureRebased(r); err != nil {
			failures = append(failures, fmt.Errorf("the rebase that led to commit %s may have lost captures: %w", r.To.Short(), err))
		}
	}
	t.Rebases = nil
	return errors.Join(failures...)
}

func (t *tracker) capture(made madeCommit, now bool) error {
	ids := []objects.ID{made.ID}
	if made.Amends != "" {
		ids = append(ids, made.Amends)
	}
	commits, err := t.repo.Commits(ids)
	if err != nil {
		return err
	}
	commit := commits[0]
	promised, err := promisesIn(t.repo, commit.Message)
	if err != nil {
		return err
	}
	p := promiseFor(commit.Tree, promised)
	mayAdd := func(c *call) bool { return slices.Contains(made.During, c.Owner) && (p == nil || c.Commits) }
	if !now && slices.ContainsFunc(t.Calls, mayAdd) {
		return errRunning
	}
	work, err := t.workIn(commit, commits[1:], p, len(made.During) > 0)
	if err != nil || len(work) == 0 {
		return err
	}
	if p == nil {
		return t.enterUnnamed(commit, work)
	}
	if err := t.enter(p.Request, commit, work); err != nil {
		return err
	}
	return os.Remove(promisePath(t.repo, p.Request.Session))
}

// workIn returns the agents' lines of a commit. They are those that were promised,
// unless a tool was running, and may have added to them.
func (t *tracker) workIn(commit git.Commit, replaced []git.Commit, p *promise, toolRan bool) ([]objects.AgentWork, error) {
	if p != nil && !toolRan {
		return p.Work, nil
	}
	carried, _, err := t.carryAll(replaced)
	if err != nil {
		return nil, err
	}
	if p != nil {
		t.carry(p.Work, carried)
	}
	work, err := t.credit(commit.Commit, carried)
	if p != nil && !slices.ContainsFunc(work, func(w objects.AgentWork) bool { return w.Persona.ID == p.Request.Attribution.Persona.ID }) {
		return p.Work, nil
	}
	return work, err
}

// enterUnnamed stores a capture that the commit's message does not name.
func (t *tracker) enterUnnamed(commit git.Commit, work []objects.AgentWork) error {
	request, err := newRequest(t.repo, commit.Tree, work[0].Persona)
	if err != nil {
		return err
	}
	return t.enter(request, commit, work)
}

// enter completes the work with each conversation's usage and model, and stores it.
func (t *tracker) enter(request objects.Request, commit git.Commit, work []objects.AgentWork) error {
	known, err := capturesOf(t.store, commit)
	isSame := func(s *verify.Session) bool { return s.ID == request.Session || s.Receipt.Repository.Head == commit.ID }
	if err != nil || slices.ContainsFunc(known, isSame) {
		return err
	}
	for i := range work {
		c := t.conversation(work[i].AgentSession)
		Report(t.repo, c.Transcript.Read(c.Agent))
		work[i].Usage = c.Transcript.Used.OrNil()
		work[i].Model = cmp.Or(work[i].Model, c.Transcript.Model)
	}
	if err := record(t.store, request, commit, work); err != nil {
		return err
	}
	for _, w := range work {
		t.conversation(w.AgentSession).Transcript.Used = objects.Usage{}
	}
	return nil
}
