// Package check is the work of "git pncc check": a policy's checks, each run once
// on a commit's content, one after another or side by side. It knows no other
// kind of work.
package check

import (
	"context"
	"errors"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/lease"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/internal/sys/lock"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A place is where one check runs.
type place interface {
	// treeLock says how the user's work tree is locked, or 0 if it is not used.
	treeLock() lock.Mode
	prepare(ctx context.Context, tree *workspace.UserTree, s *session.Session) error
	run(ctx context.Context, s *session.Session) (session.Outcome, error)
	// observe and settle are those of attempt.Work.
	observe(w *workspace.Workspace) error
	settle(w *workspace.Workspace) (git.Commit, error)
	// release gives up what prepare took, if anything.
	release()
}

// work describes one check to the lifecycle.
type work struct {
	repo  *git.Repo
	check policy.Check
	ask   attempt.Ask
	place place
	// running keeps exclusive checks away, or all others if this is one.
	running *lock.Lock
}

// newWork describes one of the request's checks.
func newWork(host session.Host, by objects.Attribution, request Request, check policy.Check) (*work, error) {
	repo := host.Store.Repo
	semantics, err := verify.CheckSemantics(repo, check, request.Commit)
	if err != nil {
		return nil, err
	}
	ask, err := attempt.NewAsk(objects.Request{Kind: objects.Check, Program: "sh", Semantics: semantics, Attribution: by}, request.Commit, request.Policy)
	if err != nil {
		return nil, err
	}
	ask.Uncommitted = request.Uncommitted
	ask.Drafts = draftRule{check: check, policy: request.Policy, author: host.Author, uncommitted: request.Uncommitted}
	w := &work{repo: repo, check: check, ask: ask}
	if check.Version == policy.Unversioned {
		w.place = newWorktree(repo, check, request.Commit, host.Notice)
	} else {
		w.place = &kept{repo: repo, check: check, commit: request.Commit, fresh: request.Force, notice: host.Notice}
	}
	return w, nil
}

// do replays the check, or runs it in this process.
func (w *work) do(ctx context.Context, host session.Host, attempts attempt.Attempts) (session.Result, error) {
	defer w.release()
	result, err := attempt.Do(ctx, host, w, attempts, nil)
	if errors.Is(err, errDisturbed) {
		host.Notice.Say("check %s: the work tree changed while it ran, so that run does not count", w.check.Name)
		return attempt.Do(ctx, host, w, attempts, nil)
	}
	return result, err
}

func (w *work) release() {
	w.place.release()
	w.running.Release()
	w.running = nil
}

func (w *work) TreeLock() lock.Mode { return w.place.treeLock() }

func (w *work) Identify(context.Context) (attempt.Ask, error) {
	w.release() // The lifecycle may be starting over.
	return w.ask, nil
}

// Replay has nothing left to prove, because the key is derived from the content.
func (*work) Replay(context.Context, *workspace.UserTree, *verify.Session) ([]byte, error) {
	return nil, nil
}

func (w *work) Prepare(ctx context.Context, tree *workspace.UserTree, s *session.Session) error {
	keepLog, err := settings.Bool(w.repo.Config, "keep-log", true)
	if err != nil {
		return err
	}
	if keepLog {
		s.KeepLog()
	}
	mode := lock.Shared
	if w.check.Exclusive {
		mode = lock.Exclusive
	}
	if w.running, err = lease.In(w.repo).LockChecks(mode); err != nil {
		return err
	}
	if err := w.place.prepare(ctx, tree, s); err != nil {
		return err
	}
	return s.CreateResultFile()
}

func (*work) Activate(*journal.Journal) {}

func (w *work) Perform(ctx context.Context, s *session.Session) (session.Outcome, error) {
	return w.place.run(ctx, s)
}

func (w *work) Observe(at *workspace.Workspace) error { return w.place.observe(at) }

func (w *work) Settle(_ context.Context, s *session.Session) (git.Commit, error) {
	return w.place.settle(s.Workspace)
}

func (w *work) Advice() string {
	if w.check.Version != policy.Unversioned {
		return "run the check again"
	}
	return "a check must leave the tree as it found it: restore or ignore what it writes, then run it again"
}
