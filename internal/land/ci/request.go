package ci

import (
	"context"
	"maps"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A clone is the repository that a job has checked out, and the project's remote.
type clone struct {
	store  *refs.Store
	repo   *git.Repo
	remote *exchange.Remote
	// branches holds the remote's HEAD and branches as they are now.
	branches git.Refs
}

// connect lists the remote's branches.
func connect(ctx context.Context, store *refs.Store, remote *exchange.Remote) (*clone, error) {
	branches, err := remote.List(ctx, "HEAD", git.BranchPrefix+"*")
	return &clone{store: store, repo: store.Repo, remote: remote, branches: branches}, err
}

// request describes a valid job's change to the gate, and fetches the commits that it names.
func (c *clone) request(ctx context.Context, job Job) (gate.Request, error) {
	main := c.defaultBranch(job.DefaultBranch, job.Ref)
	switch {
	case job.Event == PullRequest || job.Event == MergeQueue:
		// The branch as it is now, because the event's own base may have a retired key,
		// or in a queue a policy that has not landed.
		base := c.branches[job.Ref]
		if base == "" {
			return gate.Request{}, objects.Refuse(objects.NotFound, "%s has no branch %q",
				c.remote.Name, strings.TrimPrefix(job.Ref, git.BranchPrefix)).
				Then("give the pull request another target, or name the trusted commit: git pncc ci --base REV")
		}
		return c.merging(ctx, job.Tip, base, job.Ref, main)
	case strings.HasPrefix(job.Ref, git.TagPrefix) && c.branches[main] != "":
		return c.tagged(ctx, job, main)
	case job.Ref != main && c.branches[main] != "":
		return c.merging(ctx, job.Tip, c.branches[main], job.Ref, main)
	}
	return c.landed(ctx, job)
}

// requestAfter describes the change from base to HEAD. The base is a branch of the
// remote, or else any commit. The branch that the change is for may be empty.
func (c *clone) requestAfter(ctx context.Context, base, branch, defaultBranch string) (gate.Request, error) {
	head, err := c.repo.Resolve("HEAD")
	if err != nil {
		return gate.Request{}, err
	}
	// The branch comes first, because whoever may push a tag could give it that name.
	ref := git.BranchPrefix + strings.TrimPrefix(strings.TrimPrefix(base, c.remote.Name+"/"), git.BranchPrefix)
	trusted := c.branches[ref]
	if trusted == "" {
		ref = ""
		trusted = objects.ID(base)
	}
	if !trusted.Valid() {
		commit, err := c.repo.Resolve(base)
		if err != nil {
			return gate.Request{}, objects.Refuse(objects.NotFound,
				"%q is no branch of %s, and no commit in this clone", base, c.remote.Name).
				Then("give --base a branch of %s, or a commit's full id", c.remote.Name)
		}
		trusted = commit.ID
	}
	if branch != "" {
		ref = git.BranchPrefix + strings.TrimPrefix(branch, git.BranchPrefix)
	}
	return c.merging(ctx, head.ID, trusted, ref, c.defaultBranch(defaultBranch, ref))
}

// defaultBranch prefers the forge's word to what the remote's HEAD suggests.
func (c *clone) defaultBranch(named, ref string) string {
	if c.branches[named] != "" {
		return named
	}
	return gate.DestinationAmong(c.branches, ref).DefaultBranch
}

// merging asks about a tip that is yet to be merged into base.
func (c *clone) merging(ctx context.Context, tip, base objects.ID, ref, main string) (gate.Request, error) {
	var rules objects.ID
	if ref != "" && ref != main && c.branches[main] != base {
		rules = c.branches[main]
	}
	if err := c.fetchParting(ctx, tip, base); err != nil {
		return gate.Request{}, err
	}
	if err := c.fetchCommits(ctx, tip, base, rules); err != nil {
		return gate.Request{}, err
	}
	trusted, err := c.repo.Resolve(string(base))
	if err != nil {
		return gate.Request{}, err
	}
	commit, err := c.repo.Resolve(string(tip))
	request := gate.Range(trusted, commit)
	request.Ref = ref
	request.Default = rules
	request.DefaultBranch = main
	return request, err
}

// landed asks about a tip that is on the default branch already. A push is judged
// as the server judged it, by the policy from before.
func (c *clone) landed(ctx context.Context, job Job) (gate.Request, error) {
	if err := c.fetchCommits(ctx, job.Tip, job.Before); err != nil {
		return gate.Request{}, err
	}
	tip, err := c.repo.Resolve(string(job.Tip))
	if err != nil {
		return gate.Request{}, err
	}
	if job.Before != "" && !c.has(job.Before) {
		const cause = "a forced push replaced %s, which %s no longer has, so nothing shows which policy must judge it"
		return gate.Request{}, objects.Refuse(objects.NotFound, cause, job.Before.Short(), c.remote.Name).
			Then("push %s to another branch from a clone that has it, and start this job again; "+
				"or name a commit whose policy you trust: git pncc ci --confirm --base REV", job.Before.Short())
	}
	if job.Event == Manual {
		request := gate.Commit(tip)
		request.Ref = job.Ref
		request.DefaultBranch = job.Ref
		return request, nil
	}
	before := gate.Destination{Ref: job.Ref, Tip: job.Before, Trusted: job.Before, DefaultBranch: job.Ref}
	return gate.Push(before, tip), nil
}

// tagged asks about a tag. It takes history only for a commit that has another policy
// than the default branch.
func (c *clone) tagged(ctx context.Context, job Job, main string) (gate.Request, error) {
	if err := c.fetchCommits(ctx, job.Tip, c.branches[main]); err != nil {
		return gate.Request{}, err
	}
	commit, err := c.repo.Resolve(string(job.Tip))
	if err != nil {
		return gate.Request{}, err
	}
	receiver := gate.Receiver{Refs: maps.Clone(c.branches), Head: main}
	receiver.Refs["HEAD"] = c.branches[main]
	trusted, err := receiver.DefaultPolicy(c.repo)
	if err != nil {
		return gate.Request{}, err
	}
	if own, unreadable := verify.LoadPolicy(c.repo, commit); unreadable == nil && own.Digest() != trusted.Digest() {
		if err := c.fetchHistory(ctx, git.WholeHistory, append(receiver.GuardedTips(trusted), commit.ID)); err != nil {
			return gate.Request{}, err
		}
	}
	tag, err := receiver.Tag(c.repo, job.Ref, commit)
	if err != nil {
		return gate.Request{}, err
	}
	if err := c.fetchShards(ctx, trusted, tag.Shards()); err != nil {
		return gate.Request{}, err
	}
	tips, err := c.store.Tips()
	if err != nil {
		return gate.Request{}, err
	}
	return tag.Request(c.store, tips.Ledger)
}
