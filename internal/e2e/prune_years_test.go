package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// These tests are of a ledger that outlives its admins, and to which pruned records return.

// makeDevAdmin is an edit of the policy that leaves lead a signer.
const makeDevAdmin = `sed 's/\["lead"\]/["dev"]/' .pncc.toml >x && mv x .pncc.toml`

// bringBack joins an old commit of a shard to its ref, as an older release's repair does.
func (p place) bringBack(ref, old string) {
	p.t.Helper()
	p.sh(fmt.Sprintf(`tree=$(git merge-tree --write-tree --allow-unrelated-histories %[1]s %[2]s)
		git update-ref %[1]s $(git commit-tree -m Merge -p %[1]s -p %[2]s $tree)`, ref, old))
}

// pruneDisprovedPass has a pass disproved, and prunes both. It returns the shard's
// ref, and its commit from before the failure.
func (team pruneTeam) pruneDisprovedPass() (ref, passed string) {
	team.lead.t.Helper()
	ref = "refs/pncc/ledger/" + team.lead.pncc("check", "--json").exits(0).field("checks.0.session")[:2]
	passed = team.lead.git("rev-parse", ref)
	team.lead.sh("touch ../broken && ! git pncc check --force && git pncc push")
	team.lead.pncc("prune", "test", "--remote", "origin").exits(0)
	return ref, passed
}

func (p place) fetchPlainly() {
	p.git("fetch", "-q", "origin", "+refs/pncc/ledger/*:refs/pncc/ledger/*")
}

func (p place) gateOnTest() ending { return p.pncc("verify", "--rev", "HEAD", "--require", "test") }

func TestPrunedPassThatAPlainFetchBringsDoesNotCount(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	dev, away := team.dev, team.away
	ref, passed := team.pruneDisprovedPass()
	dev.pncc("fetch").exits(0)
	team.server.bringBack(ref, passed)

	dev.fetchPlainly()
	dev.gateOnTest().exits(1).says("CHECK_MISSING")
	dev.pncc("log", "--json", "--kind", "check").exits(0).has("sessions.#=0")
	dev.pncc("verify").exits(0).says("PRUNED", "prune --again")
	dev.pncc("check").exits(1)
	dev.pncc("sync").exits(0).says("warning: PRUNED", "left out")
	if strings.Contains(team.server.git("ls-tree", "-r", ref), "request.json") {
		t.Fatal("the pass is still in the server's ledger")
	}
	away.pncc("sync").exits(0)
}

func TestPruneThatAPlainFetchBringsOutdatesADraft(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	team.away.sh("echo 1 >a && git pncc check --worktree && git add a && git commit -qm A")
	team.lead.sh("echo 1 >a && git add a && git commit -qm A")
	team.pruneDisprovedPass()
	team.away.fetchPlainly()
	team.away.pncc("check").exits(1)
}

func TestPruneThatNamesAnotherPolicyIsForged(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	session := team.leak()
	shard, ref := session[:2], "refs/pncc/ledger/"+session[:2]
	team.pruneJob().exits(0)
	pruned := team.server.git("rev-parse", ref)
	// The default branch has a commit without a policy, and merges one by which dev is the admin.
	first := team.lead.git("rev-list", "--max-parents=0", "HEAD")
	team.lead.git("switch", "-qc", "side")
	side := team.lead.commitEdit(makeDevAdmin)
	team.lead.sh("git switch -q main && git merge -q -s ours -m Merge side")
	// It also has such a commit of its own, which the same push undoes.
	undone := team.lead.commitEdit(makeDevAdmin)
	team.lead.sh("git revert --no-edit HEAD && git push -q")

	signings := map[string]string{first: "sign dev && rm $name.sig", side: "sign dev", undone: "sign dev"}
	for policy, signing := range signings {
		team.server.git("update-ref", ref, pruned)
		team.server.restartShard(shard, `rm -r ??/`+session[:16]+`*
			sed 's/"policy":"[^"]*"/"policy":"`+policy+`"/; s/,"tombstones":[^]]*]//' $record >x && mv x $record
			`+signing)
		team.lead.pncc("verify", "--clone", "../server.git", "--strict").exits(1).says("LEDGER_REWRITTEN", "does not count")
	}

	// With an approval, dev has truly been an admin for a while.
	team.server.git("update-ref", ref, pruned)
	team.lead.sh("git pncc approve --rev " + undone + " --policy HEAD --reason 'a deputy' && git pncc push")
	team.server.restartShard(shard, `rm -r ??/`+session[:16]+`*
		sed 's/,"tombstones":[^]]*]//' $record >x && mv x $record && sign dev`)
	team.lead.pncc("verify", "--clone", "../server.git", "--strict").exits(0)
}

