package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// provingGCPercent suits commands that prove many receipts, which makes much garbage and keeps little.
const provingGCPercent = 400

type verifyOptions struct {
	strict, fetch, allowEmpty   bool
	clone, commits, rev, policy string
	branch                      string
	require                     []string
}

func verifyCommand() command {
	o := new(verifyOptions)
	return command{
		name: "verify", operands: "[REMOTE]", max: 1, standalone: o.run,
		summary: "prove the receipts, or that commits have the passes they need",
		about: "Without --range or --rev it proves every stored receipt. " +
			"With one it proves what the policy asks of those commits,\n" +
			"reading the policy from --policy, or else from the start of the range. " +
			"It runs nothing from the repository.",
		example: "git pncc verify --fetch --range origin/main..HEAD",
		flags: []*option{
			boolFlag(&o.strict, "strict", "also run git fsck --strict, and prove that the ledger never lost a record"),
			boolFlag(&o.fetch, "fetch", "first fetch the ledger from REMOTE"),
			stringFlag(&o.clone, "clone", "verify a fresh clone of `URL`, and not this repository"),
			stringFlag(&o.commits, "range", "apply the gate to the commits `A..B`"),
			stringFlag(&o.rev, "rev", "apply the gate to the one commit `REV`"),
			stringFlag(&o.branch, "branch",
				"apply the policy's rule for the branch `NAME`, which the commits are going to"),
			listFlag(&o.require, "require", "also require a passing receipt of the check `NAME`"),
			stringFlag(&o.policy, "policy", "read the policy and the signers from the trusted commit `REV`"),
			boolFlag(&o.allowEmpty, "allow-empty", "accept a repository that has no ledger"),
		},
	}
}

func (o *verifyOptions) run(out *output, args operands) error {
	debug.SetGCPercent(provingGCPercent)
	switch {
	case o.commits != "" && o.rev != "":
		return usage("give --range or --rev, and not both")
	case len(args) > 0 && !o.fetch:
		return usage("a REMOTE is only for --fetch; name a commit with --rev")
	case o.clone == "":
		return withStore(func(store *refs.Store) error { return o.verify(context.Background(), out, store, args) })
	}
	ctx := process.Trap()
	clone, err := freshClone(ctx, out, o.clone)
	if err != nil {
		return err
	}
	defer clone.Remove()
	return o.verify(ctx, out, clone.Store, args)
}

func (o *verifyOptions) verify(ctx context.Context, out *output, store *refs.Store, args operands) (err error) {
	var unfetched []verify.Finding
	if o.fetch && o.clone == "" {
		if unfetched, err = o.fetchLedger(ctx, out, store, args); err != nil {
			return finishVerification(out, failed(err), "")
		}
	}
	report, terms, err := o.prove(ctx, out, store)
	if err != nil {
		if errors.Is(err, objects.BadUsage) || ctx.Err() != nil {
			return err
		}
		report = failed(err)
	}
	for _, problem := range report.Problems {
		if problem.Code == objects.NoReceipts && (o.clone != "" || o.fetch) {
			problem.Cause = "the remote has no ledger"
			problem.Next = "git pncc push where the work ran; --allow-empty accepts having none"
		}
	}
	report.Warnings = append(report.Warnings, unfetched...)
	return finishVerification(out, report, terms)
}

func failed(err error) verify.Report {
	return verify.Report{Problems: []verify.Finding{{Refusal: objects.AsRefusal(err)}}}
}

func freshClone(ctx context.Context, out *output, url string) (*exchange.Clone, error) {
	here, err := git.Anywhere()
	if err != nil {
		return nil, err
	}
	defer here.Close()
	remote, err := here.Remote(url)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pncc-verify-")
	if err != nil {
		return nil, err
	}
	out.progress("cloning " + remote.Name)
	return exchange.NewClone(ctx, remote, dir, "")
}

// prove proves the ledger or applies the gate. For a gate it also returns the terms, in words.
func (o *verifyOptions) prove(
	ctx context.Context, out *output, store *refs.Store,
) (report verify.Report, terms string, err error) {
	if o.commits == "" && o.rev == "" && len(o.require) == 0 && o.branch == "" {
		report, err = o.proveByTrustedPolicy(ctx, out, store)
		return report, "", err
	}
	report, applied, err := o.applyGate(ctx, out, store)
	if err != nil {
		return report, "", err
	}
	return report, " " + describeTerms(applied), nil
}

// proveByTrustedPolicy proves the ledger by the signers of --policy, or else of HEAD.
func (o *verifyOptions) proveByTrustedPolicy(
	ctx context.Context, out *output, store *refs.Store,
) (verify.Report, error) {
	head, _ := store.Repo.Head() // An unborn branch has no policy.
	trusted, err := trustedCommit(store.Repo, o.policy, head)
	if err != nil {
		return verify.Report{}, err
	}
	policy := verify.NoPolicy()
	if trusted.ID != "" {
		if policy, err = verify.LoadPolicy(store.Repo, trusted); err != nil {
			return verify.Report{}, suggestAnotherPolicy(err)
		}
	}
	return proveLedger(ctx, out, store, policy, verify.Options{Strict: o.strict, AllowEmpty: o.allowEmpty})
}

func proveLedger(
	ctx context.Context, out *output, store *refs.Store, policy *verify.Policy, options verify.Options,
) (verify.Report, error) {
	options.Progress = func(sessions int, done float64) {
		out.progress(fmt.Sprintf("proving records: %d (%.0f%%)", sessions, 100*done))
	}
	reader := verify.Reader{Store: store, Policy: policy}
	return reader.Ledger(ctx, options)
}

// finishVerification ends the command with what a verification found.
func finishVerification(out *output, report verify.Report, terms string) error {
	document := out.document(report)
	if document.OK {
		out.say("verified %s%s", text.Count(report.Sessions, "record"), terms)
	} else {
		out.say("verification failed with %s", text.Count(len(report.Problems), "problem"))
	}
	return emitVerdict(out, document, "", document.OK)
}
