package hooks

import (
	"io"
	"slices"
	"strings"

	"example.com/git-pncc/internal/gate"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A receiveGate is one run of the pre-receive hook.
type receiveGate struct {
	store *refs.Store
	// ours holds HEAD, the branches and the shards from before the push.
	ours git.Refs
	// ledger is the ledger as the push would leave it.
	ledger refs.Shards
	report verify.Report
}

// RunPreReceive judges the push that stdin describes: the ledger may only gain
// valid records, and each branch must pass the gate. It writes nothing and runs
// nothing from the repository. The store must have been opened in the hook's
// environment, which is what shows it the objects in quarantine.
func RunPreReceive(store *refs.Store, stdin io.Reader) (verify.Report, error) {
	updates, err := PreReceive.readUpdates(stdin)
	if err != nil {
		return verify.Report{}, err
	}
	g := &receiveGate{store: store}
	if g.ours, err = store.Repo.Refs(branchPrefix, refs.LedgerPrefix); err != nil {
		return verify.Report{}, err
	}
	if head, unborn := store.Repo.Head(); unborn == nil {
		g.ours["HEAD"] = head.ID
	}
	g.ledger = refs.ShardsOf(g.ours, refs.LedgerPrefix)
	if err := g.judgeLedger(updates); err != nil || len(g.report.Problems) > 0 {
		return g.report, err
	}
	for _, u := range updates {
		if u.movesBranch() {
			found, err := g.judgeBranch(u)
			u.note(&g.report, found, err)
		}
	}
	return g.report, nil
}

func (g *receiveGate) judgeLedger(updates []update) error {
	changes := map[objects.Shard][]refs.Change{}
	for _, u := range updates {
		name, inLedger := strings.CutPrefix(u.Name+"/", refs.LedgerPrefix)
		shard := objects.Shard(strings.TrimSuffix(name, "/"))
		if !inLedger || !shard.Valid() && u.New == "" {
			continue
		}
		if added, err := g.additions(shard, u); err != nil {
			u.note(&g.report, verify.Report{}, err)
		} else {
			g.ledger[shard], changes[shard] = u.New, added
		}
	}
	if len(changes) == 0 {
		return nil
	}
	// The default branch says whose revocations excuse an invalid session.
	reader := verify.Reader{Store: g.store, Policy: verify.NoPolicy()}
	if id := g.ours[gate.DefaultRef(g.ours)]; id != "" {
		main, err := g.store.Repo.Resolve(string(id))
		if err != nil {
			return err
		}
		// A broken policy must not keep out receipts, least of all those of its fix.
		if policy, err := verify.LoadPolicy(g.store.Repo, main); err == nil {
			reader.Policy = policy
		} else {
			g.report.Warnings = append(g.report.Warnings, warning("signers are not judged", err))
		}
	}
	g.report.Add(reader.Additions(g.ledger, changes))
	return nil
}

// additions returns what an update changes in a shard, and refuses one that
// does anything but add.
func (g *receiveGate) additions(shard objects.Shard, u update) ([]refs.Change, error) {
	const next = "send receipts with git pncc push, which only ever adds"
	if u.New == "" {
		return nil, objects.Refuse(objects.LedgerRewritten, "a shard of the ledger cannot be deleted").Then(next)
	}
	tip, err := g.store.Repo.Resolve(string(u.New))
	if !shard.Valid() || err != nil || tip.ID != u.New {
		return nil, objects.Refuse(objects.RecordInvalid, "a shard of the ledger is a commit, named by two hex digits").Then(next)
	}
	if err := g.current(u); err != nil {
		return nil, err
	}
	if u.Old != "" && !slices.Contains(tip.Parents, u.Old) {
		if forward, err := g.store.Repo.IsAncestor(u.Old, u.New); err != nil {
			return nil, err
		} else if !forward {
			return nil, objects.Refuse(objects.LedgerRewritten, "a shard of the ledger cannot be rewound or replaced").Then(next)
		}
	}
	changes, err := g.store.Diff(u.Old, u.New)
	if err != nil {
		return nil, err
	}
	if losses := (verify.Shard{Store: g.store, Name: shard, Tip: u.Old}).Losses(changes); len(losses) > 0 {
		return nil, losses[0].Refusal("this push").Then(next)
	}
	return changes, nil
}

// current refuses an update whose old value is stale. Git would refuse it too,
// but only after we had counted its receipts for the other refs of the push.
func (g *receiveGate) current(u update) error {
	if g.ours[u.Name] != u.Old {
		return objects.Refuse(objects.RemoteMoved, "another push has moved it meanwhile").Then("fetch, and push again")
	}
	return nil
}

func (g *receiveGate) judgeBranch(u update) (verify.Report, error) {
	if err := g.current(u); err != nil {
		return verify.Report{}, err
	}
	tip, err := g.store.Repo.Resolve(string(u.New))
	if err != nil {
		return verify.Report{}, err
	}
	needs, err := u.needs(g.store.Repo, g.ours, tip)
	if err != nil {
		return verify.Report{}, wayOut(err,
			"an administrator brings in the fix on the server, where a fetch runs no hook: git fetch URL FIX:"+gate.TrustedRef(g.ours, u.Name))
	}
	report, _, err := needs.Judge(g.store, g.ledger)
	return report, err
}
