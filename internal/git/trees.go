package git

import (
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/git-pncc/objects"
)

// Trees reads many trees of the project at once. A partial clone fetches them.
// The caller must not change them, since the next caller may get the same ones.
func (r *Repo) Trees(ids []objects.ID) ([]objects.Tree, error) {
	return r.TreesUpTo(ids, maxProjectObject)
}

// TreesUpTo is Trees that refuses to read more than limit bytes in all.
func (r *Repo) TreesUpTo(ids []objects.ID, limit int) ([]objects.Tree, error) {
	trees := r.Objects.recent.get(ids)
	var unknown []int
	var wants []Want
	budget := limit
	for i, id := range ids {
		if trees[i] == nil {
			unknown = append(unknown, i)
			wants = append(wants, Want{Name: string(id), Limit: limit, Budget: &budget})
		}
	}
	for n, got := range r.Objects.ReadAll(wants) {
		i := unknown[n]
		object, err := got.Object, got.Err
		if err != nil && budget >= 0 {
			object, err = r.Content(plumbing.TreeObject, ids[i], limit)
		}
		if err != nil {
			return nil, err
		}
		if trees[i], err = object.Tree(); err != nil {
			return nil, err
		}
		r.Objects.recent.add(object, trees[i])
	}
	return trees, nil
}

// recentTrees saves reading the same folders again for each check of a policy.
// A tree's id fixes its content, so none can go stale.
type recentTrees struct {
	mu    sync.Mutex
	trees map[objects.ID]objects.Tree
	size  int
}

// maxRecentTrees bounds the stored size of the trees that are remembered.
const maxRecentTrees = 8 << 20

// get returns nil for each tree that is not remembered.
func (c *recentTrees) get(ids []objects.ID) []objects.Tree {
	c.mu.Lock()
	defer c.mu.Unlock()
	trees := make([]objects.Tree, len(ids))
	for i, id := range ids {
		trees[i] = c.trees[id]
	}
	return trees
}

func (c *recentTrees) add(object objects.Object, tree objects.Tree) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.trees == nil || c.size > maxRecentTrees {
		c.trees = map[objects.ID]objects.Tree{}
		c.size = 0
	}
	c.trees[object.ID] = slices.Clip(tree)
	c.size += len(object.Data)
}
