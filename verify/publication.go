package verify

import (
	"fmt"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// A ProvenGate is what a publication's gate relied on.
type ProvenGate struct {
	// Sessions are in the gate's order.
	Sessions []*Session
	// Pruned lists those that have been pruned since. If there are any, the gate
	// could not be computed again.
	Pruned []objects.SessionID

	policySeen bool
}

// reliedOn finds the sessions that a gate names.
func (r Reader) reliedOn(tips refs.Tips, gate *objects.Gate) (relied ProvenGate, err error) {
	prefixes := lists.Map(gate.Receipts, func(r objects.GateReceipt) string { return r.Session.Prefix() })
	byID, err := r.sessions(tips, prefixes)
	if err != nil {
		return relied, err
	}
	for _, receipt := range gate.Receipts {
		switch s := byID[receipt.Session]; {
		case s != nil && s.Receipt != nil && s.Receipt.Status == objects.Succeeded && gateReceiptOf(s) == receipt:
			relied.Sessions = append(relied.Sessions, s)
		case r.wasPruned(tips, receipt.Session):
			relied.Pruned = append(relied.Pruned, receipt.Session)
		default:
			return relied, objects.Refuse(objects.GateMismatch,
				"the gate relied on session %s, whose passing receipt is not here", receipt.Session).
				Then("git pncc fetch")
		}
	}
	return relied, nil
}

// ProveGate recomputes a publication's gate_sha256 from the ledger, and its
// policy's digest from the commit that held the policy, if this repository has that.
func (r Reader) ProveGate(tips refs.Tips, publication *Session) (ProvenGate, error) {
	gate := publication.Journal.Find(objects.GatePassed).Data.Gate
	proven, err := r.reliedOn(tips, gate)
	if err != nil {
		return proven, err
	}
	approvals, err := r.ApprovalsOf(tips, gate)
	if err != nil || len(proven.Pruned) > 0 {
		return proven, err
	}
	proven.policySeen, err = r.gateFollows(publication, gate, proven.Sessions, approvals)
	return proven, err
}

func gateMismatch(publication *Session, format string, args ...any) error {
	return objects.Refuse(objects.GateMismatch, "session %s: %s", publication.ID, fmt.Sprintf(format, args...)).
		Then("git pncc inspect %s", publication.ID)
}

// gateFollows requires the gate to follow from its policy and these records.
func (r Reader) gateFollows(
	publication *Session, gate *objects.Gate, sessions []*Session, approvals []ReliedApproval,
) (policySeen bool, err error) {
	var records [][]byte
	for _, s := range sessions {
		records = append(records, s.Stored.Receipt.Data)
	}
	for _, approval := range approvals {
		records = append(records, approval.blob.Data)
	}
	sum, err := gate.Sum(publication.Request.StartHead, records)
	if err != nil {
		return false, err
	}
	if sum != gate.SHA256 {
		return false, gateMismatch(publication, "gate_sha256 does not follow from the policy and the receipts")
	}
	policy := NoPolicy()
	if gate.Policy != "" {
		commit, absent := r.Store.Repo.Resolve(string(gate.Policy))
		if absent != nil {
			return false, nil //nolint:nilerr // a shallow clone may lack the commit
		}
		if policy, err = LoadPolicy(r.Store.Repo, commit); err != nil {
			return true, err
		}
	}
	if policy.digest != gate.PolicySHA256 {
		return true, gateMismatch(publication, "the gate's policy is not that of the commit it names")
	}
	proof := gateProof{
		repo: r.Store.Repo, publication: publication, gate: gate, trusted: policy,
		receipts: sessions, approvals: approvals,
	}
	if published, absent := r.Store.Repo.Resolve(string(publication.Request.StartHead)); absent == nil {
		proof.published = published
	}
	if !gate.IsWhole() {
		return true, proof.proveFormat1()
	}
	return true, proof.prove()
}

func (r Reader) recomputeGate(tips refs.Tips, publication *Session, report *Report) {
	switch proven, err := r.ProveGate(tips, publication); {
	case err != nil:
		report.fail(publication.ID, err)
	case len(proven.Pruned) > 0:
		report.warn(publication.ID, objects.Refuse(objects.Pruned,
			"session %s: its gate cannot be computed again, because session %s was pruned",
			publication.ID, proven.Pruned[0]))
	case !proven.policySeen:
		report.warn(publication.ID, objects.Refuse(objects.ShallowHistory,
			"session %s: its gate adds up, but this clone lacks the commit that held its policy", publication.ID))
	}
}
