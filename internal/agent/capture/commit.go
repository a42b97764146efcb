package capture

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"example.com/git-pncc/internal/agent/capture/authorship"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// AddTrailers names a capture in the message of the commit that Git is about to make, if
// the commit has lines that are surely an agent's. The capture takes the place of any
// that the message names already.
func AddTrailers(store *refs.Store, m Message) error {
	repo := store.Repo
	command := commandAbove()
	mayHaveLines := isTracked(repo) || command.amends || m.NamesSession() || repo.SquashMessage() != ""
	if !command.commits || !mayHaveLines || m.aborts(repo, command.template) {
		return nil
	}
	return afterLook(store, func(t *tracker) error {
		// Commits that were made with hooks off come first, so that each has its own usage.
		Report(repo, t.captureCommits())
		return t.addTrailers(m, command.amends)
	})
}

func (t *tracker) addTrailers(m Message, amends bool) error {
	var next objects.Commit
	// The message of a squashed merge may have been replaced by now.
	squashed := t.repo.SquashMessage()
	t.Gaps.Partial = t.Gaps.Partial || squashed != "" || t.repo.HasPicked()
	replaced := []git.Commit{{Commit: objects.Commit{Message: m.text() + squashed}}}
	if head, unborn := t.repo.Head(); unborn == nil && amends {
		next.Parents = head.Parents
		replaced = append(replaced, head)
	} else if unborn == nil {
		next.Parents = append([]objects.ID{head.ID}, t.repo.MergeHeads()...)
	}
	carried, err := t.carryAll(replaced)
	if err != nil {
		return err
	}
	promised, err := promisesIn(t.repo, m.text())
	if err != nil || len(t.agentPaths())+len(t.earlier)+len(carried.sources)+len(promised) == 0 {
		return err
	}
	if next.Tree, err = t.repo.IndexTree(); err != nil || promiseFor(next.Tree, promised) != nil {
		return err
	}
	found, err := t.credit(next, carried, t.Gaps)
	if err != nil {
		return err
	}
	for _, p := range promised {
		carried.outdated = append(carried.outdated, p.Request) // The message is that of a commit which was aborted.
	}
	for _, r := range carried.outdated {
		m = m.without(r.Attribution.Trailers(r.Session))
	}
	if len(found.Work) == 0 || found.Work[0].Doubt != "" {
		return m.save()
	}
	request, err := newRequest(t.repo, next.Tree, t.repo.Format.NewAlias(), found.Work[0].Persona)
	if err != nil {
		return err
	}
	if err := (&promise{request, next.Tree, found}).save(t.repo); err != nil {
		return err
	}
	return m.with(t.repo, request.Attribution.Trailers(request.Session)).save()
}

// A legacy is what a commit takes over from those that it replaces.
type legacy struct {
	sources sources
	// outdated has the requests of the captures that have nothing more to say.
	outdated []objects.Request
	// partial is set if a replaced commit has lines that no capture answers for.
	partial bool
}

func (t *tracker) carryAll(replaced []git.Commit) (legacy, error) {
	carried := legacy{sources: sources{}}
	captures, err := capturesOf(t.store, replaced...)
	for _, s := range captures {
		if t.carry(s.Journal.AgentWork(), carried.sources) {
			carried.outdated = append(carried.outdated, *s.Request)
		} else {
			carried.partial = true
		}
	}
	for _, commit := range replaced {
		answers := func(s *verify.Session) bool { return s.Receipt.Repository.Head == commit.ID && !s.IsPartial() }
		carried.partial = carried.partial || commit.ID != "" && !slices.ContainsFunc(captures, answers)
	}
	return carried, err
}

// AfterCommit captures the commit that Git has just made.
func AfterCommit(store *refs.Store) error {
	// In the middle of a rebase the files are not those that anyone wrote.
	if !isTracked(store.Repo) || !commandAbove().commits {
		return nil
	}
	return afterLook(store, func(t *tracker) error {
		t.noteCommit(t.head, "") // HEAD may keep no log.
		return t.captureCommits()
	})
}

// Finish captures every commit that is still without its capture, because a hook
// was off or failed.
func Finish(store *refs.Store) error {
	if !isTracked(store.Repo) && len(promiseFiles(store.Repo)) == 0 {
		return nil
	}
	return afterLook(store, func(t *tracker) error {
		if err := t.captureCommits(); err != nil || len(promiseFiles(t.repo)) == 0 {
			return err
		}
		if err := t.findPromised(); err != nil {
			return err
		}
		return t.captureCommits()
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

// captureCommits captures the commits that have been noted.
func (t *tracker) captureCommits() error {
	var failures []error
	for _, made := range t.Commits {
		if err := t.capture(made); err != nil {
			failures = append(failures, fmt.Errorf("commit %s has no capture: %w", made.ID.Short(), err))
		}
	}
	if len(t.Commits) > 0 {
		t.dropCommitted()
	}
	if len(t.Commits) > 0 && !slices.ContainsFunc(t.Calls, (*call).isCommand) {
		t.Gaps = gaps{}
	}
	for _, r := range t.Rebases {
		if err := t.captureRebased(r); err != nil {
			failures = append(failures,
				fmt.Errorf("the rebase that led to commit %s may have lost captures: %w", r.To.Short(), err))
		}
	}
	t.Commits, t.Rebases = nil, nil
	return errors.Join(failures...)
}

func (t *tracker) capture(made madeCommit) error {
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
	if p := promiseFor(commit.Tree, promised); p != nil {
		if err := t.enter(p.Request, commit, p.Account); err != nil {
			return err
		}
		return os.Remove(promisePath(t.repo, p.Request.Session))
	}
	carried, err := t.carryAll(commits[1:])
	if err != nil {
		return err
	}
	// No hook has seen what else this amend adds. A run may have made it.
	missed := t.Gaps
	missed.Partial = missed.Partial || made.Amends != ""
	found, err := t.credit(commit.Commit, carried, missed)
	if err != nil {
		return err
	}
	return t.enterUnnamed(commit, found)
}

// enterUnnamed stores a capture that the commit's message does not name, if there are lines for one.
func (t *tracker) enterUnnamed(commit git.Commit, found account) error {
	if len(found.Work) == 0 {
		return nil
	}
	request, err := newRequest(t.repo, commit.Tree, commit.Tree, found.Work[0].Persona)
	if err != nil {
		return err
	}
	return t.enter(request, commit, found)
}

// enter completes the work with each conversation's usage and model, and stores it.
func (t *tracker) enter(request objects.Request, commit git.Commit, found account) error {
	known, err := capturesOf(t.store, commit)
	isSame := func(s *verify.Session) bool { return s.ID == request.Session || s.Receipt.Repository.Head == commit.ID }
	if err != nil || slices.ContainsFunc(known, isSame) {
		return err
	}
	counted := map[authorship.Owner]*conversation{}
	for i, work := range found.Work {
		if work.Doubt == objects.OrAnyone {
			continue
		}
		c := t.conversation(work.AgentSession)
		if counted[c.Owner] == nil {
			Report(t.repo, c.Meter.Read(c.Agent))
			found.Work[i].Usage = c.Meter.Used.OrNil()
			counted[c.Owner] = c
		}
		found.Work[i].Model = cmp.Or(work.Model, c.Meter.Model)
	}
	if _, err := (closing{Request: request, account: found, commit: commit}).record(t.store); err != nil {
		return err
	}
	for _, c := range counted {
		c.Meter.Used = objects.Usage{}
	}
	return nil
}
