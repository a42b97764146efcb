package refs

import (
	"slices"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// Pin holds what the repository of an isolated session has borrowed from this one, for
// as long as that repository exists. It is never shared.
const Pin Side = "refs/pncc/pin/"

// maxPinParents splits a large pin, so that one new branch changes only a small part of it.
const maxPinParents = 1000

// SetPin keeps the session's start and other commits from being pruned, until the pin is deleted.
func (s *Store) SetPin(session objects.SessionID, start git.Commit, commits []objects.ID) error {
	// With a coarse date, sessions that borrow much the same share most of these commits.
	template := objects.Commit{Tree: start.Tree, Time: time.Now().Truncate(time.Hour).Unix()}
	template.Message = "Keep what an isolated run has borrowed"
	commits = append(commits, start.ID)
	slices.Sort(commits)
	var batch []objects.Object
	var join func(ids []objects.ID, digit int) objects.ID
	join = func(ids []objects.ID, digit int) objects.ID {
		if len(ids) == 1 {
			return ids[0]
		}
		pin := template
		pin.Parents = ids
		if len(ids) > maxPinParents {
			pin.Parents = mapped(groupedBy(ids, digit), func(group []objects.ID) objects.ID { return join(group, digit+1) })
		}
		batch = append(batch, s.Repo.Format.Commit(pin))
		return batch[len(batch)-1].ID
	}
	root := join(slices.Compact(commits), 0)
	if len(batch) > 0 {
		if err := s.Write(batch); err != nil {
			return err
		}
	}
	return s.SetSide(Pin, session, root)
}

// groupedBy splits sorted ids wherever the digit at this position changes.
func groupedBy(ids []objects.ID, digit int) (groups [][]objects.ID) {
	for i, id := range ids {
		if i == 0 || id[digit] != ids[i-1][digit] {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], id)
	}
	return groups
}
