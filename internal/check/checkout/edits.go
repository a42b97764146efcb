package checkout

import (
	"context"
	"errors"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/internal/check/saved"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// Rescue returns what saves a person's edits in a checkout before the cache removes it.
func Rescue(ctx context.Context, sink notice.Sink) cache.Rescue {
	return func(slot cache.Slot) error {
		c := &Checkout{Dir: filepath.Join(slot.Path, workName), slot: slot, notice: sink}
		c.manifest = readManifest(c.path(manifestName))
		return c.SaveEdits(ctx)
	}
}

// SaveEdits saves the files that were changed or added while no check ran, and says
// where. A stack trace leads people into the checkout, and they fix the bug there.
func (c *Checkout) SaveEdits(ctx context.Context) error {
	since := int64(1) // It is later than the 0 of a file that is gone.
	if st, err := lstat(c.path(settledName)); err == nil {
		since = st.Ctim.Nano()
	}
	found := c.manifest.survey(c.Dir)
	for dir, suspects := range found.suspects {
		// Who deleted a file cannot be told, and it is no loss to have it back.
		found.suspects[dir] = slices.DeleteFunc(suspects, func(s suspect) bool { return s.changed < since })
	}
	var added map[string][]string
	if found.folderChanged >= since {
		added = c.addedSince(since)
	}
	edits := c.compare(ctx, found.suspects, added)
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if len(edits.Paths) > 0 {
		if err := c.keepEdits(edits); err != nil {
			return objects.Refuse(objects.WriteFailed, "files were edited in %q, and cannot be saved: %w", c.Dir, err).
				With(text.List(edits.Paths)).Then("copy what you need of them, and delete that folder")
		}
	}
	c.settled = true
	return nil
}

// addedSince lists, by the path of their part, the new files that are not ignored.
func (c *Checkout) addedSince(since int64) map[string][]string {
	added := map[string][]string{}
	for dir := range c.manifest.Indexes {
		private, err := c.reopen(dir)
		if err != nil {
			continue
		}
		untracked, _ := private.Untracked() // It fails for a part that is gone.
		for _, file := range untracked {
			st, err := lstat(private.Top + "/" + file)
			isNew := err == nil && st.Ctim.Nano() >= since && !c.manifest.Root.lists(path.Join(dir, file))
			if isNew && !strings.HasSuffix(file, "/") {
				added[dir] = append(added[dir], file)
			}
		}
	}
	return added
}

func (c *Checkout) keepEdits(edits Changes) error {
	home := c.manifest.Indexes[""].Source
	edited := "you, or a check that was killed, edited " + text.Count(len(edits.Paths), "file") + " in a checkout"
	if edits.Unread == nil {
		write := func(out io.Writer) error { return edits.WritePatch(out, git.ForApplying) }
		if patch, err := saved.Patch(home.CommonDir, write); err == nil {
			apply := "git -C " + text.Shell(home.Top) + " apply " + text.Shell(patch)
			c.notice.Warnf("%s; to have that in your work tree: %s", edited, apply)
			return nil
		}
	}
	// No patch can be made against a file that was never committed, and has changed since.
	copies, err := saved.Copies(home.CommonDir, c.Dir, edits.Paths)
	if err != nil {
		return errors.Join(edits.Unread, err)
	}
	c.notice.Warnf("%s; copies are in %q", edited, copies)
	return nil
}
