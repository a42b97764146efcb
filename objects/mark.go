package objects

// A MarkType says what a mark states.
type MarkType string

// The types of mark.
const (
	Claimed   MarkType = "CLAIMED"
	Abandoned MarkType = "ABANDONED"
	Revoked   MarkType = "REVOKED"
)

// A Mark is a statement about a session from outside it. Only a claim has
// Attempt, Fingerprint, Owner and Supersedes.
type Mark struct {
	At          Time        `json:"at"`
	Attempt     int         `json:"attempt,omitzero"`
	By          Identity    `json:"by"`
	Ext         Ext         `json:"ext,omitzero"`
	Fingerprint Digest      `json:"fingerprint,omitzero"`
	Key         Key         `json:"key"`
	Owner       string      `json:"owner,omitzero"`
	Reason      string      `json:"reason,omitzero"`
	Schema      Schema      `json:"schema"`
	Session     SessionID   `json:"session"`
	Supersedes  []SessionID `json:"supersedes,omitempty"`
	Type        MarkType    `json:"type"`
}

func (*Mark) schema() Schema { return MarkSchema }

func (m *Mark) fault() string {
	fitsType := (m.Type == Abandoned || m.Type == Revoked) &&
		m.Attempt == 0 && m.Fingerprint == "" && m.Owner == "" && len(m.Supersedes) == 0
	if m.Type == Claimed {
		fitsType = m.Fingerprint.valid() && validFields(m.Owner) && validAttempt(m.Key, m.Session, m.Attempt, m.Supersedes)
	}
	return firstFault(
		rule{"schema", m.Schema == MarkSchema},
		rule{"key and session", m.Key.Owns(m.Session)},
		rule{"at", m.At.valid()},
		rule{"by", m.By.valid()},
		rule{"reason", validFields(m.Reason)},
		rule{"type", fitsType},
	)
}
