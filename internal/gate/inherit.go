package gate

import (
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// inheritsPolicy reports whether the tip's policy differs from the judging one only
// because the change is behind. Such a change has not touched the policy, and a
// merge keeps the newer one.
func (r Request) inheritsPolicy(repo *git.Repo, needs Needs) (bool, error) {
	judging := needs.Policy
	// If the tip's policy is to judge the next change, going back to an old one is
	// a change like any other.
	takesOver := r.Replaces && (!needs.Change.BranchRules || !r.offDefault())
	if takesOver || judging.Commit == "" || judging.Commit == r.Tip.ID {
		return false, nil
	}
	own, err := verify.LoadPolicy(repo, r.Tip)
	if err != nil {
		return false, err
	}
	if own.Digest() == judging.Digest() || own.Rules.Version == policy.Unversioned && judging.Rules.Version == policy.Unversioned {
		return false, nil
	}
	// The judging policy may name another signers file than the tip's does.
	paths := []string{policy.File, own.Rules.Signers.Pattern, judging.Rules.Signers.Pattern}
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" })
	for _, from := range slices.Compact([]objects.ID{judging.Commit, r.Trusted}) {
		if same, err := untouchedSince(repo, from, r.Tip, paths); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

// untouchedSince reports whether the tip has the paths as they were where it
// parted from another commit.
func untouchedSince(repo *git.Repo, other objects.ID, tip git.Commit, paths []string) (bool, error) {
	bases, err := repo.MergeBases(other, tip.ID)
	if err != nil {
		return false, err
	}
	for _, id := range bases {
		base, err := repo.Resolve(string(id))
		if err != nil {
			return false, err
		}
		for _, path := range paths {
			if same, err := sameEntry(repo, base, tip, path); !same {
				return false, err
			}
		}
	}
	return len(bases) > 0, nil
}

func sameEntry(repo *git.Repo, a, b git.Commit, path string) (bool, error) {
	inA, err := repo.Entry(a.Tree, path)
	if err != nil {
		return false, err
	}
	inB, err := repo.Entry(b.Tree, path)
	return err == nil && inA.ID == inB.ID, err
}
