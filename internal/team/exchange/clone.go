package exchange

import (
	"context"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/refs"
)

// A Clone is a fresh clone of a remote, with its ledger.
type Clone struct {
	*Remote
	Store *refs.Store
	dir   string
}

// NewClone clones one branch of remote, or all, into dir, which Remove deletes.
// It shares no objects with any repository here.
func NewClone(ctx context.Context, remote *git.Remote, dir, branch string) (*Clone, error) {
	there, err := remote.Clone(ctx, dir, branch)
	if err != nil {
		_ = disk.RemoveAll(dir)
		return nil, err
	}
	store := refs.NewStore(there.Repo())
	c := &Clone{over(store, there), store, dir}
	// A clone has no ledger of its own to merge with, and is about to be verified whole.
	err = there.FetchInto(ctx, git.Copy{From: refs.LedgerPrefix, To: refs.LedgerPrefix})
	if err == nil {
		err = c.leaveOutReturned()
	}
	if err != nil {
		c.Remove()
		return nil, err
	}
	return c, nil
}

// leaveOutReturned takes out what was pruned and has come back. A pass may have
// come back without the record that withdrew it.
func (c *Clone) leaveOutReturned() error {
	v, err := c.look(nil)
	if err != nil {
		return err
	}
	for shard, tip := range v.ours {
		following, unreadable := c.prunesIn(shard, tip).Follow(c.prunesIn(shard, ""))
		if unreadable != nil || len(following.Theirs) == 0 {
			continue // Damage is for the verification to report.
		}
		without, fresh, err := c.store.Union(shard, "", tip, following.Cut, nil)
		if err != nil {
			return err
		}
		if err := c.store.Write(fresh); err != nil {
			return err
		}
		if err := c.store.Update(git.Update{Name: refs.Ledger(shard), Old: tip, New: without}); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes the clone.
func (c *Clone) Remove() {
	c.Store.Close()
	_ = disk.RemoveAll(c.dir)
}
