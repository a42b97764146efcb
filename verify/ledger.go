package verify

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"example.com/git-pncc/objects"
)

// A Finding is a problem or a warning, about one session if Session is set.
type Finding struct {
	Session objects.SessionID
	*objects.Refusal

	family family
}

// A Report is what a verification found.
type Report struct {
	Sessions           int
	Problems, Warnings []Finding
}

// Err returns the first problem, or nil.
func (r *Report) Err() error {
	if len(r.Problems) == 0 {
		return nil
	}
	return r.Problems[0].Refusal
}

func (r *Report) fail(session objects.SessionID, err error) {
	r.Problems = append(r.Problems, Finding{Session: session, Refusal: objects.AsRefusal(err)})
}

func (r *Report) warn(session objects.SessionID, err error) {
	r.Warnings = append(r.Warnings, Finding{Session: session, Refusal: objects.AsRefusal(err)})
}

// Add appends another report's findings.
func (r *Report) Add(other Report) {
	r.Sessions = max(r.Sessions, other.Sessions)
	r.Problems = append(r.Problems, other.Problems...)
	r.Warnings = append(r.Warnings, other.Warnings...)
}

func (r *Report) sort() {
	order := func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Session, b.Session), cmp.Compare(a.Cause, b.Cause))
	}
	slices.SortFunc(r.Problems, order)
	slices.SortFunc(r.Warnings, order)
	// A prune has a record in each shard, and one warning is enough for all.
	said := map[string]bool{}
	r.Warnings = slices.DeleteFunc(r.Warnings, func(f Finding) bool {
		isRepeated := said[f.Cause]
		said[f.Cause] = f.Code == objects.LedgerRewritten || f.Code == objects.Pruned
		return isRepeated
	})
}

// tally warns if a key's receipts disagree, counts its chosen sessions, and notes
// those that are invalid. Once revoked, such a one is only a warning.
func (r *Report) tally(e *Evidence, chosen func(objects.SessionID) bool) {
	if j := Judge(e); j.Verdict == Conflict {
		r.warn(j.Session.ID, objects.Refuse(objects.ReceiptConflict,
			"the receipts of %s and its rivals disagree", j.Session.Label()).
			Then("repeat the request with --retry"))
	}
	for _, s := range e.Sessions {
		if !chosen(s.ID) {
			continue
		}
		switch {
		case s.Err != nil && s.Revocation != nil:
			r.warn(s.ID, s.Refusal().Then(""))
		case s.Err != nil:
			r.fail(s.ID, s.Refusal())
		}
		if s.InLedger() {
			r.Sessions++
		}
	}
}

// Options says how far Ledger goes.
type Options struct {
	// Strict adds "git fsck --strict", and that the ledger has never lost anything.
	Strict bool
	// AllowEmpty lets a repository without a ledger pass.
	AllowEmpty bool
	// Progress, if set, is told the count of sessions and the share done.
	Progress func(sessions int, done float64)
}

// NoReceipts is the refusal of a repository that has no ledger.
func NoReceipts() *objects.Refusal {
	return objects.Refuse(objects.NoReceipts, "this repository has no ledger, and a plain clone does not bring one").
		Then("git pncc fetch, or git pncc verify --fetch; if it is new, git pncc check starts one; " +
			"--allow-empty accepts having none")
}

// Ledger proves every session in the store. A receipt needs no trusted signer
// to be valid history.
func (r Reader) Ledger(ctx context.Context, options Options) (Report, error) {
	tips, err := r.Store.Tips()
	if err != nil {
		return Report{}, err
	}
	var report Report
	if len(tips.Ledger)+len(tips.Captures) == 0 && !options.AllowEmpty {
		report.fail("", NoReceipts())
	}
	fsck := make(chan error, 1)
	if options.Strict {
		go func() { fsck <- r.Store.Repo.Fsck(ctx) }()
	}
	states := newStateCheck(r.Store.Repo)
	var publications []*Session
	var mu sync.Mutex
	returned := map[objects.Shard]*objects.Refusal{}
	scanner := r
	scanner.returned = func(id objects.SessionID, why *objects.Refusal) {
		mu.Lock()
		defer mu.Unlock()
		returned[id.Shard()] = why
	}
	unreadable := scanner.Scan(tips, func(batch []*Evidence, done float64) {
		var receipts []*Session
		for _, e := range batch {
			report.tally(e, func(objects.SessionID) bool { return true })
			for _, s := range e.Sessions {
				if s.Verdict() != Bound {
					continue
				}
				receipts = append(receipts, s)
				if s.Receipt.Publication != nil {
					publications = append(publications, s)
				}
			}
		}
		states.check(receipts, &report)
		if options.Progress != nil {
			options.Progress(report.Sessions, done)
		}
	})
	for _, err := range unreadable {
		report.fail("", err)
	}
	for _, why := range returned {
		report.warn("", why)
	}
	for _, s := range publications {
		r.recomputeGate(tips, s, &report)
	}
	if options.Strict {
		r.proveHistory(tips, &report)
		if err := <-fsck; ctx.Err() != nil {
			return report, context.Cause(ctx)
		} else if err != nil {
			report.fail("", err)
		}
	}
	report.sort()
	return report, nil
}
