// Package overview owns what "git pncc status" shows: where each check stands,
// and which sessions need a person. It only reads.
package overview

import (
	"context"
	"slices"
	"sync"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// An Overview is the state of a repository.
type Overview struct {
	// Head is empty before the first commit.
	Head objects.ID
	// Differs is set if the work tree holds something else than HEAD.
	Differs bool
	// Checks lists HEAD's, and then those that only the work tree defines.
	Checks []Check
	Open   []Open
	// Shards are those that the ledger has.
	Shards refs.Shards
	// Faults are warnings: what kept a part of the overview from being read, and passes that CI will not take.
	Faults []*objects.Refusal
}

// A Check is one check, for HEAD's content and for the work tree's. It is
// missing where the policy does not define it.
type Check struct {
	Name string `json:"name"`
	// Member is its member's folder, which Name ends in. A plain check has none.
	Member   string            `json:"member,omitzero"`
	Required bool              `json:"required"`
	Head     verify.CheckState `json:"head"`
	Worktree verify.CheckState `json:"worktree"`
	// Runnable is set if the work tree's policy defines the check, and lets any
	// signer pass it on this platform.
	Runnable bool `json:"-"`
}

// An Open is a session that stays as it is until a person acts.
type Open struct {
	Session objects.SessionID `json:"session"`
	Verdict verify.Verdict    `json:"verdict"`
	Next    string            `json:"next"`
	// Label names it in a message, and Request is the id that the user gave it, if any.
	Label, Request string `json:"-"`
}

// Read never fails: what it cannot read is among the Faults.
func Read(ctx context.Context, store *refs.Store) *Overview {
	repo := store.Repo
	var snapshot git.Snapshot
	var peekErr error
	var peek sync.WaitGroup
	if repo.Top != "" {
		// This takes the longest by far.
		peek.Go(func() { snapshot, peekErr = repo.SnapshotWorktree(ctx) })
	}

	o := new(Overview)
	tips, err := store.Tips()
	o.fault(err)
	o.Shards = tips.Ledger
	rules := verify.NoPolicy()
	var atHead []standing
	if head, unborn := repo.Head(); unborn == nil {
		o.Head = head.ID
		rules = o.loadPolicy(repo, head)
		atHead = o.standings(session.Reader(store, rules), tips, repo, head)
	}
	open, err := history.Open(session.Reader(store, rules))
	o.fault(err)
	for _, target := range open {
		if history.NeedsPerson(target) {
			o.addOpen(target)
		}
	}

	peek.Wait()
	inWorktree := atHead
	if peekErr != nil {
		o.fault(peekErr)
		o.Differs = true
		inWorktree = nil
	} else if work := snapshot.Commit; repo.Top != "" && work.ID != o.Head {
		o.Differs = true
		inWorktree = o.standings(session.Reader(store, o.loadPolicy(repo, work)), tips, repo, work)
	}
	o.Checks = sideBySide(atHead, inWorktree)
	return o
}

func (o *Overview) loadPolicy(repo *git.Repo, commit git.Commit) *verify.Policy {
	rules, err := verify.LoadPolicy(repo, commit)
	if err != nil {
		o.fault(err)
		return verify.NoPolicy()
	}
	return rules
}

func (o *Overview) fault(err error) {
	fault := objects.AsRefusal(err)
	isSame := func(known *objects.Refusal) bool { return known.Cause == fault.Cause }
	if fault != nil && !slices.ContainsFunc(o.Faults, isSame) {
		o.Faults = append(o.Faults, fault)
	}
}

func (o *Overview) addOpen(t verify.Target) {
	s := t.Named
	if !slices.ContainsFunc(o.Open, func(known Open) bool { return known.Session == s.ID }) {
		o.Open = append(o.Open, Open{s.ID, t.VerdictOf(s), history.Next(t), s.Label(), history.Value(s.Request).ID})
	}
}

func sideBySide(atHead, inWorktree []standing) []Check {
	var checks []Check
	row := map[string]int{}
	for _, s := range slices.Concat(atHead, inWorktree) {
		if _, listed := row[s.name]; !listed {
			row[s.name] = len(checks)
			checks = append(checks, Check{
				Name: s.name, Member: s.member, Required: s.required,
				Head: verify.StateMissing, Worktree: verify.StateMissing,
			})
		}
	}
	for _, s := range atHead {
		checks[row[s.name]].Head = s.state
	}
	for _, s := range inWorktree {
		checks[row[s.name]].Worktree = s.state
		checks[row[s.name]].Runnable = s.runnable
	}
	return checks
}
