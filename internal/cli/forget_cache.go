package cli

import (
	"context"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/text"
)

// forgetCache removes the repository's checkouts, outputs and logs.
func forgetCache(ctx context.Context, out *output, repo *git.Repo) error {
	dir, err := settings.Cache(repo)
	if err != nil {
		return err
	}
	removal, err := dir.Remove(checkout.Rescue(ctx, out.notices()))
	if err != nil {
		return err
	}
	out.say("removed the logs and %s from %q", text.Count(removal.Removed, "checkout"), dir.Path())
	if removal.InUse > 0 {
		out.say("left %s that a check is using", text.Count(removal.InUse, "checkout"))
	}
	return nil
}
