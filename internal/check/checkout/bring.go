package checkout

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/objects"
)

// headTime dates every checkout's HEAD, since no time is in a check's key. It
// is in 2000 because builds that stamp archives with it fail before 1980.
const headTime = 946684800

// A part is the checkout itself, or a submodule in it.
type part struct {
	git git.Private
	// path leads from the checkout's top, and is "" for the checkout itself.
	path   string
	folder *folder
	head   objects.ID
	// own holds the objects of head that the source lacks.
	own []objects.Object
}

// bring makes the checkout hold these files, what the manifest lists of
// setup's, and keep. It takes setup out of the manifest if that is not whole.
func (c *Checkout) bring(ctx context.Context, files fileset.Selection) error {
	parts, err := c.plan(ctx, files)
	defer func() { closeSubmodules(parts) }()
	if err != nil {
		return err
	}
	if c.manifest.sweep(c.Dir, c.spec.Keep) != nil {
		// The last check left something that cannot be put right in place.
		closeSubmodules(parts)
		if err := c.wipe(); err != nil {
			return cache.Unusable(err)
		}
		if parts, err = c.plan(ctx, files); err != nil {
			return err
		}
	}
	for _, p := range parts {
		if err := c.write(ctx, p); err != nil {
			return cannotWrite(ctx, c.Dir, err)
		}
	}
	return c.save()
}

func closeSubmodules(parts []part) {
	for _, p := range parts {
		if p.path != "" {
			p.git.Source.Close()
		}
	}
}

// plan puts the files into the manifest, and returns the parts, outer ones first.
func (c *Checkout) plan(ctx context.Context, files fileset.Selection) ([]part, error) {
	head := c.repo.Format.Commit(objects.Commit{Tree: files.Tree, Time: headTime, Message: "The files of a check"})
	top := c.newPart(c.repo, "", c.manifest.Root, head.ID)
	top.own = append(top.own, head)
	top.own = append(top.own, files.Made...)
	parts := []part{top}
	for i := 0; i < len(parts); i++ {
		tree := files.Tree
		if i > 0 {
			commits, err := parts[i].git.Source.Commits([]objects.ID{parts[i].head})
			if err != nil {
				return parts, err
			}
			tree = commits[0].Tree
		}
		if err := c.manifest.merge(parts[i].folder, tree, parts[i].reader()); err != nil {
			return parts, err
		}
		c.distrust(parts[i])
		inner, err := c.submodules(ctx, parts[i])
		parts = append(parts, inner...)
		if err != nil {
			return parts, err
		}
	}
	return parts, nil
}

func (c *Checkout) newPart(source *git.Repo, dir string, f *folder, head objects.ID) part {
	private := git.Private{Source: source, Top: filepath.Join(c.Dir, dir), Index: c.pathFor("index", dir)}
	return part{git: private, path: dir, folder: f, head: head}
}

// pathFor names a file of the slot that belongs to the part at dir.
func (c *Checkout) pathFor(kind, dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return c.path(fmt.Sprintf("%s-%x", kind, sum[:8]))
}

func (p part) reader() treeReader {
	own := make(map[objects.ID]objects.Object, len(p.own))
	for _, object := range p.own {
		own[object.ID] = object
	}
	return func(id objects.ID) (objects.Tree, error) {
		if object, ours := own[id]; ours {
			return object.Tree()
		}
		trees, err := p.git.Source.Trees([]objects.ID{id})
		if err != nil {
			return nil, err
		}
		return trees[0], nil
	}
}

// distrust has all of a part written again if the user's filters have changed,
// or if its index is not the one that the manifest was saved with.
func (c *Checkout) distrust(p part) {
	record, known := c.manifest.Indexes[p.path]
	conversion := p.git.Source.Conversion()
	if known && record.Conversion == conversion && record.Stamp == stampAt(p.git.Index) {
		return
	}
	if known && record.Conversion != conversion {
		c.manifest.spoilSetup()
	}
	c.manifest.Indexes[p.path] = indexRecord{Conversion: conversion}
	p.folder.rewrite()
}

