package objects

// A MarkType says what a mark states.
type MarkType string

// The types of mark.
const (
	Claimed    MarkType = "CLAIMED"
	Abandoned  MarkType = "ABANDONED"
	Revoked    MarkType = "REVOKED"
	Approved   MarkType = "APPROVED"
	PatchNoted MarkType = "PATCH"
)

// A Mark is a statement about a session that is stored beside the session.
// Only a claim has Attempt, Fingerprint, Owner and Supersedes.
//
// An approval is a mark with no session beside it. It has a session id all the
// same, by which people inspect and revoke it.
type Mark struct {
	Approval    *Approval   `json:"approval,omitzero"`
	At          Time        `json:"at"`
	Attempt     int         `json:"attempt,omitzero"`
	By          Identity    `json:"by"`
	Ext         Ext         `json:"ext,omitzero"`
	Fingerprint Digest      `json:"fingerprint,omitzero"`
	Key         Key         `json:"key"`
	Owner       string      `json:"owner,omitzero"`
	Patch       *PatchNote  `json:"patch,omitzero"`
	Reason      string      `json:"reason,omitzero"`
	Schema      Schema      `json:"schema"`
	Session     SessionID   `json:"session"`
	Supersedes  []SessionID `json:"supersedes,omitempty"`
	Type        MarkType    `json:"type"`
}

func (m *Mark) schema() Schema {
	switch m.Type {
	case Approved:
		return MarkSchema2
	case PatchNoted:
		return MarkSchema3
	}
	return MarkSchema
}

func (m *Mark) fault() string {
	return firstFault(
		rule{"schema", m.Schema == m.schema()},
		rule{"key and session", m.Key.Owns(m.Session)},
		rule{"at", m.At.valid()},
		rule{"by", m.By.valid()},
		rule{"reason", validFields(m.Reason)},
		rule{"type", m.fitsType()},
		rule{"patch", (m.Patch != nil) == (m.Type == PatchNoted)},
	)
}

// fitsType requires the fields that belong to the type, and no others.
func (m *Mark) fitsType() bool {
	noClaim := m.Attempt == 0 && m.Fingerprint == "" && m.Owner == "" && len(m.Supersedes) == 0
	switch m.Type {
	case Claimed:
		return m.Approval == nil && m.Fingerprint.valid() && validFields(m.Owner) &&
			validAttempt(m.Key, m.Session, m.Attempt, m.Supersedes)
	case Abandoned, Revoked:
		return noClaim && m.Approval == nil
	case PatchNoted:
		return noClaim && m.Approval == nil && m.Patch != nil && m.Patch.Valid() && PatchKey(m.Patch.ID) == m.Key
	case Approved:
		return noClaim && m.Approval != nil && m.Approval.valid() && m.Approval.Key() == m.Key && m.Reason != ""
	}
	return false
}