func TestPruneByAnAdminOfAMiddleCommitIsForged(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	lead, session := team.lead, team.leak()
	team.pruneJob().exits(0)
	lead.commitEdit(makeDevAdmin)
	lead.commitEdit("git checkout HEAD^ .pncc.toml && echo '# A note' >>.pncc.toml")
	approval := lead.pncc("approve", "--json", "--policy", "origin/main", "--reason", "a note").exits(0).field("session")
	lead.sh("git pncc push && git push -q")
	team.server.restartShard(session[:2], `rm -r ??/`+session[:16]+`*
		sed 's/,"tombstones":[^]]*]//' $record >x && mv x $record && sign dev`)
	verify := func() ending { return lead.pncc("verify", "--clone", "../server.git", "--strict") }
	verify().exits(1).says("LEDGER_REWRITTEN", "does not count")
	lead.pncc("revoke", approval, "--reason", "it has landed").exits(0)
	lead.git("push", "-q", "origin", "refs/pncc/ledger/"+approval[:2])
	verify().exits(1).says("LEDGER_REWRITTEN", "does not count")
}

func TestPruneFromBeforeTheFirstSignersIsSignedAgain(t *testing.T) {
	t.Parallel()
	_, clones := shareClones(t, 1)
	repo := clones[0]
	repo.pncc(pruneJob("--remote", "origin")...).exits(0)
	repo.pncc("prune", "job", "--remote", "origin").exits(0)
	repo.write(".pncc.toml", prunePolicy)
	repo.sh(`ssh-keygen -q -t ed25519 -N '' -f ../key && echo "lead $(cat ../key.pub)" >signers
		git config pncc.sign true && git config user.signingKey "$PWD/../key"
		git add -A && git commit -qm Signers && git push -q`)
	repo.signsAgain(repo.pncc("verify", "--strict").exits(1))
	repo.pncc("verify", "--clone", "../origin.git", "--strict", "--json").exits(0).has("warnings.#=0")
	repo.pncc(pruneJob()...).exits(125).has("code=PRUNED")
}

// signsAgain types the prune that a message advises.
func (p place) signsAgain(advice ending) {
	p.t.Helper()
	_, command, found := strings.Cut(advice.stderr+advice.stdout, "sign it again: git pncc prune ")
	if !found {
		p.t.Fatalf("want advice, but %v", advice)
	}
	p.pncc("prune", strings.Fields(command)[0], "--remote", "origin").exits(0)
}

