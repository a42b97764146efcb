package prune

import (
	"context"
	"errors"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// KeysOfTips returns the keys of the checks for each branch and tag of the remote,
// or of this repository if there is no remote. A gate judges a commit by the
// team's policy as well as by its own, so it has the keys of both.
func KeysOfTips(
	ctx context.Context, repo *git.Repo, remote *exchange.Remote, team *verify.Policy,
) (map[objects.Key]bool, error) {
	tips, err := listTips(ctx, repo, remote)
	if err != nil {
		return nil, err
	}
	keys := map[objects.Key]bool{}
	done := map[objects.ID]bool{}
	for _, id := range tips {
		commit, notCommit := repo.Resolve(string(id))
		if notCommit != nil || done[commit.ID] {
			continue
		}
		done[commit.ID] = true
		policies := []*verify.Policy{team}
		own, err := verify.LoadPolicy(repo, commit)
		switch {
		case errors.Is(err, objects.PolicyInvalid): // No check can have run by it.
		case err != nil:
			return nil, err
		case own.Digest() != team.Digest():
			policies = append(policies, own)
		}
		for _, policy := range policies {
			if err := addKeys(keys, repo, policy, commit); err != nil {
				return nil, err
			}
		}
	}
	return keys, context.Cause(ctx)
}

func addKeys(keys map[objects.Key]bool, repo *git.Repo, policy *verify.Policy, commit git.Commit) error {
	for _, check := range policy.Plan(repo, commit).All() {
		if check.IsInvalid() {
			continue
		}
		if check.Err != nil {
			return check.Err
		}
		for _, key := range check.RequiredKeys() {
			keys[key] = true
		}
	}
	return nil
}

func listTips(ctx context.Context, repo *git.Repo, remote *exchange.Remote) (git.Refs, error) {
	if remote == nil {
		return repo.Refs(git.BranchPrefix, git.TagPrefix)
	}
	return FetchTips(ctx, repo, remote, git.BranchPrefix, git.TagPrefix)
}

// FetchTips lists the remote's refs under the prefixes, and fetches the commits that this repository lacks.
func FetchTips(ctx context.Context, repo *git.Repo, remote *exchange.Remote, prefixes ...string) (git.Refs, error) {
	tips, err := remote.List(ctx, lists.Map(prefixes, func(prefix string) string { return prefix + "*" })...)
	var missing []string
	for name, id := range tips {
		if _, present := repo.Lookup(string(id)); !present && !strings.HasSuffix(name, "^{}") {
			missing = append(missing, string(id))
		}
	}
	if err != nil || len(missing) == 0 {
		return tips, err
	}
	return tips, remote.FetchCommits(ctx, missing...)
}