// submodules opens those directly in p. As in a recursive clone, one that
// .gitmodules does not ask for is an empty folder.
func (c *Checkout) submodules(ctx context.Context, p part) ([]part, error) {
	var declared map[string]git.Submodule
	if file := p.folder.find(".gitmodules"); file != nil && file.tracked() && file.Folder == nil {
		var err error
		if declared, err = p.git.Source.Submodules(file.ID); err != nil {
			return nil, err
		}
	}
	var parts []part
	for dir, e := range p.folder.trackedEntries() {
		if !e.isSubmodule() {
			continue
		}
		module, wanted := declared[dir+e.Name]
		if !wanted {
			noFiles := func(objects.ID) (objects.Tree, error) { return nil, nil }
			if err := c.manifest.merge(e.Folder, c.repo.Format.Tree(nil).ID, noFiles); err != nil {
				return parts, err
			}
			continue
		}
		at := path.Join(p.path, module.Path)
		source, err := p.git.Source.OpenSubmodule(ctx, module, e.ID, c.pathFor("module", at))
		if err != nil {
			return parts, err
		}
		parts = append(parts, c.newPart(source, at, e.Folder, e.ID))
	}
	return parts, nil
}

// write gives a part its .git and the files that it lacks.
func (c *Checkout) write(ctx context.Context, p part) error {
	if err := p.git.Init(p.head, p.own); err != nil {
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
	c.manifest.Indexes[p.path] = record
	return p.git.ShareIndex()
}

func (p part) writeFiles(ctx context.Context) error {
	var entries []*entry
	var paths, submodules []string
	var blobs []objects.ID
	for dir, e := range p.folder.trackedEntries() {
		if e.isSubmodule() {
			submodules = append(submodules, dir+e.Name)
		} else if e.Folder == nil && e.Stamp == 0 {
			entries = append(entries, e)
			paths = append(paths, dir+e.Name)
			blobs = append(blobs, e.ID)
		}
	}
	if len(paths) > 0 {
		if err := p.git.Write(ctx, paths, blobs); err != nil {
			return err
		}
	}
	for i, e := range entries {
		st, err := lstat(p.git.Top + "/" + paths[i])
		if err != nil {
			return err
		}
		e.Stamp = stampOf(st)
	}
	for _, dir := range submodules {
		if err := os.MkdirAll(p.git.Top+"/"+dir, 0o777); err != nil {
			return err
		}
	}
	return nil
}

func cannotWrite(ctx context.Context, dir string, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, ours := errors.AsType[*fs.PathError](err); ours {
		return cache.Unusable(err)
	}
	return objects.Refuse(objects.GitFailed, "Git cannot write the check's files in %q", dir).
		With(objects.AsRefusal(err).Detail).Because(err).
		Then("if that disk is full, free some space or set pncc.cache; otherwise make sure that Git can check this commit out")
}

// save writes the manifest, and returns once its stamps can be relied on.
func (c *Checkout) save() error {
	if err := c.manifest.write(c.path(manifestName)); err != nil {
		return cache.Unusable(err)
	}
	if err := awaitTick(c.path(manifestName)); err != nil {
		return cache.Unusable(err)
	}
	return nil
}

// wipe leaves an empty checkout. What cannot be removed, such as the files
// that a container wrote as root, is moved out of the way.
func (c *Checkout) wipe() error {
	c.manifest = newManifest(c.manifest.FolderMode)
	if err := os.Remove(c.path(manifestName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if disk.RemoveAll(c.Dir) != nil {
		if err := os.Rename(c.Dir, c.path("stuck-"+rand.Text())); err != nil {
			return err
		}
	}
	return os.Mkdir(c.Dir, 0o777)
}
