package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/objects"
)

// write gives a part its .git and the files that it lacks.
func (c *Checkout) write(ctx context.Context, p part) error {
	history, err := p.history(c.spec.Branches)
	if err != nil {
		return err
	}
	if err := p.git.Init(history); err != nil {
		return err
	}
	record := c.manifest.Indexes[p.path]
	_ = os.Remove(p.git.Index + ".lock") // We hold the slot, so a killed Git left it.
	if record.Tree == "" {
		_ = os.Remove(p.git.Index)
	}
	if record.Tree != p.folder.Tree {
		if err := p.git.ReadTree(p.folder.Tree); err != nil {
			return err
		}
	}
	if err := p.writeFiles(ctx); err != nil {
		return err
	}
	record.Tree = p.folder.Tree
	record.Stamp = stampAt(p.git.Index)
	record.Source = p.git.Source.Location()
	c.manifest.Indexes[p.path] = record
	if err := p.git.ShareIndex(); err != nil {
		return err
	}
	if p.commit.ID != "" && p.commit.Tree != p.folder.Tree {
		return p.git.SkipAbsent(p.commit.Tree)
	}
	return nil
}

func (p part) writeFiles(ctx context.Context) error {
	var paths []string
	var blobs []objects.ID
	touched := map[string]bool{}
	for dir, e := range p.folder.trackedEntries() {
		if e.isSubmodule() {
			if err := os.MkdirAll(p.git.Top+"/"+dir+e.Name, 0o777); err != nil {
				return err
			}
		} else if e.Folder == nil && e.Stamp == 0 {
			paths = append(paths, dir+e.Name)
			blobs = append(blobs, e.ID)
			for above := dir; !touched[above]; above, _ = path.Split(strings.TrimSuffix(above, "/")) {
				touched[above] = true
			}
		}
	}
	if len(paths) == 0 {
		return nil
	}
	if err := p.git.Write(ctx, paths, blobs); err != nil {
		return err
	}
	return p.stampFiles(touched)
}

// stampFiles stamps the new files in these folders. It refuses two names that the
// file system takes for one, as that of macOS does with README and readme.
func (p part) stampFiles(folders map[string]bool) error {
	byInode := map[uint64]string{}
	for dir, e := range p.folder.trackedEntries() {
		if !folders[dir] {
			continue
		}
		st, err := lstat(p.git.Top + "/" + dir + e.Name)
		if err != nil {
			return err
		}
		name := path.Join(p.path, dir, e.Name)
		if twin, taken := byInode[st.Ino]; taken {
			return objects.Refuse(objects.FilesUnusable, "%q and %q are the same name on this file system", twin, name).
				Then("rename one, leave one out of paths, or set pncc.cache to a disk that tells them apart")
		}
		byInode[st.Ino] = name
		if e.Folder == nil && e.Stamp == 0 {
			e.Stamp = stampOf(st)
		}
	}
	return nil
}

// refuseLinksHome refuses a tracked link that would show a check the user's own files.
func (c *Checkout) refuseLinksHome(parts []part) error {
	homes := []string{c.repo.Top}
	if main, isWorktree := strings.CutSuffix(c.repo.CommonDir, "/.git"); isWorktree && !disk.IsWithin(c.Dir, main) {
		homes = append(homes, main)
	}
	for _, p := range parts {
		for dir, e := range p.folder.trackedEntries() {
			if e.Mode != filemode.Symlink {
				continue
			}
			link := p.git.Top + "/" + dir + e.Name
			if slices.ContainsFunc(homes, func(home string) bool { return leadsInto(link, home) }) {
				const cause = "the symbolic link %q leads into the work tree, whose files are not in the check's key"
				return objects.Refuse(objects.FilesUnusable, cause, path.Join(p.path, dir, e.Name)).
					Then("make it a relative link within the project, or leave it out of the check's paths")
			}
		}
	}
	return nil
}

// leadsInto also holds for a link whose target could appear while the check runs.
func leadsInto(link, top string) bool {
	target, _ := os.Readlink(link)
	return disk.IsWithin(link, top) || filepath.IsAbs(target) && disk.IsWithin(target, top)
}

func cannotWrite(ctx context.Context, dir string, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, objects.FilesUnusable) {
		return err
	}
	if _, ours := errors.AsType[*fs.PathError](err); ours {
		return cache.Unusable(err)
	}
	return objects.Refuse(objects.GitFailed, "Git cannot write the check's files in %q", dir).
		With(objects.AsRefusal(err).Detail).Because(err).
		Then("if that disk is full, free some space or set pncc.cache; if not, see that Git can check this commit out")
}
