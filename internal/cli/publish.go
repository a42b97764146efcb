package cli

import (
	"context"
	"slices"

	"example.com/git-pncc/refs"
	"example.com/git-pncc/replay"
)

type publishOptions struct {
	request replay.Publish
	engine  engineOptions
}

func publishCommand() command {
	o := new(publishOptions)
	return command{
		name: "publish", operands: "[REMOTE]", max: 1, traps: true, action: o.run,
		summary: "gate HEAD, push it with its receipts, and prove it from a fresh clone",
		about: "Branch and ledger go in one atomic push, never by force. " +
			"A publication that is held up stays queued,\n" +
			"and the next publish takes it up. One that has finished replays.",
		example: "git pncc publish origin && git pncc report",
		flags: slices.Concat([]*option{
			stringFlag(&o.request.Branch, "branch", "publish to the branch `NAME` (default: the current one's name)"),
			stringFlag(&o.request.Title, "title", "describe the publication with `TEXT`").mayBeEmpty(),
			boolFlag(&o.request.Retry, "retry", "publish again after a failed readback"),
			boolFlag(&o.request.Force, "force", "publish again even after a success; the push itself is never forced"),
		}, o.engine.wait.flags(), o.engine.who.flags()),
	}
}

func (o *publishOptions) run(ctx context.Context, out *output, store *refs.Store, args operands) error {
	engine, err := newEngine(out, store, o.engine)
	if err != nil {
		return err
	}
	if o.request.Remote, err = openRemote(out, store, args.at(0)); err != nil {
		return err
	}
	result, err := engine.Publish(ctx, o.request)
	return finish(out, store.Repo, result, err)
}
