package check

import (
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// draftRule says which of one check's receipts others need.
type draftRule struct {
	check       policy.Check
	policy      *verify.Policy
	author      journal.Author
	uncommitted bool
}

// Enters accepts a pass, for a commit, that the policy's signers would accept. It
// also accepts a failure that disproves a pass which others rely on.
func (r draftRule) Enters(s *verify.Session, overPass bool) bool {
	passed := s.Receipt.Status == objects.Succeeded
	switch {
	case overPass && !passed && s.Decisive() && r.isAccepted(s):
		return true
	case r.uncommitted:
		return false
	}
	return passed && r.check.RunsOn(s.Request.Platform) && r.isAccepted(s)
}

// WouldEnterNow holds for a pass that lacks only a signature which we can now give.
func (r draftRule) WouldEnterNow(draft *verify.Session) bool {
	passed := draft.Receipt.Status == objects.Succeeded
	return passed && !r.uncommitted && r.check.RunsOn(objects.ThisPlatform) &&
		r.author.CountsFor(r.policy, r.check.Name)
}

func (r draftRule) isAccepted(s *verify.Session) bool {
	if !r.policy.HasSigners() {
		return true
	}
	receipt, signature := s.Stored.Receipt.Data, s.Stored.Signature.Data
	return r.policy.AcceptsForCheck(r.check.Name, receipt, signature, s.Receipt.FinishedAt) == nil
}
