package cli

import (
	"context"

	"example.com/git-pncc/internal/run/repair"
	"example.com/git-pncc/refs"
)

type checkpointOptions struct {
	message string
	engine  engineOptions
}

func checkpointCommand() command {
	o := new(checkpointOptions)
	return command{
		name: "checkpoint", operands: "REF", min: 1, max: 1, traps: true, action: o.run,
		summary: "close a session whose command succeeded, after a refused commit or a crash",
		about: "It commits the tree as it is now, or adopts a HEAD that already names the session.\n" +
			"The command does not run again.",
		example: "git pncc checkpoint fix-42",
		flags: append(o.engine.wait.flags(), stringFlag(&o.message, "message",
			"use `TEXT` as the commit message").mayBeEmpty(), o.engine.who.humanFlag(),
			o.engine.remoteFlag("push the receipt to `REMOTE`")),
	}
}

func (o *checkpointOptions) run(ctx context.Context, out *output, store *refs.Store, args operands) error {
	engine, err := newEngine(out, store, o.engine)
	if err != nil {
		return err
	}
	result, err := repair.Checkpoint(ctx, engine.Host(), engine.Remote, args.at(0), o.message)
	return finish(out, store.Repo, result, err)
}
