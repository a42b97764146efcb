package cli

import (
	"context"
	"slices"

	"example.com/git-pncc/internal/run/repair"
	"example.com/git-pncc/refs"
)

type abandonOptions struct {
	request repair.Abandonment
	engine  engineOptions
}

func abandonCommand() command {
	o := new(abandonOptions)
	return command{
		name: "abandon", operands: "REF", min: 1, max: 1, traps: true, action: o.run,
		summary: "give up a session that has no receipt",
		about:   "The session stays in the ledger, and the next exact request starts a new attempt.",
		example: `git pncc abandon fix-42 --rollback --reason "the runner died"`,
		flags: slices.Concat([]*option{
			reasonFlag(&o.request.Reason),
			// This is no setting: one that is meant for failed runs must not reset the user's tree now.
			boolFlag(&o.request.Rollback, "rollback",
				"save its work to a ref, and restore the state that it started from"),
			boolFlag(&o.request.Force, "force", "override the locks of a command whose git pncc has died"),
			o.engine.remoteFlag("end its claim on `REMOTE` too"), o.engine.who.humanFlag(),
		}, o.engine.wait.flags()),
	}
}

func (o *abandonOptions) run(ctx context.Context, out *output, store *refs.Store, args operands) error {
	engine, err := newEngine(out, store, o.engine)
	if err != nil {
		return err
	}
	o.request.Ref = args.at(0)
	id, err := repair.Abandon(ctx, engine.Host(), engine.Remote, o.request)
	if err != nil {
		return err
	}
	out.say("abandoned session %s", id)
	return emit(out, sessionDocument{id}, "")
}
