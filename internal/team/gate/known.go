package gate

import (
	"cmp"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// LastKnown describes ref among the remote's branches as last fetched, or in a
// bare repository among its own. It is empty if they show no default branch.
func LastKnown(repo *git.Repo, ref string) (Destination, error) {
	prefix := "refs/remotes/" + settings.Remote(repo) + "/"
	var head objects.ID
	if repo.Top == "" {
		prefix = git.BranchPrefix
		commit, _ := repo.Head() // An unborn HEAD names no default branch.
		head = commit.ID
	}
	listed, err := repo.Refs(prefix)
	if err != nil {
		return Destination{}, err
	}
	theirs := git.Refs{"HEAD": cmp.Or(listed[prefix+"HEAD"], head)}
	delete(listed, prefix+"HEAD")
	for name, id := range listed {
		theirs[git.BranchPrefix+strings.TrimPrefix(name, prefix)] = id
	}
	// A clone may have fetched only the change, whose rules must not judge it.
	if cmp.Or(theirs["HEAD"], theirs["refs/heads/main"], theirs["refs/heads/master"]) == "" {
		return Destination{}, nil
	}
	return DestinationAmong(theirs, ref), nil
}

// Leniency warns where a gate asks for less than the user may think.
func Leniency(terms verify.Terms, mayNameBranch bool) []verify.Finding {
	var warning *objects.Refusal
	switch {
	case terms.Trusted.Commit == "":
		warning = objects.Refuse(objects.PolicyInvalid, "the trusted commit has no %s, so the gate requires nothing",
			policy.File).
			Then("git pncc init")
	case mayNameBranch && terms.Change.Branch == "" && len(terms.Trusted.Rules.Branches) > 0:
		warning = objects.Refuse(objects.BadUsage, "the policy has rules for branches, and none was applied").
			Then("add --branch NAME, for the branch that the change is going to")
	default:
		return nil
	}
	return []verify.Finding{{Refusal: warning}}
}
