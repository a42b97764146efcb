package cli

import (
	"cmp"
	"errors"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/team/gate"
	"example.com/git-pncc/objects"
)

// orAnotherPolicy adds to an error of the gate the way past a trusted policy that is broken.
func orAnotherPolicy(err error) error {
	if _, broken := errors.AsType[*gate.TrustedPolicyError](err); broken {
		return suggestAnotherPolicy(err)
	}
	return err
}

// refine applies the values of --policy and --branch to a request. Either may be empty.
func (c *call) refine(request *gate.Request, policy, branch string) error {
	trusted, err := c.trustedCommit(policy, git.Commit{ID: request.Trusted})
	if err != nil {
		return err
	}
	request.Trusted = trusted.ID
	if branch == "" {
		return nil
	}
	return c.aimAt(request, branch, policy != "")
}

// aimAt makes a request one for the named branch, so that its rule applies. The
// rules are those of the default branch as this repository last saw it, unless the
// user has named the trusted commit.
func (c *call) aimAt(request *gate.Request, branch string, trustedByName bool) error {
	name := strings.TrimPrefix(branch, git.BranchPrefix)
	if strings.HasPrefix(name, "refs/") || !c.repo.ValidBranch(name) {
		return c.usage("%q cannot be the name of a branch", branch)
	}
	request.Ref = git.BranchPrefix + name
	main, err := c.knownDefault(request.Ref)
	if err != nil {
		return err
	}
	request.DefaultBranch = main.DefaultBranch
	if tip := cmp.Or(main.Default, main.Trusted); !trustedByName && main.DefaultBranch != request.Ref && tip != request.Trusted {
		request.Default = tip
	}
	return nil
}

// knownDefault describes ref among the remote's branches as last fetched, or in a
// bare repository among its own. It is empty if they show no default branch.
func (c *call) knownDefault(ref string) (gate.Destination, error) {
	remote, _ := settings.Get(c.repo.Config, "remote")
	prefix := "refs/remotes/" + cmp.Or(remote, c.repo.DefaultRemote()) + "/"
	var head objects.ID
	if c.repo.Top == "" {
		prefix = git.BranchPrefix
		commit, _ := c.repo.Head() // An unborn HEAD names no default branch.
		head = commit.ID
	}
	listed, err := c.repo.Refs(prefix)
	if err != nil {
		return gate.Destination{}, err
	}
	theirs := map[string]objects.ID{"HEAD": cmp.Or(listed[prefix+"HEAD"], head)}
	delete(listed, prefix+"HEAD")
	for name, id := range listed {
		theirs[git.BranchPrefix+strings.TrimPrefix(name, prefix)] = id
	}
	// A clone may have fetched only the change, whose rules must not judge it.
	if cmp.Or(theirs["HEAD"], theirs["refs/heads/main"], theirs["refs/heads/master"]) == "" {
		return gate.Destination{}, nil
	}
	return gate.DestinationAmong(theirs, ref), nil
}
