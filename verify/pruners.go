package verify

import (
	"sync"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/trust"
	"example.com/git-pncc/objects"
)

// Pruners say whose prune records count in one repository. They read no policy
// until a record has to be judged.
type Pruners struct {
	repo *git.Repo
	// team returns the commit whose policy names the pruners, and that policy.
	team func() (teamPolicy, error)
	// also, if set, is a further policy that the user has chosen to trust.
	also *Policy
	// onlyAdmins lets nobody prune under a policy that has no admins.
	onlyAdmins bool
}

type teamPolicy struct {
	*Policy
	tip objects.ID
}

// PrunersOf returns the pruners of a clone: those who can approve under the policy
// of origin's default branch, as last fetched. HEAD may be anybody's proposal, so
// its policy is used only where that branch names no signers.
func PrunersOf(repo *git.Repo) Pruners {
	return Pruners{repo: repo, team: sync.OnceValues(func() (teamPolicy, error) {
		team, err := policyAtFirst(repo, defaultBranchRefs(repo)...)
		if err != nil || team.HasSigners() {
			return team, err
		}
		return policyAtFirst(repo, "HEAD")
	})}
}

// ServerPruners returns the admins of a server's default branch, which is at tip.
// Its hook keeps everyone else from taking anything out of the ledger.
func ServerPruners(repo *git.Repo, tip objects.ID) Pruners {
	team := sync.OnceValues(func() (teamPolicy, error) { return policyAtFirst(repo, string(tip)) })
	return Pruners{repo: repo, team: team, onlyAdmins: true}
}

// And returns pruners that include those of another policy.
func (p Pruners) And(policy *Policy) Pruners {
	p.also = policy
	return p
}

// Policy returns the policy that names the pruners, and the commit that it was read from.
func (p Pruners) Policy() (*Policy, objects.ID, error) {
	team, err := p.team()
	return team.Policy, team.tip, err
}

// defaultBranchRefs names the refs that may track the team's default branch. The
// remote that is being fetched plays no part: it could name its own admins.
func defaultBranchRefs(repo *git.Repo) []string {
	remote := "origin"
	if repo.Config.Get("remote.origin.url") == "" {
		remote = repo.DefaultRemote()
	}
	prefix := "refs/remotes/" + remote + "/"
	return []string{prefix + "HEAD", prefix + "main", prefix + "master"}
}

// policyAtFirst reads the policy of the first revision that names a commit.
func policyAtFirst(repo *git.Repo, revisions ...string) (teamPolicy, error) {
	for _, revision := range revisions {
		if commit, absent := repo.Resolve(revision); revision != "" && absent == nil {
			policy, err := LoadPolicy(repo, commit)
			return teamPolicy{policy, commit.ID}, err
		}
	}
	return teamPolicy{Policy: NoPolicy()}, nil
}

// refuse says why a prune record may not take anything away, or returns nil.
func (p Pruners) refuse(signature *trust.Signature, at objects.Time) *objects.Refusal {
	if p.also != nil && p.also.pruners().refuse(signature, at) == nil {
		return nil
	}
	team, err := p.team()
	if err != nil {
		return objects.AsRefusal(err)
	}
	if p.onlyAdmins && len(team.Rules.Admins) == 0 {
		return objects.Refuse(objects.UntrustedReceipt,
			"only an admin may prune here, and the policy has no trust.admins")
	}
	return team.pruners().refuse(signature, at)
}

// formerly reports whether the record's signer could prune under the policy that
// the record names, and that policy was once the team's. Admins come and go, so
// that is enough for the record to be valid history, though not to drop anything.
// Unknown is set if this repository cannot tell, as when it is shallow.
func (p Pruners) formerly(record *objects.Mark, signature *trust.Signature) (allowed, unknown bool) {
	team, err := p.team()
	if err != nil {
		return false, true
	}
	if team.pruners().refuse(signature, record.At) == nil {
		return true, false
	}
	named := record.Prune.Policy
	if wasTeams, err := p.repo.IsAncestor(named, team.tip); !wasTeams {
		return false, err != nil || p.repo.Shallow
	}
	then, err := policyAtFirst(p.repo, string(named))
	return err == nil && then.pruners().refuse(signature, record.At) == nil, false
}

// pruners are those who could approve a change to the policy.
func (p *Policy) pruners() allowedSigners { return p.approvers(objects.Approval{}) }

// AcceptsForPrune is Accepts for a prune record or a tombstone.
func (p *Policy) AcceptsForPrune(message, armored []byte, now objects.Time) error {
	return p.pruners().accept(message, armored, now)
}
