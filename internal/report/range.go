package report

import (
	"slices"
	"strings"

	"example.com/git-pncc/internal/attempt"
	"example.com/git-pncc/internal/blame"
	"example.com/git-pncc/internal/gate"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/history"
	"example.com/git-pncc/internal/policy"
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
	// Checks are those that the gate requires.
	Checks   []TipCheck `json:"checks"`
	Failures []Session  `json:"failures"`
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

// A TipCheck is a required check, and its passing receipt for the tip if it has one.
type TipCheck struct {
	Name      string     `json:"name"`
	ReceiptID objects.ID `json:"receipt_id,omitzero"`
}

// Between reports on base..tip. It goes by the policy that the gate would apply.
func Between(store *refs.Store, base, tip git.Commit) (Report, error) {
	repo := store.Repo
	needs, err := gate.Decide(repo, gate.Range(base, tip))
	policyBroken := err != nil && objects.AsRefusal(err).Code == objects.PolicyInvalid
	if policyBroken {
		// A report only describes, so it can go on if it says what it does not know.
		needs = gate.Needs{Policy: attempt.LastValidPolicy(repo, base)}
		err = nil
	}
	if err != nil {
		return Report{}, err
	}
	ids, err := verify.Range(repo, tip.ID, base.ID)
	if err != nil {
		return Report{}, err
	}
	commits, err := repo.Commits(ids)
	if err != nil {
		return Report{}, err
	}
	tips, err := store.Tips()
	if err != nil {
		return Report{}, err
	} else if len(tips.Ledger) == 0 {
		return Report{}, verify.NoReceipts().Then("git pncc fetch")
	}
	st := study{reader: verify.Reader{Store: store, Policy: needs.Policy}, tips: refs.Tips{Ledger: tips.Ledger}, commits: commits}
	r := &Range{Base: base.ID, Tip: tip.ID}
	if err := st.readRuns(); err != nil {
		return Report{}, err
	}
	if r.Commits, err = st.attribute(); err != nil {
		return Report{}, err
	}
	if r.Lines, err = blame.Count(st.reader, tips.Ledger, base.ID, tip.ID, commits); err != nil {
		return Report{}, err
	}
	if !policyBroken {
		if r.Checks, err = tipChecks(store, tips.Ledger, needs); err != nil {
			return Report{}, err
		}
	}
	r.Failures, err = st.failures()
	return Report{Range: r, SignersUnknown: policyBroken}, err
}

// A study gathers what the ledger says about the commits of a range.
type study struct {
	reader  verify.Reader
	tips    refs.Tips
	commits []git.Commit
	// runs holds the proven runs that the commits name, if they made a commit.
	runs map[objects.SessionID]*Session
}

func (st *study) readRuns() error {
	var prefixes []string
	named := map[objects.SessionID]bool{}
	for _, commit := range st.commits {
		for _, id := range commit.Message.Sessions() {
			named[id] = true
			prefixes = append(prefixes, id.Prefix())
		}
	}
	st.runs = map[objects.SessionID]*Session{}
	return st.reader.Each(st.tips, prefixes, func(e *verify.Evidence) {
		for _, s := range e.Sessions {
			if named[s.ID] && proven(s) && s.Journal.Has(objects.CheckpointCommitted) {
				st.runs[s.ID] = new(sessionOf(s))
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
		switch tie, made := within[commit.ID]; {
		case len(ties) > 0:
		case made:
			ties = []Commit{tie}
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

// tipChecks gives each required check with the receipt that satisfies it.
func tipChecks(store *refs.Store, ledger refs.Shards, needs gate.Needs) ([]TipCheck, error) {
	required, err := needs.Checks()
	if err != nil {
		return nil, err
	}
	// The report ties commits to runs itself, so the gate need not.
	checksOnly := *needs.Policy
	checksOnly.Rules.Attribution = policy.Off
	needs.Policy = &checksOnly
	needs.Change.TipOnly = true
	_, record, err := needs.Judge(store, ledger)
	if err != nil {
		return nil, err
	}
	var checks []TipCheck
	for _, definition := range required {
		check := TipCheck{Name: definition.Name}
		if i := slices.IndexFunc(record.Receipts, func(r objects.GateReceipt) bool { return r.Check == check.Name }); i >= 0 {
			check.ReceiptID = record.Receipts[i].Receipt
		}
		checks = append(checks, check)
	}
	return checks, nil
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
