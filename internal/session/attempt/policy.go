package attempt

import (
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/verify"
)

// maxPolicySteps is how many commits back LastValidPolicy looks.
const maxPolicySteps = 200

// LastValidPolicy returns the nearest policy that can be read among a commit's
// first parents. It is for showing and repairing sessions while the commit's own policy is
// broken, so that a typo does not make everyone's receipts look trusted.
//
// The signers may have changed since, so the caller must say that they are not
// known, and must never run, replay or pass anything by this policy.
func LastValidPolicy(repo *git.Repo, commit git.Commit) *verify.Policy {
	for range maxPolicySteps {
		if len(commit.Parents) == 0 {
			break
		}
		parent, err := repo.Resolve(string(commit.Parents[0]))
		if err != nil {
			break
		}
		if policy, err := verify.LoadPolicy(repo, parent); err == nil {
			return policy
		}
		commit = parent
	}
	return verify.NoPolicy()
}
