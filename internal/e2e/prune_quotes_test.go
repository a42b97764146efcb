package e2e

import (
	"strings"
	"testing"
)

func TestPruneNamesEachRefThatKeepsTheTitle(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	dev, lead := team.dev, team.lead
	dev.sh("git checkout -qb topic && echo mine >>signers && git stash -q && echo too >>signers && git stash -q")
	dev.pncc("run", "--id", "job", "--title", pruneCanary, "--remote", "origin", "--", "touch", "a").exits(0)
	commit := dev.git("rev-parse", "HEAD")
	later := dev.pncc("run", "--json", "--id", "later", "--remote", "origin", "--share", "--", "touch", "b").
		exits(0).field("session")
	dev.git("push", "-q", "origin", "topic")

	// The admin has fetched none of that.
	team.pruneJob().exits(0).has("commits.#=1", "commits.0="+commit).
		says("refs/heads/topic on the remote", "git pncc forget "+later+" --remote REMOTE")
	dev.pncc("fetch").exits(0)
	dev.pncc("forget", "job").exits(0).says("may hold its title", "refs/heads/topic here", "git pncc forget "+later)

	dev.sh("git reset -q --hard main && git push -qf origin topic")
	dev.pncc("forget", later, "--remote", "origin").exits(0)
	lead.pncc("prune", "job", "--json", "--remote", "origin").exits(0).has("commits.#=0")
	for _, p := range []place{dev, lead, team.server} {
		p.sh("git -c gc.reflogExpireUnreachable=now gc -q --prune=now") // as the manual says
		if strings.Contains(p.sh("git cat-file --batch-all-objects --batch"), pruneCanary) {
			t.Errorf("%s still has the secret", p.git("rev-parse", "--absolute-git-dir"))
		}
	}
	dev.git("rev-parse", "--verify", "stash@{1}")
}
