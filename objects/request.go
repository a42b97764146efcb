package objects

import (
	"slices"

	"github.com/go-json-experiment/json"
)

// A Kind is the sort of work that a request asks for.
type Kind string

// The kinds of request.
const (
	Run     Kind = "run"
	Check   Kind = "check"
	Publish Kind = "publish"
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
	Program     string      `json:"program"`
	Schema      Schema      `json:"schema"`
	Semantics   Semantics   `json:"semantics"`
	Session     SessionID   `json:"session"`
	StartHead   ID          `json:"start_head"`
	Supersedes  []SessionID `json:"supersedes,omitempty"`
	Title       string      `json:"title,omitzero"`
}

func (*Request) schema() Schema { return RequestSchema }

func (r *Request) fault() string {
	return firstFault(
		rule{"schema", r.Schema == RequestSchema},
		rule{"key and session", r.Key.Owns(r.Session)},
		rule{"kind and semantics", r.Semantics.valid(r.Kind)},
		rule{"fingerprint", r.Fingerprint.valid()},
		rule{"id", validFields(r.ID) && (r.ID == "" || r.Kind == Run)},
		rule{"start_head", r.StartHead.Valid()},
		rule{"attempt and supersedes", validAttempt(r.Key, r.Session, r.Attempt, r.Supersedes)},
		rule{"program", r.Program != "" && validFields(r.Program)},
		rule{"title", validFields(r.Title)},
		rule{"attribution", r.Attribution.valid()},
	)
}

// validAttempt requires the superseded sessions to be others of the same key,
// sorted and without repeats.
func validAttempt(key Key, session SessionID, attempt int, supersedes []SessionID) bool {
	for i, s := range supersedes {
		if !key.Owns(s) || s == session || i > 0 && s <= supersedes[i-1] {
			return false
		}
	}
	return 1 <= attempt && attempt <= MaxInteger
}

// Semantics is all that makes two requests the same. Each kind has its own
// fields, and only a check and a run share Env.
type Semantics struct {
	After              []ID          `json:"after,omitempty"`              // run
	Arguments          Digest        `json:"arguments,omitzero"`           // run
	AuthorizationScope string        `json:"authorization_scope,omitzero"` // run
	Command            Digest        `json:"command,omitzero"`             // check
	Commit             ID            `json:"commit,omitzero"`              // publish
	Directory          string        `json:"directory,omitzero"`           // run
	Env                []NamedDigest `json:"env,omitempty"`
	Inputs             []NamedDigest `json:"inputs,omitempty"` // run
	Name               string        `json:"name,omitzero"`    // check
	Paths              Digest        `json:"paths,omitzero"`   // check
	Persona            string        `json:"persona,omitzero"` // run
	Ref                string        `json:"ref,omitzero"`     // publish
	Remote             string        `json:"remote,omitzero"`  // publish
	Setup              Digest        `json:"setup,omitzero"`   // check
	Stdin              Digest        `json:"stdin,omitzero"`   // run
	Tools              Digest        `json:"tools,omitzero"`   // check
	Tree               ID            `json:"tree,omitzero"`    // check
}

// A NamedDigest stands for an input file or an environment variable. A
// variable that is not set has no digest.
type NamedDigest struct {
	Name   string `json:"name"`
	SHA256 Digest `json:"sha256,omitzero"`
}

func (s *Semantics) valid(kind Kind) bool {
	badID := func(id ID) bool { return !id.Valid() }
	badName := func(n NamedDigest) bool { return n.Name == "" || !optional(n.SHA256) }
	if slices.ContainsFunc(s.After, badID) || slices.ContainsFunc(s.Env, badName) || slices.ContainsFunc(s.Inputs, badName) ||
		!optional(s.Paths) || !optional(s.Setup) || !optional(s.Stdin) || !optional(s.Tools) {
		return false
	}
	ofRun := len(s.After)+len(s.Arguments)+len(s.AuthorizationScope)+len(s.Directory)+len(s.Inputs)+len(s.Persona)+len(s.Stdin) > 0
	ofCheck := len(s.Command)+len(s.Name)+len(s.Paths)+len(s.Setup)+len(s.Tools)+len(s.Tree) > 0
	ofPublish := len(s.Commit)+len(s.Ref)+len(s.Remote) > 0
	switch kind {
	case Run:
		return !ofCheck && !ofPublish && s.Arguments.valid() && s.Persona != ""
	case Check:
		content := s.Tree.Valid() && s.Paths == "" || s.Tree == "" && s.Paths != ""
		return !ofRun && !ofPublish && content && s.Command.valid() && s.Name != "" && validFields(s.Name)
	case Publish:
		return !ofRun && !ofCheck && len(s.Env) == 0 && s.Commit.Valid() && s.Ref != "" && s.Remote != ""
	}
	return false
}

func optional(d Digest) bool { return d == "" || d.valid() }

// Fingerprint digests the canonical form of s. It fails only for text that is
// not UTF-8.
func (s *Semantics) Fingerprint(kind Kind) (Digest, error) {
	data, err := json.Marshal(s)
	if err != nil {
		return "", Refuse(LimitExceeded, "the request holds a name that is not UTF-8 text: %v", err).Then("rename it")
	}
	return Sum(labelFingerprint, []byte(kind), data), nil
}

// DeriveKey gives a request's key. Only a run uses id, and without one, head.
func DeriveKey(kind Kind, id string, fingerprint Digest, head ID) Key {
	switch {
	case kind != Run:
		return Key(Sum(labelKeyContent, fingerprint))
	case id != "":
		return Key(Sum(labelKeyID, id))
	}
	return Key(Sum(labelKeyHead, string(fingerprint), string(head)))
}
