package cli

import (
	"context"

	"example.com/git-pncc/internal/run/repair"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

type recoverOptions struct {
	engine engineOptions
}

func recoverCommand() command {
	o := new(recoverOptions)
	return command{
		name: "recover", operands: "[REF]", max: 1, traps: true, action: o.run,
		summary: "add the receipts that a crash left out of the ledger",
		about: "It runs nothing. It adds a receipt only if that passes every proof, " +
			"and the work tree is clean at the commit where its session ended.",
		example: "git pncc recover",
		flags:   append(o.engine.wait.flags(), o.engine.remoteFlag("push the recovered receipts to `REMOTE`")),
	}
}

func (o *recoverOptions) run(ctx context.Context, out *output, store *refs.Store, args operands) error {
	engine, err := newEngine(out, store, o.engine)
	if err != nil {
		return err
	}
	recovery, err := repair.Recover(ctx, engine.Host(), engine.Remote, args.at(0))
	if err != nil {
		return err
	}
	document := struct {
		Status   objects.Status      `json:"status"`
		Code     *objects.Code       `json:"code"`
		Message  *string             `json:"message"`
		Bound    []objects.SessionID `json:"bound"`
		Problems []findingDocument   `json:"problems"`
	}{Status: objects.Succeeded, Bound: recovery.Bound, Problems: out.findings(string(refused), recovery.Refused)}
	for _, id := range recovery.Bound {
		out.say("recovered session %s: its receipt is in the ledger", id)
	}
	if len(document.Problems) > 0 {
		first := document.Problems[0]
		document.Status, document.Code, document.Message = refused, &first.Code, &first.Message
	} else if len(recovery.Bound) == 0 {
		out.say("nothing to recover")
	}
	return emitVerdict(out, document, "", len(document.Problems) == 0)
}
