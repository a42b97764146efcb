package cli

import (
	"context"

	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// fetchLedger fetches the remote's ledger. A part that cannot be fetched is only
// a warning for a gate that does not read it.
func (o *verifyOptions) fetchLedger(
	ctx context.Context, out *output, store *refs.Store, args operands,
) (warnings []verify.Finding, err error) {
	remote, err := openRemote(out, store, args.at(0))
	if err != nil {
		return nil, err
	}
	if o.strict || o.commits == "" && o.rev == "" {
		return nil, remote.FetchAll(ctx)
	}
	return remote.FetchAllFor(ctx, func(store *refs.Store, ledger refs.Shards) {
		// Whatever fails here fails again when the gate is applied, and is reported then.
		request, err := o.gateRequest(store.Repo)
		if err != nil {
			return
		}
		if needs, err := gate.Decide(store.Repo, request); err == nil {
			_, _, _ = needs.Judge(store, ledger)
		}
	})
}
