package objects

// A Receipt is a session's terminal result. Every field but Ext follows from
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
	Lease          LeaseID      `json:"lease"`
	OutputSHA256   Digest       `json:"output_sha256,omitzero"`
	Patch          *Patch       `json:"patch,omitzero"`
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
	// ID is the first-parent root of StartHead. A shallow clone has none.
	ID           ID     `json:"id,omitzero"`
	ObjectFormat Format `json:"object_format"`
	StartHead    ID     `json:"start_head"`
	Tree         ID     `json:"tree"`
}

// A Patch identifies a session's change apart from where it was made.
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

func (*Receipt) schema() Schema { return ReceiptSchema }

// fault checks the shape alone: the proof compares each value with the journal.
func (r *Receipt) fault() string {
	return firstFault(
		rule{"schema", r.Schema == ReceiptSchema},
		rule{"key and session", r.Key.Owns(r.Session)},
		rule{"status, exit_code and error", validOutcome(r.Status, r.ExitCode, r.Error)},
		rule{"patch", r.Patch.valid()},
		rule{"usage", r.Usage.valid()},
	)
}

// A Binding ties a receipt to its session and enters it in the ledger.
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
