package verify

import (
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// A stateCheck compares receipts with the commits that they name, where this
// repository has them. A receipt can be shared without its commit.
type stateCheck struct {
	repo  *git.Repo
	roots map[objects.ID]bool
}

func newStateCheck(repo *git.Repo) stateCheck { return stateCheck{repo, map[objects.ID]bool{}} }

func (c stateCheck) check(sessions []*Session, report *Report) {
	var wants []git.Want
	place := map[objects.ID]int{}
	for _, s := range sessions {
		head := s.Receipt.Repository.Head
		if _, asked := place[head]; !asked {
			place[head], wants = len(wants), append(wants, git.Want{Name: string(head), Limit: objects.MaxSession})
		}
	}
	heads := c.repo.Objects.ReadAll(wants)
	for _, s := range sessions {
		recorded := s.Receipt.Repository
		if head := heads[place[recorded.Head]]; head.Err == nil {
			if commit, _ := head.Commit(); commit.Tree != recorded.Tree {
				report.fail(s.ID, WrongTree(s))
			}
		}
		if recorded.ID == "" || c.repo.Shallow || c.roots[recorded.ID] {
			continue
		}
		c.roots[recorded.ID] = true
		if _, present := c.repo.Lookup(string(recorded.ID)); !present {
			report.warn(s.ID, objects.Refuse(objects.RepositoryMismatch,
				"%s, and perhaps others, ran in a history that began with %s, which this repository lacks",
				s.Label(), recorded.ID.Short()))
		}
	}
}

// WrongTree is the refusal of a receipt whose head has another tree than it says.
func WrongTree(s *Session) *objects.Refusal {
	return objects.Refuse(objects.ReceiptMismatch,
		"%s: commit %s does not have the tree that the receipt records",
		s.Label(), s.Receipt.Repository.Head.Short()).Then("git pncc revoke %s --reason TEXT", s.ID)
}
