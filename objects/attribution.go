package objects

import "strings"

// An Identity is a human or a persona.
type Identity struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
}

// String gives "ID" or "ID / Name", as flags and trailers spell an identity.
func (i Identity) String() string {
	if i.Name == "" {
		return i.ID
	}
	return i.ID + " / " + i.Name
}

func (i Identity) valid() bool { return i.ID != "" && validFields(i.ID, i.Name) }

// Attribution says who did the work and who answers for it.
type Attribution struct {
	AuthorizationScope string   `json:"authorization_scope,omitzero"`
	DevelopmentID      string   `json:"development_id,omitzero"`
	Human              Identity `json:"human"`
	Persona            Identity `json:"persona"`
	Runtime            string   `json:"runtime,omitzero"`
	SourceAnchor       string   `json:"source_anchor,omitzero"`
}

func (a Attribution) valid() bool {
	return a.Human.valid() && a.Persona.valid() &&
		validFields(a.AuthorizationScope, a.DevelopmentID, a.Runtime, a.SourceAnchor)
}

const (
	personaTrailer = "Persona-Author"
	sessionTrailer = "PNCC-Session"
)

// A trailer is a "Name: value" line at the end of a commit's message.
type trailer struct{ name, value string }

func (a Attribution) trailers() []trailer {
	return []trailer{
		{"Human-Responsibility", a.Human.String()},
		{personaTrailer, a.Persona.String()},
		{"Execution-Runtime", a.Runtime},
		{"Development-ID", a.DevelopmentID},
		{"Authorization-Scope", a.AuthorizationScope},
		{"Source-Anchor", a.SourceAnchor},
	}
}

// Trailers returns the last paragraph of the message for session s's commit.
func (a Attribution) Trailers(s SessionID) string {
	var b strings.Builder
	for _, t := range append(a.trailers(), trailer{sessionTrailer, string(s)}) {
		if t.value != "" {
			b.WriteString(t.name + ": " + t.value + "\n")
		}
	}
	return b.String()
}

// A Message is a commit's message.
type Message string

// Sessions lists the sessions that m names, in order. It looks through the
// whole message, because a squash indents or quotes the messages that it joins.
func (m Message) Sessions() []SessionID {
	var named []SessionID
	for _, rest := range strings.Split(strings.ToLower(string(m)), strings.ToLower(sessionTrailer)+":")[1:] {
		rest = strings.TrimLeft(rest, " \t")
		if s := SessionID(rest[:min(len(rest), sessionIDLength)]); s.Valid() {
			named = append(named, s)
		}
	}
	return named
}

// HasPersona reports whether a line of m is a persona trailer.
func (m Message) HasPersona() bool {
	for line := range strings.Lines(string(m)) {
		if name, _ := splitTrailer(line); strings.EqualFold(name, personaTrailer) {
			return true
		}
	}
	return false
}

// Differs names the first trailer whose value in m is not the one in a. It
// returns "" if they all agree.
func (m Message) Differs(a Attribution) string {
	given := m.trailerValues()
	for i, want := range a.trailers() {
		if given[i] != strings.TrimSpace(want.value) {
			return want.name
		}
	}
	return ""
}

// SumTrailers digests the values that a commit's trailers must have.
func (a Attribution) SumTrailers() Digest {
	var values []string
	for _, t := range a.trailers() {
		values = append(values, strings.TrimSpace(t.value))
	}
	return Sum(labelTrailers, values...)
}

// SumTrailers equals that of an attribution from which m does not differ.
func (m Message) SumTrailers() Digest { return Sum(labelTrailers, m.trailerValues()...) }

// trailerValues returns what m gives for each trailer of an attribution.
//
// It reads from the last paragraph that names a session to the end. The text
// before that is the author's own, and hooks may have added trailers after it.
func (m Message) trailerValues() []string {
	paragraphs := strings.Split(string(m), "\n\n")
	first := len(paragraphs) - 1
	for first > 0 && len(Message(paragraphs[first]).Sessions()) == 0 {
		first--
	}
	lines := strings.Split(strings.Join(paragraphs[first:], "\n"), "\n")
	var given []string
	for _, want := range (Attribution{}).trailers() {
		var values []string
		for _, line := range lines {
			if name, value := splitTrailer(line); strings.EqualFold(name, want.name) {
				values = append(values, value)
			}
		}
		given = append(given, strings.Join(values, "\n"))
	}
	return given
}

func splitTrailer(line string) (name, value string) {
	name, value, found := strings.Cut(line, ":")
	if !found {
		return "", ""
	}
	return strings.TrimSpace(name), strings.TrimSpace(value)
}
