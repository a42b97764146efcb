package verify

import (
	"cmp"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// proveTerminal requires that the journal has ended, in the Git state that its
// outcome allows: the checkpoint if there is one, and else the starting head.
func (j Journal) proveTerminal(r *objects.Request) error {
	last := j.Last()
	if last.Type != objects.WentDormant {
		return objects.Refuse(objects.JournalBroken, "the journal ends with %s, not DORMANT", last.Type)
	}
	due := j.Find(objects.CheckpointCommitted, objects.Queued).Data
	if head := cmp.Or(due.Commit, r.StartHead); last.Data.Head != head {
		return objects.Refuse(objects.JournalBroken, "the session ended at %s, not at %s", last.Data.Head.Short(), head.Short())
	}
	if tree := cmp.Or(due.Tree, r.Semantics.Tree, last.Data.Tree); last.Data.Tree != tree {
		return objects.Refuse(objects.JournalBroken, "the session ended with tree %s, not %s", last.Data.Tree.Short(), tree.Short())
	}
	return nil
}

func (j Journal) proveLease() error {
	if j.Find(objects.LeaseReleased).Data.Lease != j.Find(objects.LeaseAcquired).Data.Lease {
		return objects.Refuse(objects.LeaseNotReleased, "the lease that the session acquired was never released")
	}
	return nil
}

// Closure proves that a session without a receipt has closed, and returns the
// receipt that is due. The caller has proven the work tree with CleanAt.
func Closure(stored *refs.Session) (*objects.Receipt, error) {
	s := Prove(stored)
	if s.Err != nil {
		return nil, s.Err
	}
	if err := s.Journal.proveTerminal(s.Request); err != nil {
		return nil, err
	}
	return s.due(), nil
}

// due derives the receipt of a closed journal.
func (s *Session) due() *objects.Receipt {
	r, j, stored := s.Request, s.Journal, s.Stored
	contents := [][]byte{stored.Request.Data}
	for _, event := range stored.Journal {
		contents = append(contents, event.Data)
	}
	status, outcome := j.Outcome()
	last := j.Last()
	return &objects.Receipt{
		Schema: objects.ReceiptSchema, Session: r.Session, Key: r.Key, Fingerprint: r.Fingerprint, Attribution: r.Attribution,
		Status: status, ExitCode: outcome.Data.ExitCode, Error: outcome.Data.Error,
		OutputSHA256: outcome.Data.OutputSHA256, Usage: outcome.Data.Usage,
		State: last.State, TerminalEvent: stored.Journal[len(j)-1].ID,
		ContentsSHA256: objects.Sum(objects.LabelContents, contents...),
		Lease:          j.Find(objects.LeaseAcquired).Data.Lease,
		Repository: objects.Repository{
			ID: j[0].Data.Repository, ObjectFormat: r.StartHead.Format(),
			StartHead: r.StartHead, Head: last.Data.Head, Tree: last.Data.Tree,
		},
		Patch:       j.Find(objects.CheckpointCommitted).Data.Patch,
		Publication: s.Publication(),
		Ext:         outcome.Ext.Agent().Ext(),
		StartedAt:   j[0].At, FinishedAt: last.At,
	}
}

// Publication tells how far a publish session has got. It is nil for any other.
func (s *Session) Publication() *objects.Publication {
	queued := s.Journal.Find(objects.Queued)
	if queued.Type == "" {
		return nil
	}
	p := &objects.Publication{
		ID: queued.Data.Queue, Commit: s.Request.StartHead, Tree: queued.Data.Tree,
		State: s.Journal.Find(objects.Queued, objects.GatePassed, objects.Published, objects.PublishedVerified).Type,
	}
	if gate := s.Journal.Find(objects.GatePassed).Data.Gate; gate != nil {
		p.GateSHA256, p.RequiredChecks = gate.SHA256, len(gate.Checks())
	}
	return p
}

// CleanAt proves that a work tree is clean, and that its HEAD is head.
func CleanAt(status git.Status, head objects.ID) *objects.Refusal {
	switch {
	case !status.Clean():
		return objects.Refuse(objects.DirtyWorktree, "the work tree is not clean").With(text.List(status.Faults())).
			Then("commit the changes, or put them aside: git stash --include-untracked")
	case status.Head != head:
		return objects.Refuse(objects.HeadMoved, "HEAD is at %s, not at %s", cmp.Or(status.Head.Short(), "no commit"), head.Short())
	}
	return nil
}
