package cli

import (
	"context"

	"example.com/git-pncc/internal/run/repair"
	"example.com/git-pncc/refs"
)

type revokeOptions struct {
	reason string
	engine engineOptions
}

func revokeCommand() command {
	o := new(revokeOptions)
	return command{
		name: "revoke", operands: "REF", min: 1, max: 1, action: o.run,
		summary: "withdraw a receipt, an approval, or a record that is invalid",
		about:   "It stays in the ledger but counts for nothing, so its check or command runs again when asked for.",
		example: `git pncc revoke 3f9a1c07 --reason "ran against the wrong database"`,
		flags: []*option{
			reasonFlag(&o.reason), o.engine.remoteFlag("withdraw it on `REMOTE` too"), o.engine.who.humanFlag(),
		},
	}
}

func (o *revokeOptions) run(ctx context.Context, out *output, store *refs.Store, args operands) error {
	engine, err := newEngine(out, store, o.engine)
	if err != nil {
		return err
	}
	revoked, err := repair.Revoke(ctx, engine.Host(), engine.Remote, args.at(0), o.reason)
	if err != nil {
		return err
	}
	out.say("revoked %s", revoked.Label())
	return emit(out, sessionDocument{revoked.ID}, "")
}
