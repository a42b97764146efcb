package gate

import (
	"errors"
	"slices"

	"example.com/git-pncc/internal/git"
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
	if own.Digest() == judging.Digest() {
		return false, nil
	}
	// The judging policy may name another signers file than the tip's does.
	paths := verify.PolicyFiles(own, judging)
	trusted := slices.Compact([]objects.ID{judging.Commit, r.Trusted})
	for _, from := range trusted {
		same, err := sameAsAtFork(repo, from, r.Tip, paths)
		if err != nil {
			return false, err
		}
		if same {
			return leftAlone(repo, r.Tip, trusted, paths)
		}
	}
	return false, nil
}

// leftAlone reports whether no commit of the change edits the paths. Two edits that
// cancel out are not harmless: a rebase drops the first if the target has the same
// edit, and the second then undoes the target's.
func leftAlone(repo *git.Repo, tip git.Commit, known []objects.ID, paths []string) (bool, error) {
	ids, err := verify.Range(repo, tip.ID, known...)
	if errors.Is(err, objects.ShallowHistory) {
		return false, nil // The caller may deepen the clone. If not, the gate refuses it.
	} else if err != nil {
		return false, err
	}
	commits, err := repo.Commits(ids)
	if err != nil {
		return false, err
	}
	for _, commit := range commits {
		if len(commit.Parents) != 1 {
			continue // A rebase drops merges, and a root can only add files.
		}
		if same, err := repo.SameFiles(commit.Parents[0], commit, paths); !same {
			return false, err
		}
	}
	return true, nil
}

// sameAsAtFork reports whether the tip has the paths as they were where it
// parted from another commit.
func sameAsAtFork(repo *git.Repo, other objects.ID, tip git.Commit, paths []string) (bool, error) {
	bases, err := repo.MergeBases(other, tip.ID)
	if err != nil {
		return false, err
	}
	for _, base := range bases {
		if same, err := repo.SameFiles(base, tip, paths); !same {
			return false, err
		}
	}
	return len(bases) > 0, nil
}
