//go:build sweep

package e2e

import (
	"strconv"
	"testing"
)

// TestSweepPruneHistories plays a history for each seed. In every other one, a clone
// uses the second release.
func TestSweepPruneHistories(t *testing.T) {
	t.Parallel()
	second, err := secondReleaseDir()
	if err != nil {
		t.Fatalf("the release cannot be built, which needs the project's whole history: %v", err)
	}
	for seed := 1; seed <= 40; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			t.Logf("the history had: %v", playPrunes(t, seed, 24, []string{second, ""}[seed%2]))
		})
	}
}

func TestSweepSecondReleaseMeetsAPrune(t *testing.T) {
	t.Parallel()
	old, current := mixedTeam(t, secondReleaseDir)
	job := "git pncc run --remote origin --id job --title " + pruneCanary + " -- sh -c '" + count + "'"
	old.sh(job)
	current.pncc("prune", "job", "--remote", "origin").exits(0)

	// It refuses the shard, and its repair pushes the session back. Neither runs it again.
	old.command("sh", "-c", job).start().wait().exits(125).says("LEDGER_REWRITTEN")
	old.command("git", "pncc", "sync", "--repair").start().wait()
	old.command("sh", "-c", job).start().wait().exits(125).says("FORMAT_TOO_NEW")
	old.ran(1)

	current.takesAdvice(current.pncc("fetch").exits(0).says("warning: PRUNED"), "prune again: ")
	current.at("old").pncc("sync").exits(0).says("left this ledger")
	if current.at("server.git").holds(pruneCanary) {
		t.Fatal("the server still has the secret")
	}
}
