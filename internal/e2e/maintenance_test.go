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
	// Ten packs are there before. Only those of our own kind bring on a gc, which
	// leaves one for the reachable objects and one for the rest.
	for kind, packsLeft := range map[string]int{"loose": 2, "pack": 11} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t)
			repo.git("config", "maintenance.loose-objects.auto", "10")
			repo.git("config", "gc.autoDetach", "false")
			repo.sh("for n in $(seq 10); do echo $n | git hash-object -w --stdin | git pack-objects -q .git/objects/pack/" + kind + "; done")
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
			if packs, _ := filepath.Glob(filepath.Join(repo.dir, ".git/objects/pack/*.pack")); len(packs) != packsLeft {
				t.Fatalf("%d packs are left, not %d", len(packs), packsLeft)
			}
			repo.pncc("run", "--json", "--id", "0", "--", "true").exits(0).has("replayed=true", "receipt_id="+first)
			repo.pncc("verify", "--strict").exits(0)
		})
	}
}
