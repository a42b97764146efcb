package checkout

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/objects"
)

// A part is the checkout itself, or a submodule in it.
type part struct {
	git git.Private
	// path leads from the checkout's top, and is "" for the checkout itself.
	path   string
	folder *folder
	// commit is HEAD if that is a real commit.
	commit git.Commit
	// made holds the trees of folder that the source lacks.
	made []objects.Object
}

// bring makes the checkout hold these files, what the manifest lists of
// setup's, and keep. It takes setup out of the manifest if that is not whole.
func (c *Checkout) bring(ctx context.Context, files content) error {
	parts, err := c.plan(ctx, files)
	defer func() { closeSubmodules(parts) }()
	if err != nil {
		return err
	}
	spared := append(keepList{".git"}, c.spec.keptInPlace()...)
	if c.manifest.sweep(c.Dir, spared) != nil || parts[0].git.Clear() != nil {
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
	if err := cmp.Or(c.refuseLinksHome(parts), c.refuseWhatIsAbove()); err != nil {
		return err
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
func (c *Checkout) plan(ctx context.Context, files content) ([]part, error) {
	top := c.newPart(c.repo, "", c.manifest.Root, files.commit)
	top.made = files.Made
	parts := []part{top}
	for i := 0; i < len(parts); i++ {
		tree := files.Tree
		if i > 0 {
			tree = parts[i].commit.Tree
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

func (c *Checkout) newPart(source *git.Repo, dir string, f *folder, commit git.Commit) part {
	return part{git: c.private(source, dir), path: dir, folder: f, commit: commit}
}

// private is Git's view of the part at dir.
func (c *Checkout) private(source *git.Repo, dir string) git.Private {
	top := filepath.Join(c.Dir, dir)
	return git.Private{Source: source, Top: top, Index: c.pathFor("index", dir), Scratch: c.pathFor("git", dir)}
}

// pathFor names a file of the slot that belongs to the part at dir.
func (c *Checkout) pathFor(kind, dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return c.path(fmt.Sprintf("%s-%x", kind, sum[:8]))
}

func (p part) reader() treeReader {
	own := make(map[objects.ID]objects.Object, len(p.made))
	for _, object := range p.made {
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
		commits, err := source.Commits([]objects.ID{e.ID})
		if err != nil {
			source.Close()
			return parts, err
		}
		parts = append(parts, c.newPart(source, at, e.Folder, commits[0]))
	}
	return parts, nil
}

// save writes the manifest, and returns once its stamps can be relied on.
func (c *Checkout) save() error {
	if err := c.manifest.write(c.path(manifestName)); err != nil {
		return cache.Unusable(err)
	}
	if err := c.markSettled(); err != nil {
		return cache.Unusable(err)
	}
	return nil
}

// markSettled dates a mark later than every change so far, and no later than any to come.
func (c *Checkout) markSettled() error {
	if !c.has(settledName) {
		if err := os.WriteFile(c.path(settledName), nil, 0o600); err != nil {
			return err
		}
	}
	return awaitTick(c.path(settledName))
}

// wipe leaves an empty checkout.
func (c *Checkout) wipe() error {
	c.manifest = newManifest(c.manifest.FolderMode)
	c.manifest.WipedBy = c.spec.Redo.Request
	for _, name := range []string{bornName, manifestName, workName, keptName, asideName} {
		if err := c.discard(name); err != nil {
			return err
		}
	}
	return errors.Join(os.WriteFile(c.path(bornName), nil, 0o600), os.Mkdir(c.Dir, 0o777))
}

// discard takes something out of the slot. What cannot be removed, such as the
// files that a container wrote as root, is moved out of the way.
func (c *Checkout) discard(name string) error {
	if disk.RemoveAll(c.path(name)) == nil {
		return nil
	}
	return os.Rename(c.path(name), c.path("stuck-"+rand.Text()))
}
