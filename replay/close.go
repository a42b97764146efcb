package replay

import (
	"cmp"

	"golang.org/x/sync/errgroup"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/organ"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

func (s *session) knownOutcome() (outcome, bool) {
	status, event := s.saved.Journal.Outcome()
	return outcome{End: organ.End{ExitCode: event.Data.ExitCode, Failure: event.Data.Error}}, status != ""
}

func (s *session) addOutcome(o outcome) {
	if o.Failure == nil {
		s.add(objects.OrganSucceeded, objects.EventData{OutputSHA256: o.output, Usage: o.usage})
	} else {
		s.add(objects.OrganFailed, objects.EventData{Error: o.Failure, ExitCode: o.ExitCode, Usage: o.usage})
	}
}

// saveOutcome makes the outcome durable, and meanwhile reads the state that the
// command left the tree in.
func (s *session) saveOutcome() (status git.Status, err error) {
	var group errgroup.Group
	group.Go(s.save)
	if s.request.Kind != objects.Publish {
		group.Go(func() (err error) { status, err = s.tree.Status(); return err })
	}
	err = group.Wait()
	return status, err
}

// close ends a session whose tree is proven clean at end.
func (s *session) close(end git.Commit) (Result, error) {
	s.add(objects.LeaseReleased, objects.EventData{Lease: s.saved.Journal.Find(objects.LeaseAcquired).Data.Lease})
	s.add(objects.WentDormant, objects.EventData{Head: end.ID, Tree: end.Tree})
	stored, err := s.draft()
	if err != nil {
		return Result{}, err
	}
	receipt, err := verify.Closure(stored)
	if err != nil {
		return Result{}, err
	}
	if stored.Receipt, err = s.blob(receipt); err != nil {
		return Result{}, err
	}
	if stored.Signature, err = s.sign(stored.Receipt); err != nil {
		return Result{}, err
	}
	issued := verify.Prove(stored)
	if issued.Err != nil {
		return Result{}, issued.Err
	}
	binding, err := s.blob(receipt.Binding(stored.Receipt.ID))
	if err != nil {
		return Result{}, err
	}
	err = s.Store.Bind(stored, binding, receipt.Key, subject("Bind", s.request))
	if stored.Commit != s.saved.Stored.Commit {
		s.saved, s.pending = issued, nil
	}
	s.finished = err == nil
	return resultOf(issued, false), err
}

// unclosed reports a session that has an outcome and no bound receipt. A
// failure stays the command's own; a success without proof is a refusal.
func (s *session) unclosed(o outcome, cause error) (Result, error) {
	why := objects.AsRefusal(cause)
	refusal := objects.Refuse(objects.ClosureUnproven, "session %s has no receipt: %s", s.id, why.Cause).With(why.Detail)
	switch {
	case s.saved.Receipt != nil:
		refusal = objects.Refuse(why.Code, "the receipt of session %s is safe, but not bound: %s", s.id, why.Cause).With(why.Detail).
			Then("mend that, then git pncc recover %s", s.id)
	case why.Code == objects.CheckpointFailed:
		refusal = why
	case why.Code == objects.WriteFailed && s.request.Kind == objects.Run:
		refusal.Next = "free some space or mend what Git reports above; then " + unfinished(s.saved).Next
	case why.Code == objects.WriteFailed:
		refusal.Next = why.Next
	case s.request.Kind == objects.Check:
		refusal.Next = "a check must leave the tree as it found it: restore or ignore what it writes, then run it again"
	case s.request.Kind == objects.Publish:
		refusal.Next = "git pncc publish"
	default:
		refusal.Next = unfinished(s.saved).Next
	}
	if o.Failure == nil {
		return Result{Session: s.id}, refusal
	}
	return Result{Session: s.id, Status: objects.Failed, ExitCode: o.ExitCode, Error: o.Failure, Unproven: refusal}, nil
}

// bind enters a proven receipt in the ledger. A run in place must still have
// its tree clean at its head, which status tells.
func (e *Engine) bind(s *verify.Session, status func() (git.Status, error)) error {
	if s.Kind() == objects.Run && !s.Isolated() {
		now, err := status()
		if err != nil {
			return err
		}
		head := s.Receipt.Repository.Head
		if refusal := verify.CleanAt(now, head); refusal != nil {
			refusal.Cause = "session " + string(s.ID) + " cannot be bound: " + refusal.Cause
			return refusal.Then("%s; then git pncc recover %s", cmp.Or(refusal.Next, "git switch --detach "+head.Short()), s.ID)
		}
		if commit, _ := e.repo().Resolve(string(head)); commit.Tree != s.Receipt.Repository.Tree {
			return verify.WrongTree(s)
		}
	}
	bound := s.Stored.Extended()
	var err error
	if bound.Binding, err = e.blob(s.Receipt.Binding(bound.Receipt.ID)); err != nil {
		return err
	}
	if err := e.Store.Enter(refs.Addition{Key: s.Request.Key, Sessions: []*refs.Session{bound}, Subject: subject("Bind", s.Request)}); err != nil {
		return err
	}
	e.sweep()
	return nil
}
