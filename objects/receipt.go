package objects

// A Receipt says how a session ended. Every field but Ext can be computed from
// the request and the journal.
type Receipt struct {
	Attribution    Attribution  `json:"attribution"`
	ContentsSHA256 Digest       `json:"contents_sha256"`
	Error          *Failure     `json:"error,omitzero"`
	ExitCode       int          `json:"exit_code"`
	Ext            Ext          `json:"ext,omitzero"`
	Fingerprint    Digest       `json:"fingerprint"`
	FinishedAt     Time         `json:"finished_at"`
	Key            Key          `json:"key"`
	Lease          LeaseID      `json:"lease"` // empty for a capture, which locks nothing
	OutputSHA256   Digest       `json:"output_sha256,omitzero"`
	Patch          *Patch       `json:"patch,omitzero"`
	Platform       Platform     `json:"platform,omitzero"` // where the session ran; only in format 2
	Publication    *Publication `json:"publication,omitzero"`
	Repository     Repository   `json:"repository"`
	Schema         Schema       `json:"schema"`
	Session        SessionID    `json:"session"`
	StartedAt      Time         `json:"started_at"`
	State          State        `json:"state"`
	Status         Status       `json:"status"`
	TerminalEvent  ID           `json:"terminal_event"`
	Usage          *Usage       `json:"usage,omitzero"`
}

// Repository is the Git state that a session began and ended in.
type Repository struct {
	Head ID `json:"head"`
	// ID is the root commit that first parents lead to from StartHead. It is
	// empty if the session ran in a shallow clone.
	ID           ID     `json:"id,omitzero"`
	ObjectFormat Format `json:"object_format"`
	StartHead    ID     `json:"start_head"`
	Tree         ID     `json:"tree"`
}

// A Patch identifies a session's change, so that it is recognised after a rebase.
type Patch struct {
	Commits int `json:"commits"`
	ID      ID  `json:"id"`
}

func (p *Patch) valid() bool {
	return p == nil || p.ID.Valid() && 1 <= p.Commits && p.Commits <= MaxInteger
}

// Code is the failure's code, and empty for a success.
func (r *Receipt) Code() Code {
	if r.Error == nil {
		return ""
	}
	return r.Error.Code
}

func (r *Receipt) schema() Schema {
	if r.Platform != "" {
		return ReceiptSchema2
	}
	return ReceiptSchema
}

// fault checks only the shape, because the proof of a session compares each
// value with the journal.
func (r *Receipt) fault() string {
	return firstFault(
		rule{"schema", r.Schema == r.schema()},
		rule{"key and session", r.Key.Owns(r.Session)},
		rule{"status, exit_code and error", validOutcome(r.Status, r.ExitCode, r.Error)},
		rule{"patch", r.Patch.valid()},
		rule{"usage", r.Usage.Valid()},
		rule{"platform", r.Platform.validIf(r.Schema == ReceiptSchema2)},
		rule{"publication", r.Publication == nil || r.Publication.Readback == nil || r.Schema == ReceiptSchema2},
	)
}

// A Binding records that a receipt has entered the ledger as its session's result.
type Binding struct {
	Ext           Ext       `json:"ext,omitzero"`
	Fingerprint   Digest    `json:"fingerprint"`
	Key           Key       `json:"key"`
	Receipt       ID        `json:"receipt"`
	Schema        Schema    `json:"schema"`
	Session       SessionID `json:"session"`
	State         State     `json:"state"`
	TerminalEvent ID        `json:"terminal_event"`
}

// Binding returns the binding of r, whose blob is id.
func (r *Receipt) Binding(id ID) *Binding {
	return &Binding{
		Schema: BindingSchema, Session: r.Session, Key: r.Key, Fingerprint: r.Fingerprint,
		Receipt: id, TerminalEvent: r.TerminalEvent, State: r.State,
	}
}

func (*Binding) schema() Schema { return BindingSchema }

func (b *Binding) fault() string { return firstFault(rule{"schema", b.Schema == BindingSchema}) }
