package report

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"example.com/git-pncc/internal/agent/blame"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A Range is the commits that Tip has and Base lacks, and what led to them.
type Range struct {
	Base objects.ID `json:"base"`
	Tip  objects.ID `json:"tip"`
	// Commits are oldest first. One that names several sessions is there once for each.
	Commits []Commit `json:"commits"`
	// Lines says who wrote the lines that the commits add.
	Lines blame.Shares `json:"lines"`
	// Checks are the passes that the gate wants.
	Checks []TipCheck `json:"checks"`
	// Approvals are those that the gate relies on.
	Approvals []Approval `json:"approvals"`
	// Unapproved says that the change alters the policy, and lacks an admin's approval.
	Unapproved bool `json:"unapproved,omitzero"`
	// Unfit says that the tip's own policy is invalid, so that the gate refuses it.
	Unfit    bool      `json:"unfit_policy,omitzero"`
	Failures []Session `json:"failures"`

	// skipsRules says that the policy has branch rules, and that no branch was named.
	skipsRules bool
}

// A Commit is a commit, and a run that it may have come from.
type Commit struct {
	ID      objects.ID `json:"id"`
	Subject string     `json:"subject"`
	Origin  Origin     `json:"origin"`
	Run     *Session   `json:"run,omitzero"`
}

// An Origin says how firmly a commit is tied to a run.
type Origin string

// The origins of a commit.
const (
	Exact     Origin = "exact"      // the run made this very commit
	SamePatch Origin = "same patch" // it made this change, which has since been rebased or reworded
	NamedOnly Origin = "named"      // the message names the run, but the change is another, as after a squash
	Unproven  Origin = "unproven"   // the message claims a run that has no proven receipt
	NoRun     Origin = "none"       // the message claims none
)

// Between reports on the commits that lead from base to the request's tip. It goes
// by the policy and the rule that the gate would apply.
func Between(store *refs.Store, base git.Commit, request gate.Request) (Report, error) {
	ids, err := verify.Range(store.Repo, request.Tip.ID, base.ID)
	if err != nil {
		return Report{}, err
	}
	st, err := newStudy(store, request, ids)
	if err != nil {
		return Report{}, err
	}
	r, err := st.describe()
	if err != nil {
		return Report{}, err
	}
	r.Base = base.ID
	r.Lines, err = blame.Count(st.reader, st.tips.Ledger, base.ID, r.Tip, st.commits)
	return Report{Range: r, SignersUnknown: st.policyBroken}, err
}

// alone reports on one commit by its own policy, and counts no lines.
func alone(r verify.Reader, commit git.Commit) (Report, error) {
	st, err := newStudy(r.Store, gate.Commit(commit), []objects.ID{commit.ID})
	if err != nil {
		return Report{}, err
	}
	described, err := st.describe()
	return Report{Range: described, SignersUnknown: st.policyBroken}, err
}

// A study gathers what the ledger says about the commits of a range.
type study struct {
	reader  verify.Reader
	tips    refs.Tips
	commits []git.Commit
	tip     objects.ID
	needs   gate.Needs
	// policyBroken says that needs is unknown, and that the reader has an earlier policy.
	policyBroken bool
	// runs holds the proven runs and captures that the commits name, if they made a commit.
	runs map[objects.SessionID]*Session
	// captures holds the proven captures by their tree, because a message may name none.
	captures map[objects.ID][]*verify.Session
}

func newStudy(store *refs.Store, request gate.Request, ids []objects.ID) (*study, error) {
	repo := store.Repo
	needs, err := gate.Decide(repo, request)
	policyBroken := errors.Is(err, objects.PolicyInvalid)
	if policyBroken {
		// A report only describes, so it can go on if it says what it does not know.
		var trusted git.Commit
		trusted, err = repo.Resolve(string(cmp.Or(request.Trusted, request.Tip.ID)))
		needs.Policy = attempt.LastValidPolicy(repo, trusted)
	}
	if err != nil {
		return nil, err
	}
	commits, err := repo.Commits(ids)
	if err != nil {
		return nil, err
	}
	tips, err := store.Tips()
	if err != nil {
		return nil, err
	} else if len(tips.Ledger) == 0 {
		return nil, verify.NoReceipts().Then("git pncc fetch")
	}
	return &study{
		reader: verify.Reader{Store: store, Policy: needs.Policy}, tips: refs.Tips{Ledger: tips.Ledger},
		commits: commits, tip: request.Tip.ID, needs: needs, policyBroken: policyBroken,
	}, nil
}

func (st *study) describe() (r *Range, err error) {
	r = &Range{Tip: st.tip}
	if err := st.readRuns(); err != nil {
		return nil, err
	}
	if r.Commits, err = st.attribute(); err != nil {
		return nil, err
	}
	if !st.policyBroken {
		if err := r.assess(st.reader, st.tips, st.needs); err != nil {
			return nil, err
		}
	}
	r.Failures, err = st.failures()
	return r, err
}

