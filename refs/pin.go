package refs

import (
	"slices"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// Pin holds what the repository of an isolated session has borrowed from this one, for
// as long as that repository exists. It is never shared.
const Pin Side = "refs/pncc/pin/"

// maxPinParents splits a large pin, so that one new branch changes only a small part of it.
const maxPinParents = 1000

// SetPin keeps the session's start and other commits from being pruned, until the pin is
// deleted. It passes over any tree or blob among the tips.
func (s *Store) SetPin(session objects.SessionID, start git.Commit, tips []objects.ID) error {
	tips = lists.Set(append(tips, start.ID))
	for {
		p := pin{store: s, tree: start.Tree}
		root := p.join(tips, 0)
		others, err := s.Repo.NonCommits(p.unchecked)
		if err != nil {
			return err
		}
		if len(others) > 0 {
			tips = slices.DeleteFunc(tips, func(id objects.ID) bool { return others[id] })
			continue
		}
		if len(p.batch) > 0 {
			if err := s.Write(p.batch); err != nil {
				return err
			}
		}
		return s.SetSide(Pin, session, root)
	}
}

// A pin is a tree of commits whose leaves are the tips. Sessions that borrow much the same
// share most of it, so only what is new is checked and written.
type pin struct {
	store *Store
	tree  objects.ID
	// batch has the commits that are not stored yet, and unchecked the tips among their parents.
	batch     []objects.Object
	unchecked []objects.ID
}

// join returns a commit that reaches sorted tips, which agree in their first so many digits.
func (p *pin) join(tips []objects.ID, digits int) objects.ID {
	parents := tips
	isLeaf := len(tips) <= maxPinParents
	if !isLeaf {
		joinGroup := func(group []objects.ID) objects.ID { return p.join(group, digits+1) }
		parents = lists.Map(groupedBy(tips, digits), joinGroup)
	}
	// With this date, a commit that is found is too young for any git gc that is safe beside a write.
	commit := p.store.Repo.Format.Commit(objects.Commit{
		Tree: p.tree, Parents: parents, Time: time.Now().Truncate(time.Hour).Unix(),
		Message: "Keep what an isolated run has borrowed",
	})
	if p.store.reader.Resolve(string(commit.ID)) == "" {
		p.batch = append(p.batch, commit)
		if isLeaf {
			p.unchecked = append(p.unchecked, tips...)
		}
	}
	return commit.ID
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
