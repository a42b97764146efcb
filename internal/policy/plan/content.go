package plan

import (
	"cmp"
	"fmt"
	"sync"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/policy/members"
	"example.com/git-pncc/objects"
)

// A content is the files of all the checks that select alike.
type content struct {
	// isWhole is set if each of those checks sees all of whole.
	isWhole    bool
	whole      fileset.Selection
	isEmpty    bool
	setupFiles func() (fileset.Selection, error)

	// workspace is set only for checks that have each.
	workspace *members.Workspace
	// The rest is set only if they have members, which a project that is one package has not.
	partition *fileset.Partition
	// reach digests, for each group of members, their files and those of all that
	// they depend on. topReach does so for all that the top depends on.
	reach    []objects.Digest
	topReach objects.Digest
}

type contentID struct {
	each     policy.Each
	patterns string
	seesAll  bool
}

// SeesAllMembers reports whether each member's check sees every file, because its
// setup may read any.
func SeesAllMembers(definition policy.Check) bool {
	return definition.Each != "" && definition.Setup != "" && len(definition.SetupPaths) == 0
}

func (p *Plan) contentOf(definition *policy.Check, seesAll bool) (*content, error) {
	paths, setupPaths := policy.Patterns(definition.Paths), policy.Patterns(definition.SetupPaths)
	id := contentID{definition.Each, fmt.Sprintf("%q %q", paths, setupPaths), seesAll}
	return p.contents.get(id, func() (c *content, err error) {
		root := p.commit.Tree
		c = new(content)
		c.setupFiles = sync.OnceValues(func() (fileset.Selection, error) {
			return fileset.Select(p.source, root, setupPaths, nil)
		})
		if id.each != "" {
			if c.workspace, err = p.workspace(id.each); err != nil {
				return nil, err
			}
		}
		isPlain := id.each == "" || c.workspace.IsOnePackage()
		if c.isWhole = isPlain || id.seesAll; c.isWhole {
			if c.whole, err = fileset.Select(p.source, root, paths, setupPaths); err != nil {
				return nil, err
			}
			c.isEmpty = c.whole.Empty
		}
		if isPlain {
			return c, nil
		}
		if c.partition, err = fileset.Split(p.source, root, paths, setupPaths, layoutOf(c.workspace)); err != nil {
			return nil, err
		}
		c.sumReach()
		return c, nil
	})
}

func layoutOf(w *members.Workspace) fileset.Layout {
	layout := fileset.Layout{Manifests: w.Manifests, Folders: make([]string, len(w.Members))}
	for i, member := range w.Members {
		layout.Folders[i] = cmp.Or(member.Submodule, member.Folder)
	}
	return layout
}

// sumReach digests a group from the digests of the groups that it depends on, so
// that a long chain of members costs no more than its links.
func (c *content) sumReach() {
	w := c.workspace
	c.reach = make([]objects.Digest, len(w.Groups))
	for group, inGroup := range w.Groups {
		var parts []objects.Digest
		for _, i := range inGroup {
			parts = append(parts, c.partition.Own(i))
			for _, dep := range w.Members[i].Deps {
				if other := w.Members[dep].Group; other != group {
					parts = append(parts, c.reach[other])
				}
			}
		}
		c.reach[group] = objects.SumSet(objects.LabelMemberReach, parts)
	}
	var parts []objects.Digest
	for _, dep := range w.TopDeps {
		parts = append(parts, c.reach[w.Members[dep].Group])
	}
	c.topReach = objects.SumSet(objects.LabelMemberReach, parts)
}

// sharedFiles is the tree that every one of the checks sees.
func (c *content) sharedFiles() objects.ID {
	if c.isWhole {
		return c.whole.Tree
	}
	return c.partition.Common
}

// memberFiles digests what one member sees beyond sharedFiles.
func (c *content) memberFiles(member int) objects.Digest {
	if c.isWhole {
		return ""
	}
	parts := []string{string(c.reach[c.workspace.Members[member].Group]), string(c.topReach)}
	for _, tree := range c.partition.Above(member) {
		parts = append(parts, string(tree))
	}
	return objects.Sum(objects.LabelMemberFiles, parts...)
}
