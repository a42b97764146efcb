package doctor

import (
	"slices"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// unheldFiles lists what no required check has in its checkout. A test among
// those files never runs, and nothing else would say so.
func (e *examination) unheldFiles() error {
	required, err := e.policy.Checks(e.policy.Rules.Require)
	if err != nil || len(required) == 0 {
		return err
	}
	trees := treeReader{source: e.repo, made: map[objects.ID]objects.Object{}}
	var held []objects.ID
	for _, check := range required {
		selection, err := fileset.Select(e.repo, e.head.Tree,
			policy.Patterns(check.Paths), policy.Patterns(check.SetupPaths))
		if err != nil {
			return err
		}
		held = append(held, selection.Tree)
		for _, object := range selection.Made {
			trees.made[object.ID] = object
		}
	}
	unheld, err := trees.outside(e.head.Tree, held, "")
	// No check reads the policy itself, and its checks are in their keys.
	unheld = slices.DeleteFunc(unheld, func(path string) bool { return path == policy.File })
	if len(unheld) > 0 {
		e.say(Note, "no required check holds these, so a test among them does not run").with(text.List(unheld))
	}
	return err
}

// A treeReader reads the repository's trees, and those that selections have made in memory.
type treeReader struct {
	source fileset.Reader
	made   map[objects.ID]objects.Object
}

func (r treeReader) read(id objects.ID) (objects.Tree, error) {
	if object, inMemory := r.made[id]; inMemory {
		return object.Tree()
	}
	trees, err := r.source.Trees([]objects.ID{id})
	if err != nil {
		return nil, err
	}
	return trees[0], nil
}

// outside lists the paths of whole that are in none of its parts. A folder that
// is outside altogether is listed once, with a slash.
func (r treeReader) outside(whole objects.ID, parts []objects.ID, prefix string) ([]string, error) {
	if slices.Contains(parts, whole) {
		return nil, nil
	}
	inParts := map[string][]objects.ID{}
	for _, part := range parts {
		entries, err := r.read(part)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			inParts[entry.Name] = append(inParts[entry.Name], entry.ID)
		}
	}
	entries, err := r.read(whole)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		path := prefix + entry.Name
		if entry.IsDir() {
			path += "/"
		}
		if len(inParts[entry.Name]) == 0 {
			paths = append(paths, path)
		} else if entry.IsDir() {
			below, err := r.outside(entry.ID, inParts[entry.Name], path)
			if err != nil {
				return nil, err
			}
			paths = append(paths, below...)
		}
	}
	return paths, nil
}
