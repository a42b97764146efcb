package checkout

import (
	"context"
	"crypto/sha256"
	"os"

	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/objects"
)

// Steps are the commands that Prepare has the caller run in the checkout. Each
// is nil if the check has none. Their errors are returned as they are.
type Steps struct {
	Setup func(context.Context) error
	// Tools returns what the tools printed. It runs once the check's files are
	// there, and again if setup then has to.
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
	if err := os.WriteFile(c.path(runningName), nil, 0o600); err != nil {
		return cache.Unusable(err)
	}
	return nil
}

func (c *Checkout) prepare(ctx context.Context, steps Steps) error {
	files, err := fileset.Select(c.repo, c.spec.Root, c.spec.Paths, c.spec.SetupPaths)
	if err != nil {
		return err
	}
	if err := c.open(); err != nil {
		return cache.Unusable(err)
	}
	if steps.Setup == nil {
		if err := c.bring(ctx, files); err != nil {
			return err
		}
		_, err := steps.askTools(ctx)
		return err
	}
	setupFiles := files
	if len(c.spec.SetupPaths) > 0 {
		if setupFiles, err = fileset.Select(c.repo, c.spec.Root, c.spec.SetupPaths, nil); err != nil {
			return err
		}
	}
	if c.manifest.Setup.Tree == setupFiles.Tree {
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
		return objects.Refuse(objects.SetupFailed, "what setup wrote was changed after it ended, or is in the way of the check's files").
			Then("let setup leave no process running, and no folder of the project read-only")
	}
	return c.recordTools(ctx, steps)
}

// open reads what the checkout is known to hold.
func (c *Checkout) open() error {
	mode, err := newFolderMode(c.path("probe"))
	if err != nil {
		return err
	}
	c.manifest = readManifest(c.path(manifestName), mode)
	if c.spec.Force {
		return c.wipe()
	}
	if _, err := os.Lstat(c.path(runningName)); err == nil {
		c.manifest.spoilSetup()
	}
	return nil
}

// reuseSetup prepares the checkout, unless setup turns out to be needed after all.
func (c *Checkout) reuseSetup(ctx context.Context, files fileset.Selection, steps Steps) (ready bool, err error) {
	if err := c.bring(ctx, files); err != nil || c.manifest.Setup.Tree == "" {
		return false, err
	}
	// A tool that fails may be one that setup installs, and would now install anew.
	tools, toolErr := steps.askTools(ctx)
	return toolErr == nil && tools == c.manifest.Setup.Tools, context.Cause(ctx)
}

func (c *Checkout) runSetup(ctx context.Context, files fileset.Selection, steps Steps) error {
	c.manifest.dropSetup()
	if err := c.bring(ctx, files); err != nil {
		return err
	}
	if err := steps.Setup(ctx); err != nil {
		return err
	}
	if err := adopt(c.Dir, c.manifest.Root, c.spec.Keep); err != nil {
		return objects.Refuse(objects.SetupFailed, "what setup wrote cannot be read: %w", err).
			Then("let setup leave its files readable, or list them under keep")
	}
	c.manifest.Setup.Tree = files.Tree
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
