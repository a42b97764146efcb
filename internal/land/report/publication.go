package report

import (
	"cmp"
	"maps"
	"slices"

	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Publication is a publish session and the receipts that its gate relied on.
type Publication struct {
	Session
	Remote string        `json:"remote"`
	Ref    string        `json:"ref"`
	Gate   *objects.Gate `json:"gate"`
	Checks []GateCheck   `json:"checks"`
	// Approvals allowed a change of policy, or stood in for a check.
	Approvals []Approval `json:"approvals"`
	// Runs answer for the published commits, if the policy asks for attribution.
	Runs []Session `json:"runs"`
	// Revoked lists those of the sessions above that were withdrawn afterwards.
	Revoked []objects.SessionID `json:"revoked"`
	// Pruned lists the sessions that the gate relied on and that are gone.
	Pruned []objects.SessionID `json:"pruned,omitempty"`
	// Delays are what held the publication up, in order.
	Delays []objects.Code `json:"delays"`
}

// A GateCheck is a passing receipt of a required check, and how the check did afterwards.
// A check has several if it lists platforms, or if a change of policy redefines it.
type GateCheck struct {
	Session
	// Member is its member's folder, which Name ends in.
	Member   string   `json:"member,omitzero"`
	Readback Readback `json:"readback"`
}

// A Readback is how a check did in the fresh clone.
type Readback string

// The readback stops at its first failure.
const (
	Passed Readback = "passed"
	Failed Readback = "failed"
	NotRun Readback = "not run"
	// Unknown lies between two definitions of the check that failed. The journal names only the check.
	Unknown Readback = "unknown"
)

// publicationOf proves the gate of s again, and gathers what it relied on.
func publicationOf(r verify.Reader, tips refs.Tips, s *verify.Session) (*Publication, error) {
	proven, err := r.ProveGate(tips, s)
	if err != nil {
		return nil, err
	}
	asked := s.Request.Semantics
	gate := s.Journal.Find(objects.GatePassed).Data.Gate
	p := &Publication{Session: sessionOf(s), Remote: asked.Remote, Ref: asked.Ref, Gate: gate, Pruned: proven.Pruned}
	if p.Approvals, err = approvalsOf(r, tips, gate); err != nil {
		return nil, err
	}
	var checks []*verify.Session
	for _, satisfier := range proven.Sessions {
		if satisfier.Revocation != nil {
			p.Revoked = append(p.Revoked, satisfier.ID)
		}
		if satisfier.Kind() == objects.Check {
			checks = append(checks, satisfier)
		} else {
			p.Runs = append(p.Runs, sessionOf(satisfier))
		}
	}
	for _, approval := range p.Approvals {
		if approval.Revoked && !slices.Contains(p.Revoked, approval.Session) {
			p.Revoked = append(p.Revoked, approval.Session)
		}
	}
	readbacks := readbacksOf(s, checks)
	for _, check := range checks {
		p.Checks = append(p.Checks, GateCheck{
			Session: sessionOf(check), Member: text.Unname(check.Request.Semantics.Member),
			Readback: cmp.Or(readbacks[check.Request.Key], NotRun),
		})
	}
	for _, event := range s.Journal {
		if event.Type == objects.PublicationDelayed {
			p.Delays = append(p.Delays, event.Data.Code)
		}
	}
	return p, nil
}

// readbacksOf says how the gate's checks did in the fresh clone. The readback runs
// each key once, in the gate's order, unless it is for another platform.
func readbacksOf(publication *verify.Session, checks []*verify.Session) map[objects.Key]Readback {
	var planned []definition
	for _, check := range checks {
		asked := check.Request.Semantics
		d := definition{asked.Name, check.Request.Key}
		if (asked.Platform == "" || asked.Platform == publication.Receipt.Platform) && !slices.Contains(planned, d) {
			planned = append(planned, d)
		}
	}
	if publication.Receipt.Status == objects.Succeeded {
		return all(planned, Passed)
	}
	// A readback that fails names the failed check in a note.
	return stoppedAt(planned, publication.Journal.Find(objects.Note).Data.Check)
}

// A definition is a check as one policy has it.
type definition struct {
	name string
	key  objects.Key
}

func all(checks []definition, readback Readback) map[objects.Key]Readback {
	readbacks := map[objects.Key]Readback{}
	for _, check := range checks {
		readbacks[check.key] = readback
	}
	return readbacks
}

// stoppedAt gives the results of the planned checks up to the one that failed.
func stoppedAt(planned []definition, failed string) map[objects.Key]Readback {
	var suspects []int
	for i, check := range planned {
		if check.name == failed {
			suspects = append(suspects, i)
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	first := suspects[0]
	last := suspects[len(suspects)-1]
	readbacks := all(planned[:first], Passed)
	if first == last {
		readbacks[planned[first].key] = Failed
	} else {
		maps.Copy(readbacks, all(planned[first:last+1], Unknown))
	}
	return readbacks
}
