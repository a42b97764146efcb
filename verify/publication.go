package verify

import (
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// gateDigest covers the policy, the commit that passed it, and the bytes of
// each receipt that satisfied it.
func gateDigest(policy objects.Digest, commit objects.ID, satisfied []satisfier) objects.Digest {
	parts := [][]byte{[]byte(policy), []byte(commit)}
	for _, s := range satisfied {
		parts = append(parts, []byte(s.Check), s.bytes)
	}
	return objects.Sum(objects.LabelGate, parts...)
}

// reliedOn returns the proven sessions that a gate relied on, in its order.
func (r Reader) reliedOn(tips refs.Tips, gate *objects.Gate) ([]*Session, error) {
	var prefixes []string
	for _, receipt := range gate.Receipts {
		prefixes = append(prefixes, receipt.Session.Prefix())
	}
	byID, err := r.sessions(tips, prefixes)
	if err != nil {
		return nil, err
	}
	var sessions []*Session
	for _, receipt := range gate.Receipts {
		s := byID[receipt.Session]
		if s == nil || s.Receipt == nil || s.Stored.Receipt.ID != receipt.Receipt ||
			s.Receipt.Status != objects.Succeeded || s.Request.Semantics.Name != receipt.Check {
			return nil, objects.Refuse(objects.GateMismatch, "the gate relied on session %s, whose passing receipt is not here", receipt.Session).
				Then("git pncc fetch")
		}
		sessions = append(sessions, s)
	}
	return sessions, nil
}

// ProveGate recomputes a publication's gate_sha256 from the ledger, and its
// policy's digest from the commit that held the policy, if this repository has
// that. It returns the proven sessions that the gate relied on, in its order.
func (r Reader) ProveGate(tips refs.Tips, publication *Session) ([]*Session, error) {
	sessions, _, err := r.proveGate(tips, publication)
	return sessions, err
}

func (r Reader) proveGate(tips refs.Tips, publication *Session) (sessions []*Session, policySeen bool, err error) {
	gate := publication.Journal.Find(objects.GatePassed).Data.Gate
	if sessions, err = r.reliedOn(tips, gate); err == nil {
		policySeen, err = r.gateFollows(publication, gate, sessions)
	}
	return sessions, policySeen, err
}

// gateFollows requires the gate to follow from its policy and these sessions.
func (r Reader) gateFollows(publication *Session, gate *objects.Gate, sessions []*Session) (policySeen bool, err error) {
	satisfied := make([]satisfier, len(sessions))
	for i, s := range sessions {
		satisfied[i] = satisfier{gate.Receipts[i], s.Stored.Receipt.Data}
	}
	wrong := func(what string) error {
		return objects.Refuse(objects.GateMismatch, "session %s: %s", publication.ID, what).Then("git pncc inspect %s", publication.ID)
	}
	if gateDigest(gate.PolicySHA256, publication.Request.StartHead, satisfied) != gate.SHA256 {
		return false, wrong("gate_sha256 does not follow from the policy and the receipts")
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
		return true, wrong("the gate's policy is not that of the commit it names")
	}
	checks, err := policy.Checks(policy.Rules.Require)
	if err != nil {
		return true, err
	}
	published, absent := r.Store.Repo.Resolve(string(publication.Request.StartHead))
	for i, check := range checks {
		if i >= len(gate.Receipts) || gate.Receipts[i].Check != check.Name {
			return true, wrong("the gate has no receipt for the required check " + check.Name)
		}
		if absent != nil {
			continue // sharing receipts shares no code
		}
		// A partial clone may have the commit and lack its trees.
		if semantics, unread := CheckSemantics(r.Store.Repo, check, published); unread == nil {
			if fingerprint, _ := semantics.Fingerprint(objects.Check); fingerprint != sessions[i].Fingerprint() {
				return true, wrong("the gate's receipt of the check " + check.Name + " is for other content or another command")
			}
		}
	}
	return true, nil
}

func (r Reader) recomputeGate(tips refs.Tips, publication *Session, report *Report) {
	if _, policySeen, err := r.proveGate(tips, publication); err != nil {
		report.fail(publication.ID, err)
	} else if !policySeen {
		report.warn(publication.ID, objects.Refuse(objects.ShallowHistory,
			"session %s: its gate adds up, but this clone lacks the commit that held its policy", publication.ID))
	}
}
