package cli

import (
	"context"

	"example.com/git-pncc/internal/agent/capture"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

type syncOptions struct {
	plan   exchange.Plan
	policy string
}

func fetchCommand() command {
	o := &syncOptions{plan: exchange.Plan{Fetch: true}}
	return command{
		name: "fetch", operands: "[REMOTE]", max: 1, traps: true,
		action:  o.run,
		summary: "merge a remote's receipts into this ledger",
		about: "The ledger is where receipts are stored, under refs/pncc/. Each new record is proven. " +
			"An invalid one is reported, and blocks only its own request.",
		example: "git pncc fetch origin",
		flags:   []*option{stringFlag(&o.policy, "policy", "also follow the prunes that the policy in `REV` allows")},
	}
}

func pushCommand() command {
	return command{
		name: "push", operands: "[REMOTE]", max: 1, traps: true,
		action:  (&syncOptions{plan: exchange.Plan{Push: true}}).run,
		summary: "add this ledger's receipts to a remote's",
		about:   "It pushes only the parts of the ledger that changed, never by force, and sends no project code.",
		example: "git pncc push origin",
	}
}

func syncCommand() command {
	o := &syncOptions{plan: exchange.Plan{Fetch: true, Push: true}}
	return command{
		name: "sync", operands: "[REMOTE]", max: 1, traps: true,
		action:  o.run,
		summary: "fetch and push receipts",
		about: "It refuses with LEDGER_REWRITTEN if the remote has dropped or changed a record " +
			"that this clone saw there.",
		example: "git pncc sync",
		flags: []*option{boolFlag(&o.plan.Repair, "repair",
			"put back what the remote has lost, and fetch again what is damaged here")},
	}
}

func (o *syncOptions) run(ctx context.Context, out *output, store *refs.Store, args operands) error {
	remote, err := openRemote(out, store, args.at(0))
	if err != nil {
		return err
	}
	remote.Policy = openViewer(out, store).Policy
	if o.policy != "" {
		commit, err := resolve(store.Repo, o.policy)
		if err != nil {
			return err
		}
		earlier, err := verify.LoadPolicy(store.Repo, commit)
		if err != nil {
			return err
		}
		remote.Pruners = remote.Pruners.And(earlier)
	}
	if o.plan.Push {
		if err := capture.SendPushed(ctx, store, remote, out.notices()); err != nil {
			return err
		}
	}
	summary, err := remote.Sync(ctx, o.plan)
	for _, session := range summary.Shared {
		out.say("sent the checkpoint and kept refs of session %s to %s, as an earlier --share asked",
			session, remote.Name)
	}
	document := struct {
		reportDocument
		Fetched int `json:"fetched_shards"`
		Pushed  int `json:"pushed_shards"`
	}{out.document(summary.Report), summary.Fetched, summary.Pushed}
	switch {
	case err != nil:
		return err
	case summary.Err() != nil:
		// All the problems have been printed, and the JSON names the first.
		refusal := objects.AsRefusal(summary.Err())
		return out.exitWith(
			resultDocument{Status: refused, ExitCode: exitFailed, Code: &refusal.Code, Message: message(refusal)})
	case summary.Fetched+summary.Pushed == 0 && o.plan.Repair:
		out.say("fetched the whole ledger again from %s", remote.Name)
	case summary.Fetched+summary.Pushed+len(summary.Shared) == 0:
		out.say("nothing to exchange with %s", remote.Name)
	default:
		out.say("%s: fetched %s in %s, pushed %s", remote.Name,
			text.Count(summary.Sessions, "record"), text.Count(summary.Fetched, "ref"),
			text.Count(summary.Pushed, "ref"))
	}
	return emitVerdict(out, document, "", document.OK)
}
