package e2e

import "example.com/git-pncc/objects"

// crashDoomed is the id of the one request whose receipt a scenario may lose.
const crashDoomed = "doomed"

var crashDoomedKey = string(objects.DeriveKey(objects.Run, crashDoomed, "", ""))

func crashPruneScenarios() []crashScenario {
	doomed := func(flags ...string) []string {
		return crashRun(crashCount, append(flags, "--id", crashDoomed, "--title", pruneCanary, "--record-args")...)
	}
	prune := []string{"prune", "--json", crashDoomed}
	pruneRemote := []string{"prune", "--json", crashDoomed, "--remote", "origin"}
	// The doomed session is shared, and its shard has a receipt that is not.
	shared := func(repo place) {
		crashAddRemote(repo)
		repo.pncc(doomed("--remote", "origin", "--share")...).exits(0)
		repo.pncc("run", "--id", pruneNeighbourOf(crashDoomedKey), "--", "true").exits(0)
	}
	isGone := func(repo place, from ...string) {
		repo.t.Helper()
		repo.pncc(doomed()...).exits(125).has("code=PRUNED")
		repo.ran(1)
		for _, name := range from {
			if repo.at(name).holds(pruneCanary) {
				repo.t.Fatalf("%s still has the secret", name)
			}
		}
	}
	return []crashScenario{
		{
			name: "prune", request: pruneRemote, prepare: shared,
			check: func(repo place) {
				crashLedgersEqual(repo)
				isGone(repo, "repo", "remote.git")
			},
		},
		{
			name: "prune-here", request: prune,
			prepare: func(repo place) { repo.pncc(doomed()...).exits(0) },
			check:   func(repo place) { isGone(repo, "repo") },
		},
		{
			name: "prune-follow", request: []string{"sync", "--json"},
			prepare: func(repo place) {
				shared(repo)
				repo.at("other").pncc(pruneRemote...).exits(0)
			},
			check: func(repo place) {
				crashLedgersEqual(repo)
				isGone(repo, "remote.git")
				if !repo.holds(pruneCanary) {
					repo.t.Fatal("the clone does not hold what went")
				}
			},
		},
	}
}
