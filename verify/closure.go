package verify

import (
	"cmp"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// proveTerminal requires the journal to be closed, at the right commit and tree.
// The right commit is the checkpoint, or the starting head if there is none.
func (j Journal) proveTerminal(r *objects.Request) error {
	last := j.Last()
	if last.Type != objects.WentDormant {
		return objects.Refuse(objects.JournalBroken, "the journal ends with %s, not DORMANT", last.Type)
	}
	expected := j.Find(objects.CheckpointCommitted, objects.Queued).Data
	if head := cmp.Or(expected.Commit, r.StartHead); last.Data.Head != head {
		return objects.Refuse(objects.JournalBroken,
			"it ended at %s, not at %s", last.Data.Head.Short(), head.Short())
	}
	if tree := cmp.Or(expected.Tree, r.Semantics.Tree, last.Data.Tree); last.Data.Tree != tree {
		return objects.Refuse(objects.JournalBroken,
			"it ended with tree %s, not %s", last.Data.Tree.Short(), tree.Short())
	}
	if r.Kind == objects.Capture {
		return j.proveCapture(r)
	}
	return nil
}

func (j Journal) proveLease() error {
	if j.Find(objects.LeaseReleased).Data.Lease != j.Find(objects.LeaseAcquired).Data.Lease {
		return objects.Refuse(objects.LeaseNotReleased, "the lease that it acquired was never released")
	}
	return nil
}

// Closure proves that a session has closed, and returns the receipt to issue for
// it. The caller must have checked the work tree with CleanAt.
func Closure(stored *refs.Session) (*objects.Receipt, error) {
	s := Prove(stored)
	if s.Err != nil {
		return nil, s.Err
	}
	if err := s.Journal.proveTerminal(s.Request); err != nil {
		return nil, err
	}
	return s.expectedReceipt(), nil
}

// expectedReceipt computes the receipt of a closed session.
func (s *Session) expectedReceipt() *objects.Receipt {
	request := s.Request
	journal := s.Journal
	contents := [][]byte{s.Stored.Request.Data}
	for _, event := range s.Stored.Journal {
		contents = append(contents, event.Data)
	}
	status, outcome := journal.Outcome()
	opened := journal[0]
	closed := journal.Last()
	receipt := &objects.Receipt{
		Session:     request.Session,
		Key:         request.Key,
		Fingerprint: request.Fingerprint,
		Attribution: request.Attribution,
		// A publication learns that it needs format 2 only when it meets its gate.
		Platform: cmp.Or(request.Platform, journal.Find(objects.GatePassed).Data.Platform),

		Status:       status,
		ExitCode:     outcome.Data.ExitCode,
		Error:        outcome.Data.Error,
		OutputSHA256: outcome.Data.OutputSHA256,
		Usage:        outcome.Data.Usage,
		Ext:          cmp.Or(outcome.Ext.Agent().Ext(), outcome.Ext.Check().Ext()),

		StartedAt:      opened.At,
		FinishedAt:     closed.At,
		State:          closed.State,
		TerminalEvent:  s.Stored.Journal[len(journal)-1].ID,
		ContentsSHA256: objects.Sum(objects.LabelContents, contents...),
		Lease:          journal.Find(objects.LeaseAcquired).Data.Lease,
		Repository: objects.Repository{
			ID:           opened.Data.Repository,
			ObjectFormat: request.StartHead.Format(),
			StartHead:    request.StartHead,
			Head:         closed.Data.Head,
			Tree:         closed.Data.Tree,
		},
		Patch:       journal.Find(objects.CheckpointCommitted).Data.Patch,
		Publication: s.Publication(),
	}
	if request.Kind == objects.Capture {
		receipt.Usage = journal.capturedUsage()
	}
	receipt.Schema = objects.SchemaOf(receipt)
	return receipt
}

// Publication tells how far a publish session has got. It is nil for a session
// of any other kind.
func (s *Session) Publication() *objects.Publication {
	queued := s.Journal.Find(objects.Queued)
	if queued.Type == "" {
		return nil
	}
	p := &objects.Publication{
		ID: queued.Data.Queue, Commit: s.Request.StartHead, Tree: queued.Data.Tree,
		State:    s.Journal.Find(objects.Queued, objects.GatePassed, objects.Published, objects.PublishedVerified).Type,
		Readback: s.Journal.Find(objects.PublishedVerified).Data.Readback,
	}
	if gate := s.Journal.Find(objects.GatePassed).Data.Gate; gate != nil {
		p.GateSHA256 = gate.SHA256
		p.RequiredChecks = len(gate.Checks())
	}
	return p
}

// CleanAt proves that a work tree is clean, and that its HEAD is head.
func CleanAt(status git.Status, head objects.ID) *objects.Refusal {
	switch {
	case !status.Clean():
		return objects.Refuse(objects.DirtyWorktree, "the work tree is not clean").With(text.List(status.Faults())).
			About(slices.Concat(status.Changed, status.Hidden)...).
			Then("%s", status.Advice())
	case status.Head != head:
		return objects.Refuse(objects.HeadMoved,
			"HEAD is at %s, not at %s", cmp.Or(status.Head.Short(), "no commit"), head.Short())
	}
	return nil
}
