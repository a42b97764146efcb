package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
	"example.com/git-pncc/verify"
)

// A checkRequest is the checks of one commit, or why they cannot be asked for.
type checkRequest struct {
	replay.Checks
	err error
}

// requests returns a request for each commit that is to be checked. In a range,
// a commit's bad policy is the failure of that commit alone.
func (o *checkOptions) requests(
	ctx context.Context, out *output, repo *git.Repo, args operands,
) ([]checkRequest, error) {
	head, _ := repo.Head() // Before the first commit, all work is uncommitted.
	var ahead sync.WaitGroup
	var atHead *verify.Policy
	if o.worktree && head.ID != "" {
		ahead.Go(func() { atHead = planAhead(repo, head, args) })
	}
	commits, err := o.commits(ctx, out, repo)
	ahead.Wait()
	if err != nil {
		return nil, err
	}
	trusted, err := trustedCommit(repo, o.policy, git.Commit{})
	if err != nil {
		return nil, err
	}
	var requests []checkRequest
	for _, commit := range commits {
		r := checkRequest{
			Checks: replay.Checks{Commit: commit, Attempts: o.attempts, Named: args, FailFast: o.failFast},
		}
		r.Uncommitted = (o.worktree || o.staged) && commit.ID != head.ID
		r.AskRemotes = o.remote == ""
		if o.policy == "" {
			trusted = commit
		}
		if r.Policy = atHead; atHead == nil || trusted.ID != head.ID {
			r.Policy, r.err = verify.LoadPolicy(repo, trusted)
		}
		if r.err == nil {
			r.Checks.Checks, r.err = o.checksOf(repo, args, r.Policy)
		}
		if r.err != nil && o.span == "" {
			return nil, r.err
		}
		requests = append(requests, r)
	}
	return requests, nil
}

// planAhead works out HEAD's checks while Git looks at the work tree. If that has changes, most of
// the folders that were read here are still the same. It returns nil for a policy that cannot be read.
func planAhead(repo *git.Repo, head git.Commit, names []string) *verify.Policy {
	rules, err := verify.LoadPolicy(repo, head)
	if err != nil {
		return nil
	}
	if len(names) == 0 {
		names = policy.NamesOf(rules.Rules.Checks)
	}
	_, _ = rules.Plan(repo, head).Checks(names...) // The request reports any fault.
	return rules
}

// commits returns what is to be checked. Uncommitted work is a commit that no ref names.
func (o *checkOptions) commits(ctx context.Context, out *output, repo *git.Repo) ([]git.Commit, error) {
	var snapshot git.Snapshot
	var err error
	switch {
	case o.span != "":
		return commitsOf(out, repo, o.span)
	case o.worktree:
		snapshot, err = repo.SnapshotWorktree(ctx)
	case o.staged:
		snapshot, err = repo.SnapshotIndex()
		if errors.Is(err, objects.DirtyWorktree) {
			err = objects.AsRefusal(err).
				Then("resolve it and git add the file, or check the files as they are: git pncc check --worktree")
		}
	case o.rev != "":
		snapshot.Commit, err = resolve(repo, o.rev)
	default:
		if snapshot.Commit, err = resolve(repo, "HEAD"); err != nil {
			err = objects.AsRefusal(err).
				Then("make the first commit, or check the files as they are: git pncc check --worktree")
		}
	}
	for _, dir := range snapshot.Nested {
		out.notices().Warnf("%q is a repository of its own, and is not checked", dir)
	}
	return []git.Commit{snapshot.Commit}, err
}

// commitsOf lists the commits of a range, oldest first.
func commitsOf(out *output, repo *git.Repo, span string) ([]git.Commit, error) {
	base, tip, err := parseRange(repo, span)
	if err != nil {
		return nil, err
	}
	ids, err := repo.RevList(git.Revisions([]objects.ID{tip.ID}, base.ID), "--reverse", "--topo-order")
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		out.say("%q has no commits, so nothing is checked", span)
	}
	return repo.Commits(ids)
}

// checksOf returns those of a policy's checks that the user asks for.
func (o *checkOptions) checksOf(repo *git.Repo, args operands, rules *verify.Policy) ([]policy.Check, error) {
	if len(rules.Rules.Checks) == 0 {
		return nil, o.noChecks(repo)
	}
	if len(args) == 0 {
		return rules.Rules.Checks, nil
	}
	checks, err := rules.Checks(args)
	if err != nil && slices.Equal(args, o.commandLine) {
		err = objects.AsRefusal(err).Then("to run a command, name its check first: git pncc check NAME -- COMMAND")
	}
	return checks, err
}

func (o *checkOptions) noChecks(repo *git.Repo) error {
	refusal := objects.Refuse(objects.PolicyInvalid, "that commit has no %s that defines a check", policy.File)
	switch {
	case o.worktree && o.policy == "":
		refusal.Cause = "the work tree has no " + policy.File + " that defines a check"
	case o.staged && o.policy == "":
		refusal.Cause = "no " + policy.File + " that defines a check is staged"
	case o.isPlain() && o.policy == "":
		refusal.Cause = "HEAD has no " + policy.File + " that defines a check"
	}
	switch _, absent := os.Lstat(filepath.Join(repo.Top, policy.File)); {
	case absent != nil:
		return refusal.Then("git pncc init")
	case o.worktree:
		return refusal.Then(`give %s a [check.test] with run = "COMMAND"`, policy.File)
	case o.staged && o.policy == "":
		return refusal.Then(`git add %s, once it has a [check.test] with run = "COMMAND"`, policy.File)
	}
	return refusal.Then("git pncc check --worktree, which reads your %s as it is now; or commit that", policy.File)
}
