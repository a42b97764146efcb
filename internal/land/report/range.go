package report

import (
	"cmp"
	"errors"
	"slices"
	"time"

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
	// Base is empty if the commits are all of a period.
	Base objects.ID `json:"base,omitzero"`
	Tip  objects.ID `json:"tip"`
	// Since and Until are the bounds of the period, if it has them.
	Since objects.Time `json:"since,omitzero"`
	Until objects.Time `json:"until,omitzero"`
	// Commits are oldest first. One that has several sessions is there once for each.
	Commits []Commit `json:"commits"`
	// Lines says who wrote the lines that the commits add. Parts splits them, if By is set.
	Lines blame.Shares `json:"lines"`
	By    blame.Split  `json:"by,omitzero"`
	Parts []blame.Part `json:"parts,omitzero"`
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

// A Selection says which commits a report covers, and how it shows their lines.
type Selection struct {
	// Base, if set, leaves out its own history.
	Base objects.ID
	// Period selects commits by their committer's date.
	Period history.Period
	By     blame.Split
}

// Between reports on the selected commits that lead to the request's tip. It goes
// by the policy and the rule that the gate would apply.
func Between(store *refs.Store, request gate.Request, chosen Selection) (Report, error) {
	commits, err := chosen.commits(store.Repo, request.Tip.ID)
	if err != nil {
		return Report{}, err
	}
	g, err := newGatherer(store, request, commits)
	if err != nil {
		return Report{}, err
	}
	r, err := g.describe(git.Revisions([]objects.ID{request.Tip.ID}, chosen.Base))
	if err != nil {
		return Report{}, err
	}
	r.Base, r.By = chosen.Base, chosen.By
	r.Since, r.Until = timeOf(chosen.Period.Since), timeOf(chosen.Period.Until)
	tally, err := blame.Count(store.Repo, g.makings)
	r.Lines = tally.Shares()
	if r.By != "" {
		r.Parts = tally.Parts(r.By)
	}
	return Report{Range: r, SignersUnknown: g.policyBroken}, err
}

func (s Selection) commits(repo *git.Repo, tip objects.ID) ([]git.Commit, error) {
	ids, err := s.candidates(repo, tip)
	if err != nil {
		return nil, err
	}
	commits, err := repo.Commits(ids)
	if err != nil {
		return nil, err
	}
	commits = slices.DeleteFunc(commits, func(c git.Commit) bool { return !s.Period.Has(time.Unix(c.Time, 0)) })
	cut, err := repo.ShallowCommits()
	isCut := func(c git.Commit) bool { return cut[c.ID] && len(c.Parents) > 0 }
	if s.Base == "" && slices.ContainsFunc(commits, isCut) {
		return nil, verify.ShallowHistory("its history ends within the period").Then("git fetch --unshallow")
	}
	return commits, err
}

// candidates lists commits, oldest first, among which are all the selected ones.
func (s Selection) candidates(repo *git.Repo, tip objects.ID) ([]objects.ID, error) {
	if s.Base != "" {
		return verify.Range(repo, tip, s.Base)
	}
	return repo.RevList([]string{string(tip)}, "--topo-order", "--reverse", git.NotBefore(s.Period.Since.Unix()))
}

func timeOf(t time.Time) objects.Time {
	if t.IsZero() {
		return ""
	}
	return objects.At(t)
}

// alone reports on one commit by its own policy, and counts no lines.
func alone(r verify.Reader, commit git.Commit) (Report, error) {
	g, err := newGatherer(r.Store, gate.Commit(commit), []git.Commit{commit})
	if err != nil {
		return Report{}, err
	}
	later, err := history.Checkpoints(r, commit)
	if err != nil {
		return Report{}, err
	}
	described, err := g.describe(later)
	return Report{Range: described, SignersUnknown: g.policyBroken}, err
}

// A gatherer collects what the ledger says about the commits of a range.
type gatherer struct {
	reader  verify.Reader
	tips    refs.Tips
	commits []git.Commit
	tip     objects.ID
	needs   gate.Needs
	// policyBroken says that needs is unknown, and that the reader has an earlier policy.
	policyBroken bool
	makings      verify.Makings
}

func newGatherer(store *refs.Store, request gate.Request, commits []git.Commit) (*gatherer, error) {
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
	tips, err := store.Tips()
	if err != nil {
		return nil, err
	} else if len(tips.Ledger)+len(tips.Captures) == 0 {
		return nil, verify.NoReceipts().Then("git pncc fetch")
	}
	return &gatherer{
		reader:  verify.Reader{Store: store, Policy: needs.Policy},
		tips:    refs.Tips{Ledger: tips.Ledger, Captures: tips.Captures},
		commits: commits, tip: request.Tip.ID, needs: needs, policyBroken: policyBroken,
	}, nil
}

// describe looks for the checkpoints of runs in the history that later selects.
func (g *gatherer) describe(later []string) (r *Range, err error) {
	r = &Range{Tip: g.tip}
	g.makings, err = g.reader.Makers(g.tips, g.commits, verify.Inquiry{Later: later})
	if err := cmp.Or(err, g.makings.Damage); err != nil {
		return nil, err
	}
	for _, commit := range g.commits {
		r.Commits = append(r.Commits, rowsOf(g.makings.Of[commit.ID])...)
	}
	if !g.policyBroken {
		if err := r.assess(g.reader, g.tips, g.needs); err != nil {
			return nil, err
		}
	}
	r.Failures, err = g.failures(r.Commits)
	return r, err
}

// failures finds the failed sessions that belong to the range:
//
//   - a failed attempt at the request of a run that the commits name;
//   - a check or a publication that failed on one of the commits, or on the
//     commit that it was before a rebase.
//
// Any other failed run is left out, because where a run starts says nothing
// about which change it was for.
func (g *gatherer) failures(commits []Commit) ([]Session, error) {
	requests := map[objects.Key]bool{}
	inRange := map[objects.ID]bool{}
	for _, c := range commits {
		inRange[c.ID] = true
		if c.Run != nil {
			requests[c.Run.Receipt.Key] = true
			inRange[c.Run.Receipt.Repository.Head] = true
		}
	}
	belongs := func(s *verify.Session) bool {
		if s.Kind() != objects.Run {
			return inRange[s.Request.StartHead]
		}
		return requests[s.Receipt.Key]
	}
	var failures []Session
	err := history.Scan(g.reader, g.tips, history.EachSession(func(s *verify.Session) {
		if proven(s) && s.Receipt.Status == objects.Failed && belongs(s) {
			failures = append(failures, sessionOf(s))
		}
	}))
	slices.SortFunc(failures, func(a, b Session) int {
		x, y := a.Receipt, b.Receipt
		return cmp.Or(cmp.Compare(x.FinishedAt, y.FinishedAt), cmp.Compare(x.Session, y.Session))
	})
	return failures, err
}
