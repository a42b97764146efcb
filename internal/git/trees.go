package git

import (
	"github.com/go-git/go-git/v5/plumbing"

	"example.com/git-pncc/objects"
)

// Trees reads many trees of the project at once. A partial clone fetches them.
func (r *Repo) Trees(ids []objects.ID) ([]objects.Tree, error) {
	budget := maxProjectObject
	wants := make([]Want, len(ids))
	for i, id := range ids {
		wants[i] = Want{Name: string(id), Limit: maxProjectObject, Budget: &budget}
	}
	trees := make([]objects.Tree, len(ids))
	for i, got := range r.Objects.ReadAll(wants) {
		object, err := got.Object, got.Err
		if err != nil && budget >= 0 {
			object, err = r.Content(plumbing.TreeObject, ids[i], maxProjectObject)
		}
		if err != nil {
			return nil, err
		}
		if trees[i], err = object.Tree(); err != nil {
			return nil, err
		}
	}
	return trees, nil
}
