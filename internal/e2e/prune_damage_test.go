package e2e

import "testing"

// These tests are of a clone that has lost sight of a prune or a revocation.

// losePruneRecord deletes the blob of a shard's prune record, or of its signature.
func (p place) losePruneRecord(ref, ending string) {
	p.t.Helper()
	p.sh(`blob=$(git ls-tree -r ` + ref + ` 00 | awk '/0000\/marks\/.*` + ending + `$/ { print $3 }')
		rm .git/objects/$(echo $blob | sed 's|..|&/|')`)
}

func TestPruneRecordThatCannotBeReadIsNotAbsent(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	lead := team.lead
	ref, passed := team.pruneDisprovedPass()
	lead.bringBack(ref, passed)
	for _, ending := range []string{"json", "sig"} {
		lead.losePruneRecord(ref, ending)
		lead.gateOnTest().exits(1).says("OBJECT_CORRUPT", "a prune record", "git pncc sync --repair")
		lead.pncc("check").says("OBJECT_CORRUPT")
		lead.pncc("sync", "--repair").exits(0)
		lead.gateOnTest().exits(1).says("CHECK_MISSING")
		lead.sh(`mkdir ../packs && mv .git/objects/pack/* ../packs
			for pack in ../packs/*.pack; do git unpack-objects -q <$pack; done; rm -r ../packs`)
		lead.bringBack(ref, passed)
	}

	// A record of a later format blocks the passes that it mentions, until it is revoked.
	lead.restartShard(ref[len(ref)-2:], `sed 's|pncc.mark/3|pncc.mark/4|' $record >x && mv x $record && sign lead`)
	lead.gateOnTest().exits(1).says("FORMAT_TOO_NEW", "upgrade git-pncc")
	record := lead.pncc("verify", "--json").exits(1).has("problems.#=2").field("problems.1.session")
	lead.pncc("revoke", record, "--reason", "forged").exits(0)
	lead.gateOnTest().exits(0)
}

func TestPrunedRunNeedsNoPruneRecordToStayRefused(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	ref := "refs/pncc/ledger/" + team.leak()[:2]
	team.pruneJob().exits(0)
	team.lead.losePruneRecord(ref, "json")
	team.lead.pncc(pruneJob("--retry")...).exits(125).has("code=PRUNED")
	team.lead.ran(1)
}

func TestForcedFetchOfOldRefsUndoesNothing(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	lead, dev := team.lead, team.dev
	sharedJob := pruneJob("--keep-output", "--remote", "origin", "--share")
	dev.pncc(sharedJob...).exits(0)
	dev.sh("git pncc check && git pncc push")
	team.server.sh("git clone -q --mirror . ../old.git")
	lead.sh("git pncc revoke test --reason flaky --remote origin && git pncc prune job --remote origin")
	setBack := func() { lead.git("fetch", "-q", "../old.git", "+refs/pncc/*:refs/pncc/*") }

	setBack()
	lead.gateOnTest().exits(1).says("CHECK_MISSING", "set back")
	setBack()
	lead.pncc(pruneJob("--keep-output")...).exits(125).has("code=PRUNED")
	setBack()
	lead.pncc("check", "--json").exits(0).has("checks.0.replayed=false")
	// A clone's refs also replace the notes of what the server had, so only the server can tell.
	lead.git("fetch", "-q", "../dev", "+refs/pncc/*:refs/pncc/*")
	lead.pncc(sharedJob...).exits(125).has("code=PRUNED")
	if sides := team.server.git("for-each-ref", "refs/pncc/kept"); sides != "" {
		t.Fatalf("the server has %s again", sides)
	}
}