func (st *study) readRuns() error {
	var prefixes []string
	named := map[objects.SessionID]bool{}
	for _, commit := range st.commits {
		ids := commit.Message.Sessions()
		for _, id := range ids {
			named[id] = true
			prefixes = append(prefixes, id.Prefix())
		}
		if len(ids) == 0 {
			_, key := objects.CaptureKey(commit.Tree)
			prefixes = append(prefixes, key.Prefix())
		}
	}
	st.runs = map[objects.SessionID]*Session{}
	st.captures = map[objects.ID][]*verify.Session{}
	slices.Sort(prefixes)
	return st.reader.Each(st.tips, slices.Compact(prefixes), func(e *verify.Evidence) {
		for _, s := range e.Sessions {
			if !proven(s) || !s.Journal.Has(objects.CheckpointCommitted) {
				continue
			}
			if named[s.ID] {
				st.runs[s.ID] = new(sessionOf(s))
			}
			if s.Kind() == objects.Capture {
				tree := s.Request.Semantics.Tree
				st.captures[tree] = append(st.captures[tree], s)
			}
		}
	})
}

// attribute ties each commit to the runs that it names. The commits that a
// command made itself name none, and go with the checkpoint that follows them.
func (st *study) attribute() ([]Commit, error) {
	parent := map[objects.ID]objects.ID{}
	for _, commit := range st.commits {
		if len(commit.Parents) > 0 {
			parent[commit.ID] = commit.Parents[0]
		}
	}
	// named holds the runs that each commit names, and within the run of a commit that names none.
	named := map[objects.ID][]Commit{}
	within := map[objects.ID]Commit{}
	samePatch, err := verify.SamePatch(st.reader.Store.Repo, st.moved())
	if err != nil {
		return nil, err
	}
	for _, commit := range st.commits {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(commit.Message.Sessions()))) {
			tie := Commit{Origin: Unproven, Run: st.runs[id]}
			if tie.Run != nil {
				tie.Origin = origin(tie.Run.Receipt, commit.ID, samePatch[commit.ID] == id)
			}
			named[commit.ID] = append(named[commit.ID], tie)
			if (tie.Origin == Exact || tie.Origin == SamePatch) && tie.Run.Receipt.Patch != nil {
				at := parent[commit.ID]
				for n := 1; n < tie.Run.Receipt.Patch.Commits && at != ""; n++ {
					within[at] = tie
					at = parent[at]
				}
			}
		}
	}
	var rows []Commit
	for _, commit := range st.commits {
		ties := named[commit.ID]
		captured := st.captureOf(commit)
		switch tie, made := within[commit.ID]; {
		case len(ties) > 0:
		case made:
			ties = []Commit{tie}
		case captured != nil:
			ties = []Commit{{Origin: origin(captured.Receipt, commit.ID, true), Run: new(sessionOf(captured))}}
		case commit.Message.HasPersona():
			ties = []Commit{{Origin: Unproven}}
		default:
			ties = []Commit{{Origin: NoRun}}
		}
		for _, tie := range ties {
			tie.ID = commit.ID
			tie.Subject, _, _ = strings.Cut(string(commit.Message), "\n")
			rows = append(rows, tie)
		}
	}
	return rows, nil
}

// captureOf returns the commit's own capture. Failing that, it returns the latest one
// of the same tree on the same parent, as after a rewording that dropped the trailers.
func (st *study) captureOf(commit git.Commit) (found *verify.Session) {
	for _, s := range st.captures[commit.Tree] {
		if s.Receipt.Repository.Head == commit.ID {
			return s
		}
		hasSameParent := len(commit.Parents) == 1 && s.Request.StartHead == commit.Parents[0]
		if hasSameParent && (found == nil || byFinish(found.Receipt, s.Receipt) < 0) {
			found = s
		}
	}
	return found
}

func origin(r *objects.Receipt, commit objects.ID, samePatch bool) Origin {
	switch {
	case r.Repository.Head == commit:
		return Exact
	case samePatch:
		return SamePatch
	}
	return NamedOnly
}

// moved lists the commits that name a run and are not its checkpoint.
func (st *study) moved() (moved []verify.Moved) {
	for _, commit := range st.commits {
		for _, id := range commit.Message.Sessions() {
			if run := st.runs[id]; run != nil && run.Receipt.Repository.Head != commit.ID {
				moved = append(moved, verify.Moved{Commit: commit, Receipt: run.Receipt})
			}
		}
	}
	return moved
}

// failures finds the failed sessions that belong to the range:
//
//   - a failed attempt at the request of a run that the commits name;
//   - a check or a publication that failed on one of the commits, or on the
//     commit that it was before a rebase.
//
// Any other failed run is left out, because where a run starts says nothing
// about which change it was for.
func (st *study) failures() ([]Session, error) {
	requests := map[objects.Key]bool{}
	inRange := map[objects.ID]bool{}
	for _, commit := range st.commits {
		inRange[commit.ID] = true
	}
	for _, run := range st.runs {
		requests[run.Receipt.Key] = true
		inRange[run.Receipt.Repository.Head] = true
	}
	belongs := func(s *verify.Session) bool {
		if s.Kind() != objects.Run {
			return inRange[s.Request.StartHead]
		}
		return requests[s.Receipt.Key]
	}
	var failures []Session
	err := history.Scan(st.reader, st.tips, func(batch []*verify.Evidence) {
		for _, e := range batch {
			for _, s := range e.Sessions {
				if proven(s) && s.Receipt.Status == objects.Failed && belongs(s) {
					failures = append(failures, sessionOf(s))
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(failures, func(a, b Session) int { return byFinish(a.Receipt, b.Receipt) })
	return failures, nil
}
