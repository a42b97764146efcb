package cli

import (
	"cmp"
	"errors"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/team/gate"
)

// orAnotherPolicy adds to an error of the gate the way past a trusted policy that is broken.
func orAnotherPolicy(err error) error {
	if _, broken := errors.AsType[*gate.TrustedPolicyError](err); broken {
		return suggestAnotherPolicy(err)
	}
	return err
}

// refine applies the values of --policy and --branch to a request. Either may be empty.
func refine(repo *git.Repo, request *gate.Request, policy, branch string) error {
	trusted, err := trustedCommit(repo, policy, git.Commit{ID: request.Trusted})
	if err != nil {
		return err
	}
	request.Trusted = trusted.ID
	if branch == "" {
		return nil
	}
	return aimAt(repo, request, branch, policy != "")
}

// aimAt makes a request one for the named branch, so that its rule applies. The
// rules are those of the default branch as this repository last saw it, unless the
// user has named the trusted commit.
func aimAt(repo *git.Repo, request *gate.Request, branch string, trustedByName bool) error {
	name := strings.TrimPrefix(branch, git.BranchPrefix)
	if strings.HasPrefix(name, "refs/") || !repo.ValidBranch(name) {
		return usage("%q cannot be the name of a branch", branch)
	}
	request.Ref = git.BranchPrefix + name
	main, err := gate.LastKnown(repo, request.Ref)
	if err != nil {
		return err
	}
	request.DefaultBranch = main.DefaultBranch
	tip := cmp.Or(main.Default, main.Trusted)
	if !trustedByName && main.DefaultBranch != request.Ref && tip != request.Trusted {
		request.Default = tip
	}
	return nil
}
