package cli

import (
	"cmp"
	"slices"
	"time"

	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
)

// A sessionDocument is the JSON of a command that has acted on one session.
type sessionDocument struct {
	Session objects.SessionID `json:"session"`
}

type recoverOptions struct {
	engine engineOptions
}

func recoverCommand() command {
	o := new(recoverOptions)
	return command{
		name: "recover", operands: "[REF]", max: 1, traps: true, action: o.run,
		summary: "bind the receipts that a crash left unbound",
		about:   "It runs nothing, and binds only a receipt that proves, with the tree clean at its head.",
		example: "git pncc recover",
		flags:   append(o.engine.wait.flags(), o.engine.remoteFlag("push what is bound to `REMOTE`")),
	}
}

func (o *recoverOptions) run(c *call) error {
	engine, err := c.engine(o.engine)
	if err != nil {
		return err
	}
	recovery, err := engine.Recover(c.ctx, c.arg(0))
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
		document.Status = refused
		document.Code = &first.Code
		document.Message = &first.Message
		status = exitStatus(exitFailed)
	} else if len(recovery.Bound) == 0 {
		c.say("nothing to recover")
	}
	return cmp.Or(emit(&c.output, document, ""), status)
}

type checkpointOptions struct {
	message string
	engine  engineOptions
}

func checkpointCommand() command {
	o := new(checkpointOptions)
	return command{
		name: "checkpoint", operands: "REF", min: 1, max: 1, traps: true, action: o.run,
		summary: "close a session whose command succeeded, after a refused commit or a crash",
		about:   "It commits the tree as it is now, or adopts a HEAD that already names the session.\nThe command does not run again.",
		example: "git pncc checkpoint fix-42",
		flags: append(o.engine.wait.flags(), stringFlag(&o.message, "message", "use `TEXT` as the commit message").mayBeEmpty(), o.engine.who.humanFlag(),
			o.engine.remoteFlag("push the receipt to `REMOTE`")),
	}
}

func (o *checkpointOptions) run(c *call) error {
	engine, err := c.engine(o.engine)
	if err != nil {
		return err
	}
	return c.finish(engine.Checkpoint(c.ctx, c.arg(0), o.message))
}

type abandonOptions struct {
	request replay.Abandon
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
			boolFlag(&o.request.Rollback, "rollback", "save its work to a ref, and restore the state that it started from"),
			boolFlag(&o.request.Force, "force", "override the locks of a command whose git pncc has died"),
			o.engine.remoteFlag("end its claim on `REMOTE` too"), o.engine.who.humanFlag(),
		}, o.engine.wait.flags()),
	}
}

func (o *abandonOptions) run(c *call) error {
	engine, err := c.engine(o.engine)
	if err != nil {
		return err
	}
	o.request.Ref = c.arg(0)
	id, err := engine.Abandon(c.ctx, o.request)
	if err != nil {
		return err
	}
	c.say("abandoned session %s", id)
	return emit(&c.output, sessionDocument{id}, "")
}

type revokeOptions struct {
	reason string
	engine engineOptions
}

func revokeCommand() command {
	o := new(revokeOptions)
	return command{
		name: "revoke", operands: "REF", min: 1, max: 1, action: o.run,
		summary: "withdraw a receipt, or a session that is invalid",
		about:   "The session stays in the ledger but counts for nothing, and the next exact request starts a new attempt.",
		example: `git pncc revoke 3f9a1c07 --reason "ran against the wrong database"`,
		flags:   []*option{reasonFlag(&o.reason), o.engine.remoteFlag("withdraw it on `REMOTE` too"), o.engine.who.humanFlag()},
	}
}

func (o *revokeOptions) run(c *call) error {
	engine, err := c.engine(o.engine)
	if err != nil {
		return err
	}
	id, err := engine.Revoke(c.ctx, c.arg(0), o.reason)
	if err != nil {
		return err
	}
	c.say("revoked session %s", id)
	return emit(&c.output, sessionDocument{id}, "")
}

type forgetOptions struct {
	olderThan       time.Duration
	olderThanOrigin origin
	engine          engineOptions
}

func forgetCommand() command {
	o := new(forgetOptions)
	return command{
		name: "forget", operands: "[REF]", max: 1, action: o.run,
		summary: "delete kept output, arguments, checkpoint and salvage refs",
		about:   "Receipts stay, and every proof still holds. Git deletes the objects at a later git gc.",
		example: "git pncc forget fix-42 --remote origin",
		flags: []*option{
			durationFlag(&o.olderThan, "older-than", "forget them for every session that began more than `AGE` ago").originIn(&o.olderThanOrigin),
			o.engine.remoteFlag("delete them on `REMOTE` too"),
		},
	}
}

func (o *forgetOptions) run(c *call) error {
	if c.arg(0) == "" && o.olderThanOrigin == notGiven {
		return c.usage("name a REF, or give --older-than")
	}
	engine, err := c.engine(o.engine)
	if err != nil {
		return err
	}
	forgotten, err := engine.Forget(c.ctx, c.arg(0), o.olderThan)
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

func reasonFlag(field *string) *option {
	return stringFlag(field, "reason", "`TEXT` that says why; it is as permanent as a commit message").mayBeEmpty()
}
