package checkout

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"

	"example.com/git-pncc/internal/git"
)

// Changes are how a checkout's files differ from those that it was given.
// They can be written as a patch until Release.
type Changes struct {
	// Paths lists the files, from the top of the checkout.
	Paths []string
	// Unread says why Git could not compare some of them. They count as changed.
	Unread error

	parts []comparedPart
}

type comparedPart struct {
	git.Comparison
	prefix string
}

// WritePatch writes the changes that Git could read.
func (c Changes) WritePatch(out io.Writer, form git.PatchForm) error {
	for _, part := range c.parts {
		if err := part.WritePatch(out, part.prefix, form); err != nil {
			return err
		}
	}
	return nil
}

// Changes finds the files that have been changed or deleted since Prepare.
func (c *Checkout) Changes(ctx context.Context) Changes {
	changes := c.compare(ctx, c.manifest.survey(c.Dir).suspects, nil)
	c.settled = len(changes.Paths) == 0
	return changes
}

// Settle says that the Changes have been saved. Without it, the next
// user of the checkout saves them as a person's.
func (c *Checkout) Settle() { c.settled = true }

// compare takes the suspects and the new files by the path of their part.
func (c *Checkout) compare(ctx context.Context, suspects map[string][]suspect, added map[string][]string) Changes {
	var changes Changes
	for _, dir := range slices.Sorted(maps.Keys(c.manifest.Indexes)) {
		var given []git.File
		paths := slices.Clone(added[dir])
		for _, s := range suspects[dir] {
			if !s.isAsGiven(path.Join(c.Dir, dir)) {
				given = append(given, s.File)
				paths = append(paths, s.Path)
			}
		}
		if len(paths) == 0 {
			continue
		}
		prefix := ""
		if dir != "" {
			prefix = dir + "/"
		}
		if comparison, err := c.comparePart(ctx, dir, given, added[dir]); err != nil {
			changes.Unread = err
		} else {
			changes.parts = append(changes.parts, comparedPart{comparison, prefix})
			paths = comparison.Paths
		}
		for _, file := range paths {
			changes.Paths = append(changes.Paths, prefix+file)
		}
	}
	slices.Sort(changes.Paths)
	return changes
}

func (c *Checkout) comparePart(
	ctx context.Context, dir string, given []git.File, added []string,
) (git.Comparison, error) {
	private, err := c.reopen(dir)
	if err != nil {
		return git.Comparison{}, err
	}
	return private.Compare(ctx, given, added)
}

// reopen returns Git's view of a part that the manifest lists.
func (c *Checkout) reopen(dir string) (git.Private, error) {
	if dir == "" && c.repo != nil {
		return c.private(c.repo, dir), nil
	}
	source, err := c.manifest.Indexes[dir].Source.Open()
	if err != nil {
		return git.Private{}, err
	}
	source.Close() // Nothing here reads objects through it.
	if c.repo != nil {
		source.ShareSnapshots(c.repo.SnapshotDir())
	}
	return c.private(source, dir), nil
}
