package doctor

import (
	"fmt"
	"time"

	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/prune"
)

// oldAfterDays is the age from which a check is worth pruning.
const oldAfterDays = 180

// ledgerSize reports the damage that it comes across, and suggests a prune if old checks are most of the ledger.
func (e *examination) ledgerSize() error {
	size, err := prune.Measure(e.reader(), time.Now().AddDate(0, 0, -oldAfterDays))
	if err != nil {
		e.say(Note, "its size is unknown, because a part of it cannot be read").then("git pncc verify")
		return nil //nolint:nilerr // Other checks report the damage.
	}
	for _, damage := range size.Damaged {
		e.refused(Problem, damage)
	}
	amount := fmt.Sprintf("%s in %s", text.Count(size.Sessions, "record"), cache.Bytes(size.Bytes))
	if size.Estimated {
		amount = "about " + amount
	}
	if 2*size.OldChecks > size.Sessions {
		next := fmt.Sprintf("git pncc prune --older-than %dd --dry-run", oldAfterDays)
		if remote := e.repo.DefaultRemote(); e.repo.Config.Get("remote."+remote+".url") != "" {
			next += " --remote " + text.Shell(remote)
		}
		e.say(Note, "%s; %d%% are checks older than %d days", amount, 100*size.OldChecks/size.Sessions, oldAfterDays).
			then("%s", next)
	}
	return e.otherwise("%s", amount)
}
