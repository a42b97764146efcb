package session

import (
	"cmp"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/explain"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/internal/session/workspace"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// Close gives a receipt to a session whose tree is proven clean at end.
func (s *Session) Close(end git.Commit) error { return s.Journal.Close(end, s.Host.Author) }

// CloseIf is Close for work whose receipt stays a draft unless enters accepts it.
func (s *Session) CloseIf(end git.Commit, enters func(*verify.Session) bool) error {
	return s.Journal.CloseIf(end, s.Host.Author, enters)
}

// Result is that of a closed session. The error says why its checkpoint is not
// on its branch, if it is not.
func (s *Session) Result() (Result, error) { return ResultOf(s.Journal.Saved), s.unlanded }

// Unclosed reports a session that has an outcome, and that cause kept from the
// ledger. A failure stays the command's own, and a success without proof is a
// refusal. The advice is what to do if the cause has none better.
func (s *Session) Unclosed(o Outcome, cause error, advice string) (Result, error) {
	refusal := whyUnclosed(s.Journal.Saved, objects.AsRefusal(cause), advice)
	if o.End.Failure == nil {
		return Result{Session: s.ID}, refusal
	}
	return Result{
		Session: s.ID, Status: objects.Failed, ExitCode: o.End.ExitCode, Error: o.End.Failure, Unproven: refusal,
	}, nil
}

// whyUnclosed words the cause that kept a session from the ledger, with the way on.
func whyUnclosed(saved *verify.Session, why *objects.Refusal, advice string) *objects.Refusal {
	if saved == nil { // It is a check that was too quick to be opened, and has left nothing.
		return why
	}
	refusal := objects.Refuse(objects.ClosureUnproven, "session %s has no receipt: %s", saved.ID, why.Cause)
	switch {
	case saved.Receipt != nil:
		refusal = objects.Refuse(why.Code, "the receipt of session %s is safe, but not in the ledger: %s",
			saved.ID, why.Cause).Then("mend that, then git pncc recover %s", saved.ID)
	case why.Code == objects.CheckpointFailed:
		return why
	case why.Code == objects.WriteFailed && saved.Kind().Commits():
		refusal.Next = "free some space or mend what Git reports above; then " + explain.Unfinished(saved).Next
	case why.Code == objects.WriteFailed:
		refusal.Next = why.Next
	default:
		refusal.Next = cmp.Or(advice, explain.Unfinished(saved).Next)
	}
	return refusal.With(why.Detail).About(why.Paths()...)
}

// Bind finishes a session that crashed between its receipt and its binding. A
// run in the user's tree must still have that tree clean at its head, and
// status is called to find out.
func Bind(store *refs.Store, s *verify.Session, status func() (git.Status, error), sink notice.Sink) error {
	if s.Kind().Commits() && !s.Isolated() {
		now, err := status()
		if err != nil {
			return err
		}
		head := s.Receipt.Repository.Head
		if refusal := verify.CleanAt(now, head); refusal != nil {
			refusal.Cause = "session " + string(s.ID) + " cannot enter the ledger: " + refusal.Cause
			first := cmp.Or(refusal.Next, "git switch --no-overwrite-ignore --detach "+head.Short())
			return refusal.Then("%s; then git pncc recover %s", first, s.ID)
		}
		if commit, _ := store.Repo.Resolve(string(head)); commit.Tree != s.Receipt.Repository.Tree {
			return verify.WrongTree(s)
		}
	}
	if err := journal.Bind(store, s); err != nil {
		return err
	}
	workspace.Sweep(store, sink)
	return nil
}

// RecordedHead reads the commit that a receipt names, which must have the
// receipt's tree. It is often head, which is then not read again.
func RecordedHead(repo *git.Repo, s *verify.Session, head git.Commit) (git.Commit, error) {
	if recorded := s.Receipt.Repository.Head; head.ID != recorded {
		var err error
		if head, err = repo.Resolve(string(recorded)); err != nil {
			return head, objects.Refuse(objects.HeadMoved,
				"the checkpoint %s of session %s is not in this repository", recorded.Short(), s.ID).
				Then("repeat the request with --remote and --share where it ran, and with --remote here")
		}
	}
	if head.Tree != s.Receipt.Repository.Tree {
		return head, verify.WrongTree(s)
	}
	return head, nil
}
