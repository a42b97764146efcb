package verify

import (
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// UnspentApprovals is [Reader.Approvals] without those whose change has been made
// and undone. The trusted commit's history shows that, unless a forced push undid
// it. So with byReversal, a later approval of the way back spends one too. That
// suits only a change that is yet to land.
func (r Reader) UnspentApprovals(tips refs.Tips, to *Policy, byReversal bool) ([]*Session, error) {
	approvals, err := r.Approvals(tips, to.digest)
	if err != nil || len(approvals) == 0 || to.digest == r.Policy.digest {
		return approvals, err
	}
	var reversals []*Session
	if byReversal {
		if reversals, err = (Reader{Store: r.Store, Policy: to}).Approvals(tips, r.Policy.digest); err != nil {
			return nil, err
		}
	}
	var unspent []*Session
	for _, s := range approvals {
		if slices.ContainsFunc(reversals, func(back *Session) bool { return back.Approval.At > s.Approval.At }) {
			continue
		}
		undone, err := r.wasUndone(s.Approval, to)
		if err != nil {
			return nil, err
		}
		if !undone {
			unspent = append(unspent, s)
		}
	}
	return unspent, nil
}

// wasUndone reports whether the history of the trusted commit has had the approved
// policy since the approval was given.
func (r Reader) wasUndone(approval *objects.Mark, approved *Policy) (bool, error) {
	repo, trusted := r.Store.Repo, r.Policy.Commit
	since := approval.Ext.Approval().Trusted
	if since == trusted {
		return false, nil
	}
	var known []objects.ID
	if _, absent := repo.Resolve(string(since)); since != "" && absent == nil {
		known = append(known, since)
	}
	if repo.Shallow {
		if _, err := Range(repo, trusted, known...); err != nil {
			return false, objects.AsRefusal(err).Then("git fetch --unshallow, to see whether the approval is spent")
		}
	}
	edits, err := PolicyEdits(repo, git.Revisions([]objects.ID{trusted}, known...), PolicyFiles(r.Policy, approved))
	if len(known) == 0 {
		// The approval may be as old as the policy that it starts from.
		first := slices.IndexFunc(edits, func(e PolicyEdit) bool { return e.Digest == r.Policy.digest })
		edits = edits[first+1:]
	}
	return slices.ContainsFunc(edits, func(e PolicyEdit) bool { return e.Digest == approved.digest }), err
}
