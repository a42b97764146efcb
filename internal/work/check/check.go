// Package check is the work of "git pncc check": one of a policy's checks, run
// on a commit's content. It knows no other kind of work.
package check

import (
	"context"

	"example.com/git-pncc/internal/attempt"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/journal"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/internal/notice"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/workspace"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// work describes one check to the lifecycle.
type work struct {
	check  policy.Check
	ask    attempt.Ask
	notice notice.Sink
	// atHead is set if the commit is checked out in the user's work tree.
	atHead bool
	// left is the state that the check left its tree in.
	left git.Status
}

func (w *work) TreeLock() lock.Mode {
	if w.atHead {
		return lock.Shared
	}
	return 0
}

func (w *work) Identify(context.Context) (attempt.Ask, error) { return w.ask, nil }

// Replay has nothing left to prove, because the key is derived from the content.
func (*work) Replay(context.Context, *workspace.UserTree, *verify.Session) ([]byte, error) {
	return nil, nil
}

func (w *work) Prepare(ctx context.Context, tree *workspace.UserTree, s *session.Session) error {
	inPlace, err := w.fitsInPlace(tree)
	if err != nil {
		return err
	}
	commands := s.CheckCommands(w.check)
	if inPlace {
		w.notice.Say("check %s: running", w.check.Name)
		err = s.Workspace.UseInPlace(tree)
	} else {
		w.notice.Say("check %s: running in a temporary checkout of %s", w.check.Name, w.ask.Head.ID.Short())
		tree.Unlock()
		err = s.Workspace.Isolate(ctx, func(dir string) error { return commands.Setup(ctx, dir) })
	}
	if err != nil {
		return err
	}
	if err := commands.RequireTools(ctx, s.Workspace.Tree.Top); err != nil {
		return err
	}
	return s.CreateResultFile()
}

// fitsInPlace reports whether the user's tree holds the commit, whole and unchanged.
func (w *work) fitsInPlace(tree *workspace.UserTree) (bool, error) {
	if !w.atHead {
		return false, nil
	}
	status, err := tree.Status()
	if err != nil {
		return false, err
	}
	return verify.CleanAt(status, w.ask.Head.ID) == nil && !status.Incomplete, nil
}

func (*work) Activate(*journal.Journal) {}

func (w *work) Perform(ctx context.Context, s *session.Session) (session.Outcome, error) {
	return s.CheckCommands(w.check).Run(ctx, s.Workspace.Tree.Top)
}

func (w *work) Observe(place *workspace.Workspace) (err error) {
	w.left, err = place.Tree.Status()
	return err
}

func (w *work) Settle(_ context.Context, s *session.Session) (git.Commit, error) {
	return s.Workspace.CleanAt(w.left, w.ask.Head.ID)
}

func (*work) Advice() string {
	return "a check must leave the tree as it found it: restore or ignore what it writes, then run it again"
}

// ask returns the request for a check of the commit's content.
func ask(repo *git.Repo, check policy.Check, commit git.Commit, rules *verify.Policy, by objects.Attribution) (attempt.Ask, error) {
	semantics, err := verify.CheckSemantics(repo, check, commit)
	if err != nil {
		return attempt.Ask{}, err
	}
	return attempt.NewAsk(objects.Request{Kind: objects.Check, Program: "sh", Semantics: semantics, Attribution: by}, commit, rules)
}
