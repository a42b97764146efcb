package cli

import (
	"cmp"
	"context"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/run/repair"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

type approveOptions struct {
	request     repair.Approval
	rev, policy string
	engine      engineOptions
}

func approveCommand() command {
	o := new(approveOptions)
	return command{
		name: "approve", action: o.run,
		summary: "allow a change to the policy, or waive a check for one commit",
		about: "It approves going from the trusted policy and signers to those of the commit. " +
			"The approval counts if one of\n" +
			"the trusted policy's admins signs it. git pncc revoke withdraws it.",
		example: `git pncc approve --rev origin/go-1.26 --waive test --reason "the old Go is gone"`,
		flags: []*option{
			reasonFlag(&o.request.Reason),
			stringFlag(&o.request.Waive, "waive",
				"also let the commit's content land without the trusted check `NAME`"),
			stringFlag(&o.rev, "rev", "approve the commit `REV` (default: HEAD)"),
			stringFlag(&o.policy, "policy",
				"read the trusted policy from the commit `REV` (default: the remote's default branch)"),
			o.engine.remoteFlag("send the approval to `REMOTE`"),
			o.engine.who.humanFlag(),
		},
	}
}

// An approvalDocument is the JSON of an approval.
type approvalDocument struct {
	Session objects.SessionID `json:"session"`
	Commit  objects.ID        `json:"commit"`
	Policy  objects.ID        `json:"policy"`
	Waive   *string           `json:"waive"`
}

func (o *approveOptions) run(ctx context.Context, out *output, store *refs.Store, _ operands) error {
	if o.request.Reason == "" {
		return usage("an approval must say why: add --reason TEXT")
	}
	engine, err := newEngine(out, store, o.engine)
	if err != nil {
		return err
	}
	request := o.request
	if request.Commit, err = resolve(store.Repo, cmp.Or(o.rev, "HEAD")); err != nil {
		return err
	}
	if request.Trusted, err = o.trustedCommit(ctx, out, store); err != nil {
		return err
	}
	mark, err := repair.Approve(ctx, engine.Host(), engine.Remote, request)
	if err != nil {
		return err
	}
	if mark.Approval.From != mark.Approval.To {
		out.say("approval %s allows going from the policy and signers of %s to those of %s",
			mark.Session, request.Trusted.ID.Short(), request.Commit.ID.Short())
	}
	if request.Waive != "" {
		out.say("approval %s waives check %q for the content of %s",
			mark.Session, request.Waive, request.Commit.ID.Short())
	}
	if engine.Remote == nil {
		out.say("to share it: git pncc push")
	}
	return emit(out, approvalDocument{mark.Session, request.Commit.ID, request.Trusted.ID, null(request.Waive)}, "")
}

// trustedCommit asks the remote, because an approval from a stale policy is of no use.
func (o *approveOptions) trustedCommit(ctx context.Context, out *output, store *refs.Store) (git.Commit, error) {
	if o.policy != "" {
		return trustedCommit(store.Repo, o.policy, git.Commit{})
	}
	const byHand = "name the trusted commit with --policy REV"
	remote, err := openRemote(out, store, o.engine.remote)
	if err != nil {
		return git.Commit{}, objects.AsRefusal(err).Then(byHand)
	}
	main, err := remote.Branch(ctx, "HEAD")
	if err != nil {
		return git.Commit{}, objects.AsRefusal(err).Then(byHand)
	}
	if main.Trusted == "" {
		return git.Commit{}, objects.Refuse(objects.NotFound, "%s has no default branch", remote.Name).Then(byHand)
	}
	return store.Repo.Resolve(string(main.Trusted))
}
