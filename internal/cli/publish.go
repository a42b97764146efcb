package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"example.com/git-pncc/replay"
)

func publishCommand() command {
	return command{
		name: "publish", operands: "[REMOTE]", max: 1, traps: true, action: (*call).publish,
		summary: "gate HEAD, push it with its receipts, and prove it from a fresh clone",
		about: "Branch and ledger go in one atomic push, never by force. A publication that is held up stays queued,\n" +
			"and the next publish takes it up. One that has finished replays.",
		example: "git pncc publish origin && git pncc report",
		flags: slices.Concat([]cli.Flag{
			stringFlag("branch", "publish to the branch `NAME` (default: the current one's name)"),
			stringFlag("title", "describe the publication with `TEXT`"),
			boolFlag("retry", "publish again after a failed readback"),
			boolFlag("force", "publish again even after a success; the push itself is never forced"),
		}, waitFlags(), attributionFlags()),
	}
}

func (c *call) publish() error {
	engine, err := c.engine()
	if err != nil {
		return err
	}
	remote, err := c.remote(c.Args().First())
	if err != nil {
		return err
	}
	return c.finish(engine.Publish(c.ctx, replay.Publish{
		Remote: remote, Branch: c.String("branch"), Title: c.String("title"),
		Attempts: replay.Attempts{Retry: c.Bool("retry"), Force: c.Bool("force")},
	}))
}