func TestPruneByAFormerAdmin(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	lead, dev, away := team.lead, team.dev, team.away
	dev.sh("git switch -qc work && git pncc run --id job --remote origin -- sh -c 'echo 1 >a' && git switch -q main")
	away.pncc("fetch").exits(0)
	team.pruneJob().exits(0)
	ref, passed := team.pruneDisprovedPass()
	dev.pncc("fetch").exits(0)
	lead.commitEdit(makeDevAdmin)
	lead.sh("git push -q && git pncc verify --clone ../server.git --strict")

	// A clone that still has the records drops them only if it is told to.
	away.git("pull", "-q")
	away.pncc("fetch").exits(1).says("LEDGER_REWRITTEN", "git pncc fetch --policy REV")
	away.pncc("fetch", "--policy", "HEAD^").exits(0).says("left this ledger")

	dev.git("pull", "-q")
	gate := func() ending { return dev.pncc("verify", "--range", "main..work", "--policy", "main") }
	gate().exits(0)

	team.server.sh("git clone -q --mirror . ../hooked.git && git -C ../hooked.git pncc hooks install --server")
	team.server.bringBack(ref, passed)
	team.server.command("git", "push", "../hooked.git", ref).start().wait().exits(1).says("brings back")
	warned := dev.pncc("fetch").exits(0).says("warning: PRUNED", "no admin now")
	dev.gateOnTest().exits(1).says("CHECK_MISSING")
	dev.signsAgain(warned)
	if strings.Contains(team.server.git("ls-tree", "-r", ref), "request.json") {
		t.Fatal("the pass is still in the server's ledger")
	}

	// A key that is removed may have been stolen.
	dev.commitEdit("grep -v ^lead signers >x && mv x signers")
	dev.git("push", "-q")
	gate().exits(1).says("UNTRUSTED_RECEIPT", "sign it again")
	dev.signsAgain(dev.pncc("verify", "--strict").exits(0))
	gate().exits(0)
	away.sh("git pull -q && git pncc sync")
	away.pncc("verify", "--strict", "--json").exits(0).has("warnings.#=0")
}

func TestPruneByAFormerAdminHidesNoFailure(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	lead := team.lead
	ref := "refs/pncc/ledger/" + lead.pncc("check", "--json").exits(0).field("checks.0.session")[:2]
	failure := lead.sh("touch ../broken && ! git pncc check --force >&2 && git pncc push >&2 && git rev-parse " + ref)
	failed := lead.pncc("log", "--json").field("sessions.0.session")
	lead.pncc("prune", "test", "--remote", "origin").exits(0)
	team.server.restartShard(ref[len(ref)-2:],
		`sed 's/"taken":[^]]*]/"taken":["`+failed+`"]/' $record >x && mv x $record && sign lead`)
	team.server.bringBack(ref, failure)
	team.dev.commitEdit(makeDevAdmin)
	team.dev.git("push", "-q")
	team.dev.fetchPlainly()
	team.dev.pncc("verify", "--rev", "HEAD^", "--policy", "HEAD", "--require", "test").exits(1).says("CHECK_FAILED")
}

func TestPruneSignsOnceAndItsReasonCanBeTaken(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	lead, dev := team.lead, team.dev
	dev.sh("for n in 1 2 3 4; do echo $n >a && git add a && git commit -qm $n && git pncc check; done && git pncc push")
	lead.write("../sign", "#!/bin/sh\necho >>\"$WORK/touches\"\nexec ssh-keygen \"$@\"\n")
	lead.git("config", "gpg.ssh.program", lead.root+"/sign")
	shards := lead.pncc("prune", "--older-than", "0", "--reason", pruneCanary, "--remote", "origin", "--json").
		exits(0).has("sessions.#=4").field("shards")
	if touches := lead.sh("wc -l <../touches"); strings.TrimSpace(touches) != "1" {
		t.Fatalf("%s signatures for %s shards", touches, shards)
	}
	dev.pncc("sync").exits(0)
	team.server.pncc("hooks", "install", "--server").exits(0)

	record := lead.pncc("log", "--json", "--kind", "prune").has("sessions.#=" + shards).field("sessions.0.session")
	dev.pncc("prune", record, "--remote", "origin").exits(1).says("UNTRUSTED_RECEIPT")
	lead.pncc("prune", record, "--reason", "old", "--remote", "origin", "--json").exits(0).has("shards=" + shards)
	dev.pncc("sync").exits(0)
	dev.pncc("forget", record).exits(0)
	for _, p := range []place{team.server, lead, dev} {
		p.pncc("verify", "--strict", "--json").exits(0).has("warnings.#=0")
		if p.holds(pruneCanary) {
			t.Fatal("the reason is still there")
		}
	}
}

