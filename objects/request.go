package objects

// A Kind is the sort of work that a request asks for.
type Kind string

// The kinds of request.
const (
	Run     Kind = "run"
	Check   Kind = "check"
	Publish Kind = "publish"
	// Capture records which lines of a commit an interactive agent wrote.
	Capture Kind = "capture"
)

// The kinds that are shown for an approval and for a prune record. Those are only
// marks, so no request has these kinds.
const (
	Approve Kind = "approve"
	Pruning Kind = "prune"
)

// A Request is what one session was asked to do.
type Request struct {
	Attempt     int         `json:"attempt"`
	Attribution Attribution `json:"attribution"`
	Ext         Ext         `json:"ext,omitzero"`
	Fingerprint Digest      `json:"fingerprint"`
	ID          string      `json:"id,omitzero"`
	Key         Key         `json:"key"`
	Kind        Kind        `json:"kind"`
	Platform    Platform    `json:"platform,omitzero"` // where the session runs; not in format 1
	Program     string      `json:"program"`
	Schema      Schema      `json:"schema"`
	Semantics   Semantics   `json:"semantics"`
	Session     SessionID   `json:"session"`
	StartHead   ID          `json:"start_head"`
	Supersedes  []SessionID `json:"supersedes,omitempty"`
	Title       string      `json:"title,omitzero"`
}

// SetSchema sets Schema to the one that r's kind and semantics need. Unless that
// is format 1, it also sets Platform to this machine's.
func (r *Request) SetSchema() {
	r.Schema = r.schema()
	if r.Schema != RequestSchema {
		r.Platform = ThisPlatform
	}
}

func (r *Request) schema() Schema {
	switch {
	case r.Semantics.hasFormat3Fields():
		return RequestSchema3
	case r.Kind == Capture || r.Semantics.Files != "":
		return RequestSchema2
	}
	return RequestSchema
}

func (r *Request) fault() string {
	return firstFault(
		rule{"schema", r.Schema == r.schema()},
		rule{"key and session", r.Key.Owns(r.Session)},
		rule{"kind and semantics", r.Semantics.valid(r.Kind)},
		rule{"fingerprint", r.Fingerprint.valid()},
		rule{"id", validFields(r.ID) && (r.ID == "" || r.Kind == Run)},
		rule{"start_head", r.StartHead.Valid()},
		rule{"attempt and supersedes", validAttempt(r.Key, r.Session, r.Attempt, r.Supersedes)},
		rule{"platform", r.Platform.validIf(r.Schema != RequestSchema)},
		rule{"program", r.Program != "" && validFields(r.Program)},
		rule{"title", validFields(r.Title)},
		rule{"attribution", r.Attribution.valid()},
	)
}

// validAttempt checks an attempt's number, and the sessions that it supersedes.
// They must be other sessions of the same key, sorted and without repeats.
func validAttempt(key Key, session SessionID, attempt int, supersedes []SessionID) bool {
	for i, s := range supersedes {
		if !key.Owns(s) || s == session || i > 0 && s <= supersedes[i-1] {
			return false
		}
	}
	return 1 <= attempt && attempt <= MaxInteger
}
