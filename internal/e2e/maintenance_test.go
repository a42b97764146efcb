package e2e

import (
	"strconv"
	"strings"
	"testing"
)

func TestMaintenancePacksSessions(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	// Two packs make a gc due. The note is that of a gc which sessions outran.
	repo.sh(`git repack -q && git commit -q --allow-empty -m Two && git repack -q
		git config gc.autoPackLimit 1 && git config maintenance.strategy gc
		echo 'warning: There are too many unreachable loose objects' >.git/gc.log`)
	var first, session string
	for n := 0; session == "" || session[len(session)-2:] >= "04"; n++ { // about 64 runs
		result := repo.pncc("run", "--json", "--id", strconv.Itoa(n), "--", "true").exits(0)
		if session = result.field("session"); n == 0 {
			first = result.field("receipt_id")
		}
	}
	repo.eventually("Git's gc to pack every object", func() bool {
		return strings.HasPrefix(repo.sh(`[ -e .git/gc.pid ] || [ -e .git/gc.log.lock ] || git count-objects`), "0 objects")
	})
	repo.pncc("run", "--json", "--id", "0", "--", "true").exits(0).has("replayed=true", "receipt_id="+first)
	repo.pncc("verify", "--strict").exits(0)
}
