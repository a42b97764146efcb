package cache

import (
	"context"
	"os"
	"path/filepath"

	"example.com/git-pncc/objects"
)

// FirstAlone calls run, which runs a setup script among some files. Until that has succeeded
// once, no two such calls overlap. A first install also fills stores in the user's home, such as
// pnpm's of its own versions, and some tools break if two processes do that at once.
func (d Dir) FirstAlone(ctx context.Context, script string, files objects.ID, run func() error) error {
	folder, err := d.make(setupsName)
	if err != nil {
		return Unusable(err)
	}
	// This holds the id of the files among which the script last succeeded.
	stamp := filepath.Join(folder, hash(script))
	unlock, err := waitForLock(ctx, stamp)
	if err != nil {
		return err
	}
	if last, _ := os.ReadFile(stamp); objects.ID(last) == files {
		unlock()
		return run()
	}
	defer unlock()
	if err := run(); err != nil {
		return err
	}
	_ = os.WriteFile(stamp, []byte(files), 0o600) // Without it the next call is alone too.
	return nil
}
