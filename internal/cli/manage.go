package cli

import (
	"cmp"
	"slices"

	"github.com/urfave/cli/v2"

	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
)

// A sessionDocument is the JSON of a command that has acted on one session.
type sessionDocument struct {
	Session objects.SessionID `json:"session"`
}

func recoverCommand() command {
	return command{
		name: "recover", operands: "[REF]", max: 1, traps: true, action: (*call).recover,
		summary: "bind the receipts that a crash left unbound",
		about:   "It runs nothing, and binds only a receipt that proves, with the tree clean at its head.",
		example: "git pncc recover",
		flags:   append(waitFlags(), remoteFlag("push what is bound to `REMOTE`")),
	}
}

func (c *call) recover() error {
	engine, err := c.engine()
	if err != nil {
		return err
	}
	recovery, err := engine.Recover(c.ctx, c.Args().First())
	if err != nil {
		return err
	}
	document := struct {
		Status   objects.Status      `json:"status"`
		Code     *objects.Code       `json:"code"`
		Message  *string             `json:"message"`
		Bound    []objects.SessionID `json:"bound"`
		Problems []findingDocument   `json:"problems"`
	}{Status: objects.Succeeded, Bound: recovery.Bound, Problems: c.findings(string(refused), recovery.Refused)}
	for _, id := range recovery.Bound {
		c.say("bound session %s", id)
	}
	var status error
	if len(document.Problems) > 0 {
		first := document.Problems[0]
		document.Status, document.Code, document.Message, status = refused, &first.Code, &first.Message, exitStatus(exitFailed)
	} else if len(recovery.Bound) == 0 {
		c.say("nothing to recover")
	}
	return cmp.Or(emit(&c.output, document, ""), status)
}

func checkpointCommand() command {
	return command{
		name: "checkpoint", operands: "REF", min: 1, max: 1, traps: true, action: (*call).checkpoint,
		summary: "close a session whose command succeeded, after a refused commit or a crash",
		about:   "It commits the tree as it is now, or adopts a HEAD that already names the session.\nThe command does not run again.",
		example: "git pncc checkpoint fix-42",
		flags: append(waitFlags(), stringFlag("message", "use `TEXT` as the commit message"), humanFlag(),
			remoteFlag("push the receipt to `REMOTE`")),
	}
}

func (c *call) checkpoint() error {
	engine, err := c.engine()
	if err != nil {
		return err
	}
	return c.finish(engine.Checkpoint(c.ctx, c.Args().First(), c.String("message")))
}

func abandonCommand() command {
	return command{
		name: "abandon", operands: "REF", min: 1, max: 1, traps: true, action: (*call).abandon,
		summary: "give up a session that has no receipt",
		about:   "The session stays in the ledger, and the next exact request starts a new attempt.",
		example: `git pncc abandon fix-42 --rollback --reason "the runner died"`,
		flags: slices.Concat([]cli.Flag{
			reasonFlag(),
			boolFlag("rollback", "save its work to a ref, and restore the state that it started from"),
			boolFlag("force", "override the locks of a command whose git pncc has died"),
			remoteFlag("end its claim on `REMOTE` too"), humanFlag(),
		}, waitFlags()),
	}
}

func (c *call) abandon() error {
	engine, err := c.engine()
	if err != nil {
		return err
	}
	// A setting that is meant for failed runs must not reset the user's tree now.
	rollback := c.typed("rollback") && c.Bool("rollback")
	id, err := engine.Abandon(c.ctx, replay.Abandon{Ref: c.Args().First(), Reason: c.String("reason"), Rollback: rollback, Force: c.Bool("force")})
	if err != nil {
		return err
	}
	c.say("abandoned session %s", id)
	return emit(&c.output, sessionDocument{id}, "")
}

func revokeCommand() command {
	return command{
		name: "revoke", operands: "REF", min: 1, max: 1, action: (*call).revoke,
		summary: "withdraw a receipt, or a session that is invalid",
		about:   "The session stays in the ledger but counts for nothing, and the next exact request starts a new attempt.",
		example: `git pncc revoke 3f9a1c07 --reason "ran against the wrong database"`,
		flags:   []cli.Flag{reasonFlag(), remoteFlag("withdraw it on `REMOTE` too"), humanFlag()},
	}
}

func (c *call) revoke() error {
	engine, err := c.engine()
	if err != nil {
		return err
	}
	id, err := engine.Revoke(c.ctx, c.Args().First(), c.String("reason"))
	if err != nil {
		return err
	}
	c.say("revoked session %s", id)
	return emit(&c.output, sessionDocument{id}, "")
}

func forgetCommand() command {
	return command{
		name: "forget", operands: "[REF]", max: 1, action: (*call).forget,
		summary: "delete kept output, arguments, checkpoint and salvage refs",
		about:   "Receipts stay, and every proof still holds. Git deletes the objects at a later git gc.",
		example: "git pncc forget fix-42 --remote origin",
		flags: []cli.Flag{
			durationFlag("older-than", "forget them for every session that began more than `AGE` ago"),
			remoteFlag("delete them on `REMOTE` too"),
		},
	}
}

func (c *call) forget() error {
	if c.Args().First() == "" && !c.IsSet("older-than") {
		return c.usage("name a REF, or give --older-than")
	}
	engine, err := c.engine()
	if err != nil {
		return err
	}
	forgotten, err := engine.Forget(c.ctx, c.Args().First(), c.duration("older-than"))
	if err != nil {
		return err
	}
	c.say("deleted %s here", text.Count(len(forgotten.Here), "ref"))
	if engine.Remote != nil {
		c.say("deleted %s on %s", text.Count(len(forgotten.Remote), "ref"), engine.Remote.Name)
	} else {
		c.say("a remote may still have what was shared; --remote REMOTE deletes it there")
	}
	if len(forgotten.Here)+len(forgotten.Remote) > 0 {
		c.say("the objects stay until Git prunes them, as git gc --prune=now does; other clones keep their own copies")
	}
	return emit(&c.output, struct {
		Here   []string `json:"deleted"`
		Remote []string `json:"deleted_on_remote"`
	}(forgotten), "")
}
