package report

import (
	"slices"
	"strconv"
	"strings"

	"example.com/git-pncc/internal/git"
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
	// Checks are those that the base's policy requires.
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

// Between reports on base..tip. Like a gate, it goes by the base's policy.
func Between(store *refs.Store, base, tip git.Commit) (Report, error) {
	repo := store.Repo
	trusted, err := verify.LoadPolicy(repo, base)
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
	h := history{Reader: verify.Reader{Store: store, Policy: trusted}, tips: refs.Tips{Ledger: tips.Ledger}, commits: commits}
	r := &Range{Base: base.ID, Tip: tip.ID}
	if err := h.readRuns(); err != nil {
		return Report{}, err
	}
	if r.Commits, err = h.attribute(); err != nil {
		return Report{}, err
	}
	if r.Checks, err = h.checks(tip); err != nil {
		return Report{}, err
	}
	r.Failures, err = h.failures()
	return Report{Range: r}, err
}

// A history is a range under study.
type history struct {
	verify.Reader
	tips    refs.Tips
	commits []git.Commit
	// runs holds the proven runs that the commits name, if they made a commit.
	runs map[objects.SessionID]*Session
}

func (h *history) readRuns() error {
	var prefixes []string
	named := map[objects.SessionID]bool{}
	for _, commit := range h.commits {
		for _, id := range commit.Message.Sessions() {
			named[id], prefixes = true, append(prefixes, id.Prefix())
		}
	}
	h.runs = map[objects.SessionID]*Session{}
	return h.Each(h.tips, prefixes, func(e *verify.Evidence) {
		for _, s := range e.Sessions {
			if named[s.ID] && proven(s) && s.Journal.Has(objects.CheckpointCommitted) {
				h.runs[s.ID] = new(sessionOf(s))
			}
		}
	})
}

// attribute ties each commit to the runs that it names. The commits that a
// command made itself name none, and go with the checkpoint that follows them.
func (h *history) attribute() ([]Commit, error) {
	parent := map[objects.ID]objects.ID{}
	for _, commit := range h.commits {
		if len(commit.Parents) > 0 {
			parent[commit.ID] = commit.Parents[0]
		}
	}
	named, within := map[objects.ID][]Commit{}, map[objects.ID]Commit{}
	patches, err := h.patches()
	if err != nil {
		return nil, err
	}
	for _, commit := range h.commits {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(commit.Message.Sessions()))) {
			tie := Commit{Origin: Unproven, Run: h.runs[id]}
			if tie.Run != nil {
				tie.Origin = origin(tie.Run.Receipt, commit.ID, tie.Run == h.movedRun(commit), patches[commit.ID])
			}
			named[commit.ID] = append(named[commit.ID], tie)
			if (tie.Origin == Exact || tie.Origin == SamePatch) && tie.Run.Receipt.Patch != nil {
				for n, at := 1, parent[commit.ID]; n < tie.Run.Receipt.Patch.Commits && at != ""; n, at = n+1, parent[at] {
					within[at] = tie
				}
			}
		}
	}
	var rows []Commit
	for _, commit := range h.commits {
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

func origin(r *objects.Receipt, commit objects.ID, moved bool, patch objects.ID) Origin {
	switch {
	case r.Repository.Head == commit:
		return Exact
	case moved && r.Patch.ID == patch:
		return SamePatch
	}
	return NamedOnly
}

// movedRun returns the run whose change a commit may be, though it is not its
// checkpoint. As at the gate, only the first such run that it names can be.
func (h *history) movedRun(commit git.Commit) *Session {
	for _, id := range commit.Message.Sessions() {
		if run := h.runs[id]; run != nil && run.Receipt.Patch != nil && run.Receipt.Repository.Head != commit.ID {
			return run
		}
	}
	return nil
}

// patches identifies the change that ends in each commit that names a run and
// is not its checkpoint, over as many commits as the run made.
func (h *history) patches() (map[objects.ID]objects.ID, error) {
	var spans []git.Span
	for _, commit := range h.commits {
		run := h.movedRun(commit)
		if run == nil || len(commit.Parents) == 0 {
			continue
		}
		if base, present := h.Store.Repo.Lookup(string(commit.ID) + "~" + strconv.Itoa(run.Receipt.Patch.Commits)); present {
			spans = append(spans, git.Span{Base: base.ID, Tip: commit.ID})
		} else if h.Store.Repo.Shallow {
			return nil, verify.ShallowHistory("commit " + commit.ID.Short() + " cannot be compared with what came before it")
		}
	}
	if len(spans) == 0 {
		return nil, nil
	}
	return h.Store.Repo.PatchIDs(spans)
}

func (h *history) checks(tip git.Commit) ([]TipCheck, error) {
	checksOnly := *h.Policy
	checksOnly.Rules.Attribution = policy.Off
	_, gate, err := verify.Reader{Store: h.Store, Policy: &checksOnly}.Gate(h.tips.Ledger, verify.Change{Tip: tip, TipOnly: true})
	if err != nil {
		return nil, err
	}
	var checks []TipCheck
	for _, name := range h.Policy.Rules.Require {
		check := TipCheck{Name: name}
		if i := slices.IndexFunc(gate.Receipts, func(r objects.GateReceipt) bool { return r.Check == name }); i >= 0 {
			check.ReceiptID = gate.Receipts[i].Receipt
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// failures finds the failed attempts at the named runs' requests, whatever
// failed at one of the commits, and the runs that failed right before one. A
// rebased commit is also looked for where its run left it.
func (h *history) failures() ([]Session, error) {
	requests, at, before := map[objects.Key]bool{}, map[objects.ID]bool{}, map[objects.ID]bool{}
	for _, commit := range h.commits {
		if at[commit.ID] = true; len(commit.Parents) > 0 {
			before[commit.Parents[0]] = true
		}
	}
	for _, run := range h.runs {
		r := run.Receipt
		requests[r.Key], at[r.Repository.Head], before[r.Repository.StartHead] = true, true, true
	}
	var failures []Session
	err := considerAll(h.Reader, h.tips, func(e *verify.Evidence) {
		for _, s := range e.Sessions {
			if !proven(s) || s.Receipt.Status != objects.Failed {
				continue
			}
			if start := s.Request.StartHead; requests[e.Key] || at[start] || before[start] && s.Kind() == objects.Run {
				failures = append(failures, sessionOf(s))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(failures, func(a, b Session) int { return byFinish(a.Receipt, b.Receipt) })
	return failures, nil
}
