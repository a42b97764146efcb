package checkout

import (
	"context"
	"crypto/sha256"
	"errors"
	"os"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/objects"
)

// Steps are the commands that Prepare has the caller run in the checkout. Each
// is nil if the check has none. Their errors are returned as they are.
type Steps struct {
	Setup func(context.Context) error
	// Tools returns what setup depends on besides its files, such as what the tools
	// printed. It runs once the check's files are there, and again if setup then has to.
	Tools func(context.Context) (output string, err error)
}

// Prepare leaves the checkout with the check's files, and what setup and keep add.
func (c *Checkout) Prepare(ctx context.Context, steps Steps) error {
	err := c.prepare(ctx, steps)
	if !c.slot.Exists() {
		return deleted()
	}
	if err != nil {
		return err
	}
	if err := errors.Join(c.makeRoom(), os.WriteFile(c.path(runningName), nil, 0o600)); err != nil {
		return cache.Unusable(err)
	}
	c.settled = false
	return nil
}

func (c *Checkout) prepare(ctx context.Context, steps Steps) error {
	files, setupFiles := c.spec.contents()
	if err := requireHistory(c.repo, c.spec.History.ID); err != nil {
		return err
	}
	c.manifest = readManifest(c.path(manifestName))
	if err := c.SaveEdits(ctx); err != nil {
		return err
	}
	if err := c.dropStale(); err != nil {
		return cache.Unusable(err)
	}
	if steps.Setup == nil {
		if err := c.bring(ctx, files); err != nil {
			return err
		}
		_, err := steps.askTools(ctx)
		return err
	}
	if c.manifest.Setup.saw(setupFiles) {
		if ready, err := c.reuseSetup(ctx, files, steps); ready || err != nil {
			return err
		}
	}
	if err := c.runSetup(ctx, setupFiles, steps); err != nil {
		return err
	}
	if err := c.bring(ctx, files); err != nil {
		return err
	}
	if c.manifest.Setup.Tree == "" {
		const cause = "what setup wrote was changed after it ended, or is in the way of the check's files"
		return objects.Refuse(objects.SetupFailed, cause).
			Then("let setup leave no process running, and no folder of the project read-only")
	}
	return c.recordTools(ctx, steps)
}

// A content is the files of a checkout, and the real commit that is its HEAD, if any.
type content struct {
	fileset.Selection
	commit git.Commit
}

// contents gives history only to a setup that sees all the files. Any other is
// kept from commit to commit, and what it made of the history would go stale.
func (s Spec) contents() (ofCheck, ofSetup content) {
	ofCheck = content{s.Files, s.History}
	if s.SetupFiles.Tree == s.Files.Tree {
		return ofCheck, ofCheck
	}
	return ofCheck, content{Selection: s.SetupFiles}
}

// dropStale drops what this request cannot take over from earlier ones.
func (c *Checkout) dropStale() error {
	mode, err := newFolderMode(c.slot.Path)
	if err != nil {
		return err
	}
	redo := c.spec.Redo
	if c.manifest.FolderMode != mode {
		c.manifest = newManifest(mode)
	}
	if !c.has(bornName) || redo.All && !redo.did(c.manifest.WipedBy) {
		return c.wipe()
	}
	wasKilled := c.has(runningName)
	if wasKilled || redo.Setup && !redo.did(c.manifest.Setup.RunBy) {
		c.manifest.spoilSetup()
	}
	return nil
}

// reuseSetup prepares the checkout, unless setup turns out to be needed after all.
func (c *Checkout) reuseSetup(ctx context.Context, files content, steps Steps) (ready bool, err error) {
	if err := c.bring(ctx, files); err != nil || c.manifest.Setup.Tree == "" {
		return false, err
	}
	// A tool that fails may be one that setup installs, and would now install anew.
	tools, toolErr := steps.askTools(ctx)
	return toolErr == nil && tools == c.manifest.Setup.Tools, context.Cause(ctx)
}

func (c *Checkout) runSetup(ctx context.Context, files content, steps Steps) error {
	c.manifest.dropSetup()
	if err := c.bring(ctx, files); err != nil {
		return err
	}
	if err := steps.Setup(ctx); err != nil {
		return err
	}
	if err := adopt(c.Dir, c.manifest.Root, c.spec.keptInPlace()); err != nil {
		return objects.Refuse(objects.SetupFailed, "what setup wrote cannot be read: %w", err).
			Then("let setup leave its files readable, or list them under keep")
	}
	c.manifest.Setup = setupRecord{Tree: files.Tree, Commit: files.commit.ID, RunBy: c.spec.Redo.Request}
	return nil
}

func (c *Checkout) recordTools(ctx context.Context, steps Steps) error {
	tools, err := steps.askTools(ctx)
	if err != nil || tools == c.manifest.Setup.Tools {
		return err
	}
	c.manifest.Setup.Tools = tools
	return c.save()
}

func (s Steps) askTools(ctx context.Context) (digest, error) {
	if s.Tools == nil {
		return digest{}, nil
	}
	output, err := s.Tools(ctx)
	return sha256.Sum256([]byte(output)), err
}
