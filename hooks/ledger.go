package hooks

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// judgeLedger lets a push only add valid records to the ledger, unless an admin
// prunes it. It leaves g.ledger as the push would.
func (g *receiveGate) judgeLedger(updates []update) {
	changes := map[objects.Shard][]refs.Change{}
	pruners := verify.ServerPruners(g.store.Repo, g.ours[gate.DefaultRef(g.ours)])
	for _, u := range updates {
		name, inLedger := strings.CutPrefix(u.Name+"/", refs.LedgerPrefix)
		shard := objects.Shard(strings.TrimSuffix(name, "/"))
		if !inLedger || !shard.Valid() && u.New == "" {
			continue
		}
		added, err := g.additions(shard, u, pruners)
		switch {
		case err != nil:
			u.note(&g.report, verify.Report{}, err)
			if errors.Is(err, objects.LimitExceeded) {
				return // The push is refused, and its other shards may cost as much to measure.
			}
		case u.New == "":
			delete(g.ledger, shard)
		default:
			g.ledger[shard] = u.New
			changes[shard] = added
		}
	}
	if len(changes) == 0 {
		return
	}
	// The default branch says whose revocations excuse an invalid session.
	policy, err := pruners.Policy()
	if err != nil { // A broken policy must not keep out receipts, least of all those of its fix.
		policy = verify.NoPolicy()
		g.report.Warnings = append(g.report.Warnings, warning("signers are not judged", err))
	}
	g.report.Add(verify.Reader{Store: g.store, Policy: policy}.Additions(g.ledger, changes))
}

// onlyAdd is the advice for a push that does anything but add to the ledger.
const onlyAdd = "send receipts with git pncc push, which only ever adds"

// additions returns what an update changes in a shard. It refuses one that does
// anything but add, unless it prunes, or repairs a shard that cannot be used.
func (g *receiveGate) additions(shard objects.Shard, u update, pruners verify.Pruners) ([]refs.Change, error) {
	old, notCommit := g.store.Repo.Resolve(string(u.Old))
	hasHistory := u.Old != "" && notCommit == nil
	if u.New == "" {
		if !hasHistory && g.current(u) == nil && g.isUnusable(shard, u.Old) {
			return nil, nil
		}
		return nil, objects.Refuse(objects.LedgerRewritten, "a ref of the ledger cannot be deleted").Then(onlyAdd)
	}
	tip, err := g.store.Repo.Resolve(string(u.New))
	if !shard.Valid() || err != nil || tip.ID != u.New {
		return nil, objects.Refuse(objects.RecordInvalid, "a ref of the ledger is a commit, named by two hex digits").
			Then(onlyAdd)
	}
	if err := g.current(u); err != nil {
		return nil, err
	}
	// Only a prune may put a commit without parents in place of a history.
	restarted := hasHistory && len(tip.Parents) == 0 && tip.ID != old.ID
	if hasHistory && !restarted {
		if err := g.requireDescent(old.ID, tip); err != nil {
			return nil, err
		}
	}
	// All of the shard is measured, so that many small pushes cannot take it over a limit.
	if err := g.store.CheckShard(shard, "", u.New); err != nil {
		return nil, err
	}
	before := verify.Shard{Store: g.store, Name: shard, Tip: u.Old}
	prunes := verify.Shard{Store: g.store, Name: shard, Tip: u.New}.Prunes(pruners)
	changes, err := g.store.Diff(u.Old, u.New)
	if refusal := objects.AsRefusal(prunes.Admit(before.Prunes(pruners), changes, restarted)); refusal != nil {
		return nil, refusal.Then("%s", cmp.Or(refusal.Next, onlyAdd))
	}
	changes = prunes.Unexcused(changes)
	onlyAdds := err == nil && !slices.ContainsFunc(changes, func(c refs.Change) bool { return c.Old.ID != "" })
	switch {
	case onlyAdds:
		return changes, nil
	case !restarted && g.isUnusable(shard, u.Old):
		return g.repairs(prunes, u.New)
	case err != nil:
		return nil, err
	}
	return changes, refuseLosses(before.Losses(changes))
}

// isUnusable reports whether a shard's value is one that this hook would not let
// in. It came before the hook did, or was written on the server.
func (g *receiveGate) isUnusable(shard objects.Shard, id objects.ID) bool {
	return g.store.CheckShard(shard, "", id) != nil
}

// repairs returns all that tip holds, because nothing can be compared with the
// value that it replaces. It must hold every proven record of its history.
func (g *receiveGate) repairs(prunes *verify.Prunes, tip objects.ID) ([]refs.Change, error) {
	losses, err := prunes.EverLost(tip)
	if err := cmp.Or(err, refuseLosses(losses)); err != nil {
		return nil, err
	}
	return g.store.Contents(tip)
}

func refuseLosses(losses []verify.Loss) error {
	if len(losses) == 0 {
		return nil
	}
	return losses[0].Refusal("this push").Then(onlyAdd)
}

func (g *receiveGate) requireDescent(old objects.ID, tip git.Commit) error {
	if slices.Contains(tip.Parents, old) {
		return nil
	}
	descends, err := g.store.Repo.IsAncestor(old, tip.ID)
	if err != nil || descends {
		return err
	}
	return objects.Refuse(objects.LedgerRewritten, "a ref of the ledger cannot be rewound or replaced").Then(onlyAdd)
}
