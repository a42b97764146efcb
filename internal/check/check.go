// Package check is the work of "git pncc check": a policy's checks, each run once
// on a commit's content, one after another or side by side. It knows no other
// kind of work.
package check

import (
	"cmp"
	"context"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/plan"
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

// work describes one check to the lifecycle.
type work struct {
	site  Site
	check *plan.Check
	ask   attempt.Ask
	// announce is called once it is sure that the check runs. It is nil in a child, whose parent has said so.
	announce func()

	// byJob is as a request's Job.
	byJob bool

	// running keeps exclusive checks away, or all others if this is one.
	running  *lock.Lock
	checkout *heldCheckout
}

// newWork describes one of the request's checks.
func newWork(host session.Host, by objects.Attribution, request Request, check *plan.Check) (*work, error) {
	repo := host.Store.Repo
	if err := cmp.Or(check.Err, requireVariables(check.Check)); err != nil {
		return nil, err
	}
	asked := objects.Request{Kind: objects.Check, Program: "sh", Semantics: check.Semantics(), Attribution: by}
	ask, err := attempt.NewAsk(asked, request.Commit, request.Policy)
	if err != nil {
		return nil, err
	}
	ask.Uncommitted = request.Uncommitted
	ask.Drafts = draftRule{
		check: check.Check, policy: request.Policy, author: host.Author, uncommitted: request.Uncommitted,
	}
	return &work{site: request.site(repo), check: check, ask: ask, byJob: request.Job}, nil
}

// do replays the check, or runs it in this process.
func (w *work) do(ctx context.Context, host session.Host, attempts attempt.Attempts) (session.Result, error) {
	defer w.release()
	return attempt.Do(ctx, host, w, attempts, nil)
}

func (w *work) release() {
	if w.checkout != nil {
		w.checkout.Release()
		w.checkout = nil
	}
	w.running.Release()
	w.running = nil
}

// TreeLock is 0 because a check never uses the work tree.
func (*work) TreeLock() lock.Mode { return 0 }

func (w *work) Identify(context.Context) (attempt.Ask, error) {
	w.release() // The lifecycle may be starting over.
	return w.ask, nil
}

// Replay has nothing left to prove, because the key is derived from the content.
func (*work) Replay(context.Context, *workspace.UserTree, *verify.Session) ([]byte, error) {
	return nil, nil
}

func (w *work) Prepare(ctx context.Context, _ *workspace.UserTree, s *session.Session) error {
	keepLog, err := settings.Bool(w.site.Repo.Config, "keep-log", true)
	if err != nil {
		return err
	}
	if keepLog {
		s.KeepLog()
	}
	if w.site.Cache, err = settings.Cache(w.site.Repo); err != nil {
		return err
	}
	if w.running, err = lease.In(w.site.Repo).LockChecks(w.site.lockMode(w.check)); err != nil {
		return err
	}
	if w.announce != nil {
		w.announce()
	}
	if w.checkout, err = CommandsOf(s, w.check).checkout(ctx, w.site); err != nil {
		return err
	}
	if err := s.Workspace.UseCheckout(w.checkout.Dir); err != nil {
		return err
	}
	return s.CreateResultFile()
}

func (*work) Activate(*journal.Journal) {}

func (w *work) Perform(ctx context.Context, s *session.Session) (session.Outcome, error) {
	outcome, err := CommandsOf(s, w.check).runIn(ctx, w.site, w.checkout)
	outcome.Check.Job = w.byJob
	outcome.Check.AfterFailure = w.followsFailure(s)
	return outcome, err
}

func (*work) Observe(*workspace.Workspace) error { return nil }

func (w *work) Settle(context.Context, *session.Session) (git.Commit, error) {
	return w.site.Commit, nil
}

func (*work) Advice() string { return "run the check again" }
