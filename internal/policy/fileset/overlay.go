package fileset

import (
	"cmp"
	"slices"

	"example.com/git-pncc/objects"
)

// An overlay is a Reader that also has trees which were made in memory.
type overlay struct {
	base   Reader
	format objects.Format
	made   map[objects.ID]objects.Object
}

func newOverlay(base Reader, format objects.Format, made []objects.Object) *overlay {
	o := &overlay{base: base, format: format, made: map[objects.ID]objects.Object{}}
	o.add(made...)
	return o
}

func (o *overlay) add(trees ...objects.Object) {
	for _, tree := range trees {
		o.made[tree.ID] = tree
	}
}

func (o *overlay) make(entries objects.Tree) objects.ID {
	tree := o.format.Tree(entries)
	o.add(tree)
	return tree.ID
}

func (o *overlay) Trees(ids []objects.ID) ([]objects.Tree, error) {
	isMade := func(id objects.ID) bool { return o.made[id].ID != "" }
	stored, err := o.base.Trees(slices.DeleteFunc(slices.Clone(ids), isMade))
	if err != nil {
		return nil, err
	}
	trees := make([]objects.Tree, len(ids))
	for i, id := range ids {
		if !isMade(id) {
			trees[i], stored = stored[0], stored[1:]
		} else if trees[i], err = o.made[id].Tree(); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// union joins two selections out of the same tree. Either may be "", for nothing.
func (o *overlay) union(a, b objects.ID) (objects.ID, error) {
	return o.unionOnce(a, b, map[[2]objects.ID]objects.ID{})
}

// unionOnce remembers its results, since one tree may stand at very many paths.
func (o *overlay) unionOnce(a, b objects.ID, known map[[2]objects.ID]objects.ID) (objects.ID, error) {
	if a == "" || b == "" || a == b {
		return cmp.Or(a, b), nil
	}
	pair := [2]objects.ID{a, b}
	if known[pair] != "" {
		return known[pair], nil
	}
	trees, err := o.Trees(pair[:])
	if err != nil {
		return "", err
	}
	joined := slices.Clone(trees[0])
	place := make(map[string]int, len(joined))
	for i, entry := range joined {
		place[entry.Name] = i
	}
	for _, entry := range trees[1] {
		if i, inBoth := place[entry.Name]; !inBoth {
			joined = append(joined, entry)
		} else if joined[i].ID, err = o.unionOnce(joined[i].ID, entry.ID, known); err != nil {
			return "", err
		}
	}
	known[pair] = o.make(joined)
	return known[pair], nil
}
