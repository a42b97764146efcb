package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A modelRecord is what the model needs of any record. The model reads them with
// plain Git and encoding/json, and shares no code with the product.
type modelRecord struct {
	Schema, Session, Type, ID string
	Supersedes                []string
	ExitCode                  int `json:"exit_code"`
	Prune                     struct{ Taken []string }
	Remains                   struct {
		Supersedes []string
		Withdrawn  bool
	}
	// entry is the id under which a prune would list it.
	entry string
}

func (r modelRecord) isReceipt() bool { return strings.HasPrefix(r.Schema, "pncc.receipt/") }

// modelRecords are records by their blob ids.
type modelRecords map[string]modelRecord

func (r modelRecords) with(more modelRecords) modelRecords {
	both := modelRecords{}
	maps.Copy(both, r)
	maps.Copy(both, more)
	return both
}

// taken returns the entries that the prune records list.
func (r modelRecords) taken() map[string]bool {
	taken := map[string]bool{}
	for _, record := range r {
		for _, entry := range record.Prune.Taken {
			taken[entry] = true
		}
	}
	return taken
}

// unpruned leaves out what the prune records list.
func (r modelRecords) unpruned() modelRecords {
	taken, rest := r.taken(), maps.Clone(r)
	maps.DeleteFunc(rest, func(_ string, record modelRecord) bool { return taken[record.entry] })
	return rest
}

// has reports whether a session has an event or a mark of this type.
func (r modelRecords) has(session, kind string) bool {
	for _, record := range r {
		if record.Session == session && record.Type == kind {
			return true
		}
	}
	return false
}

// modelRead reads the records that the refs under prefix hold now.
func modelRead(p place, prefix string) modelRecords {
	p.t.Helper()
	records := modelRecords{}
	batch := p.sh(`git rev-list --objects --no-walk --glob=` + prefix + ` | sed -n 's/ .*\.json$//p' | git cat-file --batch='%(objectname)'`)
	for lines := strings.Split(batch, "\n"); len(lines) >= 2; lines = lines[2:] {
		var record modelRecord
		if err := json.Unmarshal([]byte(lines[1]), &record); err != nil {
			p.t.Fatalf("blob %s: %v", lines[0], err)
		}
		record.entry = record.Session
		if strings.HasPrefix(record.Schema, "pncc.mark/") {
			path := fmt.Sprintf("marks/%x", sha256.Sum256([]byte(lines[1])))
			record.entry = fmt.Sprintf("%.16s-%.4x", record.Session, sha256.Sum256([]byte(path)))
		}
		records[lines[0]] = record
	}
	return records
}

// A modelSession is what some records say of one session.
type modelSession struct {
	id, receipt string
	exit        int
	// opened is unset if only its claim is known.
	opened, activated, ended       bool
	abandoned, revoked, superseded bool
	// pruned is set if it has a tombstone, and withdrawn if that says so.
	pruned, withdrawn bool
}

// standing returns the sessions of a key that a plain request must respect.
func (r modelRecords) standing(keyPrefix string) (standing []modelSession) {
	sessions := map[string]modelSession{}
	for id, record := range r.unpruned() {
		if keyPrefix == "" || !strings.HasPrefix(record.Session, keyPrefix) {
			continue
		}
		for _, old := range slices.Concat(record.Supersedes, record.Remains.Supersedes) {
			s := sessions[old]
			s.superseded = true
			sessions[old] = s
		}
		s := sessions[record.Session]
		switch s.id = record.Session; record.Type {
		case "SESSION_OPENED":
			s.opened = true
		case "ORGAN_ACTIVATED":
			s.activated = true
		case "ORGAN_SUCCEEDED", "ORGAN_FAILED":
			s.ended = true
		case "ABANDONED":
			s.abandoned = true
		case "REVOKED":
			s.revoked = true
		case "PRUNED":
			s.pruned, s.withdrawn = true, record.Remains.Withdrawn
		}
		if record.isReceipt() {
			s.receipt, s.exit = id, record.ExitCode
		}
		sessions[s.id] = s
	}
	for _, id := range slices.Sorted(maps.Keys(sessions)) {
		s := sessions[id]
		givenUp := s.receipt == "" && (s.abandoned || s.opened && !s.activated)
		if !s.superseded && (s.pruned || !s.revoked && !givenUp) {
			standing = append(standing, s)
		}
	}
	return standing
}

// A modelAnswer is how a request is answered: one of these, or a refusal's code.
type modelAnswer string

const (
	modelStarts  modelAnswer = "a new attempt"
	modelReplays modelAnswer = "a replay"
)

// modelExpect is the model: the one right answer to a run, given what stands.
func modelExpect(verb modelVerb, standing []modelSession) modelAnswer {
	var succeeded, failed, claimed, interrupted, unproven, pruned, buried bool
	for _, s := range standing {
		switch {
		case s.pruned && (s.withdrawn || s.revoked):
			buried = true
		case s.pruned:
			pruned = true
		case s.receipt != "" && s.exit == 0:
			succeeded = true
		case s.receipt != "":
			failed = true
		case !s.opened:
			claimed = true
		case s.ended:
			unproven = true
		default:
			interrupted = true
		}
	}
	// A tombstone outranks a receipt, unless it is that of a withdrawn session.
	refusesAsPruned := pruned || buried && !succeeded && !failed
	hasFailed := failed && (succeeded || !pruned)
	asksAgain := verb == modelForce || verb == modelRetry && (hasFailed || interrupted || unproven)
	switch {
	case len(standing) == 0, asksAgain && !claimed:
		return modelStarts
	case succeeded && failed:
		return "RECEIPT_CONFLICT"
	case claimed:
		return "LEASE_HELD"
	case interrupted:
		return "SESSION_INTERRUPTED"
	case unproven:
		return "CLOSURE_UNPROVEN"
	case refusesAsPruned:
		return "PRUNED"
	}
	return modelReplays
}
