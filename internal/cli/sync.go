package cli

import (
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
)

func fetchCommand() command {
	return command{
		name: "fetch", operands: "[REMOTE]", max: 1, traps: true,
		action:  func(c *call) error { return c.sync(exchange.Plan{Fetch: true}) },
		summary: "merge a remote's receipts into this ledger",
		about:   "The ledger is where receipts are stored, under refs/pncc/. Each new session is proven. An invalid one is reported, and blocks only its own request.",
		example: "git pncc fetch origin",
	}
}

func pushCommand() command {
	return command{
		name: "push", operands: "[REMOTE]", max: 1, traps: true,
		action:  func(c *call) error { return c.sync(exchange.Plan{Push: true}) },
		summary: "add this ledger's receipts to a remote's",
		about:   "It pushes only the parts of the ledger that changed, never by force, and sends no project code.",
		example: "git pncc push origin",
	}
}

func syncCommand() command {
	plan := exchange.Plan{Fetch: true, Push: true}
	return command{
		name: "sync", operands: "[REMOTE]", max: 1, traps: true,
		action:  func(c *call) error { return c.sync(plan) },
		summary: "fetch and push receipts",
		about:   "It refuses with LEDGER_REWRITTEN if the remote has dropped or changed a record that this clone saw there.",
		example: "git pncc sync",
		flags:   []*option{boolFlag(&plan.Repair, "repair", "put back what the remote has lost, and fetch again what is damaged here")},
	}
}

func (c *call) sync(plan exchange.Plan) error {
	remote, err := c.remote(c.arg(0))
	if err != nil {
		return err
	}
	remote.Policy = c.reader().Policy
	summary, err := remote.Sync(c.ctx, plan)
	for _, session := range summary.Shared {
		c.say("sent the checkpoint and kept refs of session %s to %s, as an earlier --share asked", session, remote.Name)
	}
	document := struct {
		reportDocument
		Fetched int `json:"fetched_shards"`
		Pushed  int `json:"pushed_shards"`
	}{c.document(summary.Report), summary.Fetched, summary.Pushed}
	switch {
	case err != nil:
		return err
	case summary.Err() != nil:
		// All the problems have been printed, and the JSON names the first.
		refusal := objects.AsRefusal(summary.Err())
		return emitFailure(&c.output, resultDocument{Status: refused, ExitCode: exitFailed, Code: &refusal.Code, Message: message(refusal)})
	case summary.Fetched+summary.Pushed == 0 && plan.Repair:
		c.say("fetched the whole ledger again from %s", remote.Name)
	case summary.Fetched+summary.Pushed+len(summary.Shared) == 0:
		c.say("nothing to exchange with %s", remote.Name)
	default:
		c.say("%s: fetched %s in %s, pushed %s", remote.Name,
			text.Count(summary.Sessions, "session"), text.Count(summary.Fetched, "ref"), text.Count(summary.Pushed, "ref"))
	}
	if !document.OK {
		return emitFailure(&c.output, document)
	}
	return emit(&c.output, document, "")
}
