package e2e

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Unreachable objects must be packed too, or Git's automatic gc soon gives up.
func TestMaintenancePacksAllThatSessionsLeave(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.git("config", "maintenance.loose-objects.auto", "10")
	repo.git("config", "gc.autoDetach", "false")
	repo.sh("for n in $(seq 10); do echo $n | git hash-object -w --stdin | git pack-objects -q .git/objects/pack/pack; done")
	var first, session string
	for n := 0; session == "" || session[len(session)-2:] >= "04"; n++ { // about 64 runs
		result := repo.pncc("run", "--json", "--id", strconv.Itoa(n), "--", "true").exits(0)
		if session = result.field("session"); n == 0 {
			first = result.field("receipt_id")
		}
	}
	if loose := repo.git("count-objects"); !strings.HasPrefix(loose, "0 objects") {
		t.Fatalf("still loose: %s", loose)
	}
	if packs, _ := filepath.Glob(filepath.Join(repo.dir, ".git/objects/pack/*.pack")); len(packs) > 2 {
		t.Fatalf("%d packs are left, where one holds the reachable objects and one the rest", len(packs))
	}
	repo.pncc("run", "--json", "--id", "0", "--", "true").exits(0).has("replayed=true", "receipt_id="+first)
	repo.pncc("verify", "--strict").exits(0)
}
