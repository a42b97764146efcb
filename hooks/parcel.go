package hooks

import (
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/git-pncc/internal/agent/capture"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/team/exchange"
)

// sendParcel enters in the ledger the captures and notes that go with the pushed commits,
// if the remote is meant to have receipts.
func (g *pushGate) sendParcel(ctx context.Context, updates []update) error {
	push := capture.Push{Tips: git.Refs{}, Theirs: g.receiver.Refs, Known: slices.Collect(maps.Values(g.receiver.Refs))}
	for _, u := range updates {
		tip, notCommit := g.repo.Resolve(string(u.New))
		if notCommit == nil && !strings.HasPrefix(u.Name, "refs/pncc/") {
			push.Tips[u.Name] = tip.ID
		}
	}
	if len(push.Tips) == 0 {
		return nil
	}
	if meant, err := g.remote.isMeantForReceipts(ctx, len(carriedShards(updates)) > 0); !meant {
		return err
	}
	push.Fetch = func(judge exchange.Judge) error { return g.remote.survey.FetchFor(ctx, judge) }
	parcel, err := capture.Pack(g.engine.Store, push)
	if err != nil {
		return err
	}
	return parcel.Send(g.warn)
}
