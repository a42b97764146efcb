package verify

import (
	"strconv"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// A Moved commit names a session whose checkpoint is another commit, as it does
// after a rebase or a cherry-pick.
type Moved struct {
	Commit  git.Commit
	Receipt *objects.Receipt
}

// SamePatch finds the moved commits that still end the same change as their
// session made, over as many commits. It returns that session for each of them.
// If a commit is given with several sessions, only the first that has a patch can match.
func SamePatch(repo *git.Repo, moved []Moved) (map[objects.ID]objects.SessionID, error) {
	recorded := map[git.Span]objects.ID{}
	compared := map[objects.ID]*objects.Receipt{}
	for _, m := range moved {
		if m.Receipt.Patch == nil || compared[m.Commit.ID] != nil || len(m.Commit.Parents) == 0 {
			continue
		}
		compared[m.Commit.ID] = m.Receipt
		base, present := ancestor(repo, m.Commit, m.Receipt.Patch.Commits)
		if present {
			recorded[git.Span{Base: base, Tip: m.Commit.ID}] = m.Receipt.Patch.ID
		} else if repo.Shallow {
			return nil, ShallowHistory("commit " + m.Commit.ID.Short() + " cannot be compared with what came before it")
		}
	}
	matches, err := repo.MatchPatches(recorded)
	if err != nil {
		return nil, err
	}
	same := map[objects.ID]objects.SessionID{}
	for span := range recorded {
		if matches[span] {
			same[span.Tip] = compared[span.Tip].Session
		}
	}
	return same, nil
}

// ancestor returns the commit that is n first parents back, if the repository has it.
func ancestor(repo *git.Repo, commit git.Commit, n int) (id objects.ID, present bool) {
	if n == 1 && !repo.Shallow {
		// This is the usual case, and it needs no question to Git.
		return commit.Parents[0], true
	}
	found, present := repo.Lookup(string(commit.ID) + "~" + strconv.Itoa(n))
	return found.ID, present
}
