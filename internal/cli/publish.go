package cli

import (
	"slices"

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
		about: "Branch and ledger go in one atomic push, never by force. A publication that is held up stays queued,\n" +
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

func (o *publishOptions) run(c *call) error {
	engine, err := c.engine(o.engine)
	if err != nil {
		return err
	}
	if o.request.Remote, err = c.remote(c.arg(0)); err != nil {
		return err
	}
	return c.finish(engine.Publish(c.ctx, o.request))
}
