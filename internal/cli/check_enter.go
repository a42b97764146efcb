package cli

import (
	"context"
	"os"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/refs"
)

// enter runs the user's command in the checkout of the named check.
func (o *checkOptions) enter(ctx context.Context, out *output, store *refs.Store, args operands) error {
	switch {
	case len(args) > 1:
		return usage("a command runs in the checkout of one check: name only that one before --")
	case o.span != "" || o.base != "":
		return usage("a command runs on one content, so it cannot have --range or --base")
	case o.engine.fix || o.outputs != "":
		return usage("a command gives no result, so it cannot have --fix or --outputs")
	case out.json:
		return usage("a command has the terminal and gives no result, so it cannot have --json")
	}
	requests, err := o.requests(ctx, out, store.Repo, args)
	if err != nil {
		return err
	}
	host := session.Host{Store: store, Stdout: os.Stdout, Stderr: os.Stderr, Notice: out.notices()}
	status, err := check.Enter(ctx, host, requests[0].Checks, o.commandLine)
	if err != nil {
		return err
	}
	return exitStatus(status)
}
