package cli

import (
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/text"
)

// forgetCache removes the repository's checkouts and logs.
func (c *call) forgetCache() error {
	dir, err := settings.Cache(c.repo)
	if err != nil {
		return err
	}
	removal, err := dir.Remove()
	if err != nil {
		return err
	}
	c.say("removed the logs and %s from %q", text.Count(removal.Removed, "checkout"), dir.Path())
	if removal.InUse > 0 {
		c.say("left %s that a check is using", text.Count(removal.InUse, "checkout"))
	}
	return nil
}
