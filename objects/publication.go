package objects

import (
	"slices"
	"strings"
	"time"
)

// A QueueID names a publication from the moment it is queued.
type QueueID string

// NewQueueID returns a random queue id that starts with the time t.
func NewQueueID(t time.Time) QueueID {
	stamp := strings.Replace(t.UTC().Format("20060102150405.000"), ".", "", 1)
	return QueueID("PUB-" + stamp + "-" + randomHex(4))
}

// Valid reports whether q is spelt PUB-<17 digits>-<8 hex digits>.
func (q QueueID) Valid() bool {
	parts := strings.Split(string(q), "-")
	return len(parts) == 3 && parts[0] == "PUB" && isHex(parts[2], 8) &&
		len(parts[1]) == 17 && strings.Trim(parts[1], "0123456789") == ""
}

// A Publication is how far a publish session got.
type Publication struct {
	Commit     ID      `json:"commit"`
	GateSHA256 Digest  `json:"gate_sha256,omitzero"`
	ID         QueueID `json:"id"`
	// RequiredChecks is never left out, so that a receipt says when there were none.
	RequiredChecks int `json:"required_checks"`
	// State is the last stage reached, from Queued to PublishedVerified.
	State EventType `json:"state"`
	Tree  ID        `json:"tree"`
}

// A Gate records what a publication had to show, and what it showed.
type Gate struct {
	// Base is the remote's commit that the published range starts after.
	Base ID `json:"base,omitzero"`
	// Policy is the commit that the policy was read from, if there was one.
	Policy       ID            `json:"policy,omitzero"`
	PolicySHA256 Digest        `json:"policy_sha256"`
	Receipts     []GateReceipt `json:"receipts,omitempty"`
	SHA256       Digest        `json:"sha256"`
}

// A GateReceipt satisfied the check it names, or else a commit's attribution.
type GateReceipt struct {
	Check   string    `json:"check,omitzero"`
	Receipt ID        `json:"receipt"`
	Session SessionID `json:"session"`
}

// Checks names the checks that the gate required.
func (g *Gate) Checks() []string {
	var names []string
	for _, receipt := range g.Receipts {
		if receipt.Check != "" {
			names = append(names, receipt.Check)
		}
	}
	return names
}

func (g *Gate) valid() bool {
	bad := func(r GateReceipt) bool { return !validFields(r.Check) || !r.Receipt.Valid() || !r.Session.Valid() }
	return (g.Base == "" || g.Base.Valid()) && (g.Policy == "" || g.Policy.Valid()) &&
		g.PolicySHA256.valid() && g.SHA256.valid() && !slices.ContainsFunc(g.Receipts, bad)
}