func TestPruneTakesTheNotesOnASessionsPatches(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	dev, away := team.dev, team.away
	dev.sh(`git pncc hooks install && git switch -qc work
		git pncc run --id job --persona ` + pruneCanary + ` -- sh -c 'echo 1 >a'
		git pncc run --id other --persona helper -- sh -c 'echo 2 >b'
		git push -q origin work && git pncc push`)
	// A forge squashes the branch under a new title, and deletes it.
	away.sh(`git fetch -q && git merge -q --squash origin/work && git commit -qm Squashed && git push -q origin main :work
		git pncc fetch`)
	session := dev.pncc("inspect", "--json", "job").field("session")
	team.pruneJob().exits(0)
	away.sh("git pncc sync && git pncc forget job")
	dev.pncc("sync").exits(0)
	if team.server.holds(pruneCanary) || away.holds(pruneCanary) {
		t.Fatal("a note still has the secret")
	}
	dev.sh("! grep -r " + session + " .git/pncc/patches")
	if blamed := away.pncc("blame", "--json", "b").exits(0).stdout; !strings.Contains(blamed, `"helper"`) {
		t.Fatalf("the other session has lost its line:\n%s", blamed)
	}
}

func TestPrunedTaskStaysInItsBudget(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.write("../tasks/a", "a\n")
	repo.write("../tasks/b", "b\n")
	batch := func(tasks, budget string) ending {
		agent := count + `; cat >result; echo '{"usage": {"cost_micro_usd": 1000000}}' >"$PNCC_RESULT"`
		return repo.pncc("batch", tasks, "--json", "--max-cost", budget, "--", "sh", "-c", agent)
	}
	repo.pncc("prune", batch("../tasks/a", "1").exits(0).field("tasks.0.sessions.0")).exits(0)
	batch("../tasks/b", "1").exits(1).has("tasks.0.code=LIMIT_EXCEEDED")
	repo.commitEdit("echo more >>README")
	batch("../tasks", "1").exits(1).has("tasks.0.code=PRUNED", "tasks.1.code=LIMIT_EXCEEDED")
	repo.ran(1)
	batch("../tasks/b", "2").exits(0)
}

func TestLogAfterAPruneReadsOnlyTheNewestKeys(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.write(".pncc.toml", "version = 2\n[check.test]\nrun = 'true'\n")
	repo.commitEdit("")
	check := repo.pncc("check", "--json").exits(0).field("checks.0.session")
	repo.commitEdit("echo more >>README")
	repo.pncc("run", "--id", pruneNeighbourOf(check), "--", "true").exits(0)
	receipt := repo.pncc("log", "--json", "--kind", "run").field("sessions.0.receipt_id")
	repo.sh("sleep 2") // The ledger's commits are dated to the second.
	newest := repo.pncc("run", "--json", "--id", "job", "--", "true").exits(0).field("session")
	repo.pncc("prune", "--older-than", "0").exits(0).says("pruned 1 record")

	// A log that meets the older run finds it damaged, and lists it first.
	repo.sh("rm .git/objects/" + receipt[:2] + "/" + receipt[2:])
	repo.pncc("log", "--json", "-n", "1").has("sessions.0.session=" + newest)
	repo.pncc("log", "--json", "-n", "2").has("sessions.0.verdict=INVALID")
}

func TestPruneTakesTheReasonOfAnAbandonment(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	holder := shareHold(team.dev)
	holder.killGroup()
	holder.wait()
	team.lead.pncc("abandon", "job", "--reason", pruneCanary, "--remote", "origin").exits(0)
	team.pruneJob().exits(0)
	if team.server.holds(pruneCanary) {
		t.Fatal("the server still has the secret")
	}
}
