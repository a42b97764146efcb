package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/tamper"
	"example.com/git-pncc/objects"
)

const prunePolicy = `version = 2
[check.test]
run = '` + count + `; test ! -e "$WORK/broken"'
[gate]
attribution = "exact"
[trust]
signers = "signers"
admins = ["lead"]
`

// pruneCanary stands for a secret.
const pruneCanary = "canary-7f3a91"

// A pruneTeam is a server and the clones of an admin and of two other signers.
type pruneTeam struct{ lead, dev, away, server place }

func newPruneTeam(t *testing.T) pruneTeam {
	t.Helper()
	repo := newRepo(t)
	repo.write(".pncc.toml", prunePolicy)
	repo.sh(`for who in lead dev away; do
		ssh-keygen -q -t ed25519 -N '' -f "$WORK/$who.key"
		echo "$who $(cat "$WORK/$who.key.pub")" >>signers
	done
	git add -A && git commit -qm Policy && git clone -q --template= --bare . ../server.git
	for who in lead dev away; do
		git clone -q --template= -c pncc.sign=true -c user.signingKey="$WORK/$who.key" -c user.email=$who@example.com \
			../server.git ../$who
	done`)
	return pruneTeam{repo.at("lead"), repo.at("dev"), repo.at("away"), repo.at("server.git")}
}

// pruneJob is a request that makes no commit, and whose title is a secret.
func pruneJob(flags ...string) []string {
	run := []string{"run", "--json", "--id", "job", "--title", pruneCanary}
	return slices.Concat(run, flags, []string{"--", "sh", "-c", count})
}

// leak has dev run the job, and gives it to every clone. It returns the session.
func (team pruneTeam) leak() string {
	team.dev.t.Helper()
	session := team.dev.pncc(pruneJob("--remote", "origin")...).exits(0).field("session")
	team.lead.pncc("fetch").exits(0)
	team.away.pncc("fetch").exits(0)
	return session
}

func (team pruneTeam) pruneJob() ending {
	team.lead.t.Helper()
	return team.lead.pncc("prune", "job", "--json", "--reason", "a token", "--remote", "origin")
}

// holds reports whether any object has the text, once Git has dropped what it may.
func (p place) holds(text string) bool {
	p.t.Helper()
	p.sh("git reflog expire --expire=now --all && git gc -q --prune=now")
	return strings.Contains(p.sh("git cat-file --batch-all-objects --batch"), text)
}

func (p place) ledger() string { return p.git("for-each-ref", "refs/pncc/ledger") }

// forgetRemotes deletes the clone's notes of what each remote had.
func (p place) forgetRemotes() {
	p.sh("git for-each-ref --format='delete %(refname)' refs/pncc/remotes | git update-ref --stdin")
}

// restartShard edits the files of a shard with a script, and makes them a commit without parents.
func (p place) restartShard(shard, script string) {
	p.t.Helper()
	p.sh(`export GIT_DIR="$(git rev-parse --absolute-git-dir)"
		export GIT_WORK_TREE="$(mktemp -d)" GIT_INDEX_FILE="$(mktemp -u)"
		ref=refs/pncc/ledger/` + shard + `
		cd "$GIT_WORK_TREE" && git read-tree $ref && git checkout-index -a
		record=$(ls 00/*000/marks/*.json 2>/dev/null || :)
		signature=${record%.json}.sig
		# sign WHO files the record under its digest again, with WHO's signature.
		sign() {
			sed 's/"proxy":"[^"]*",//' $record >x && mv x $record
			name=$(dirname $record)/$({ sha256sum || shasum -a 256; } <$record 2>/dev/null | cut -c-64)
			rm $signature && { [ $record = $name.json ] || mv $record $name.json; }
			ssh-keygen -q -Y sign -n git-pncc -f "$WORK/$1.key" <$name.json >$name.sig 2>/dev/null
		}
		` + script + `
		git add -A && git update-ref $ref $(git commit-tree -m Forged $(git write-tree))`)
}

func TestPruneTakesASecretEverywhere(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	team.server.pncc("hooks", "install", "--server").exits(0)
	first := team.dev.pncc(pruneJob("--remote", "origin", "--share", "--record-args", "--claim-owner", pruneCanary)...).
		exits(0).field("session")
	team.dev.pncc("revoke", first, "--reason", pruneCanary, "--remote", "origin").exits(0)
	team.leak()
	team.dev.git("push", "-q", "origin", "refs/pncc/remotes/*:refs/pncc/remotes/*") // as --mirror does
	// The same shard gains a record that only one clone has.
	neighbour := pruneNeighbourOf(first)
	team.away.pncc("run", "--id", neighbour, "--", "true").exits(0)

	before := team.server.git("for-each-ref")
	team.lead.pncc("prune", "job", "--dry-run", "--json", "--remote", "origin").exits(0).
		has("dry_run=true", "sessions.#=2", "deleted_on_remote.0=refs/pncc/kept/"+first).says("would prune 2 records")
	team.dev.pncc("prune", "job", "--remote", "origin").exits(1).says("UNTRUSTED_RECEIPT")
	team.lead.pncc("prune", "job").exits(1).says("WRONG_STATE", "add --remote")
	if team.server.git("for-each-ref") != before {
		t.Fatal("the server has changed")
	}

	team.pruneJob().exits(0).has("shards=1", "sessions.0.session="+first, "sessions.0.kind=run").
		says("every clone must be upgraded", "pruned 2 records from 1 ref", "until the server runs git gc --prune=now")
	team.pruneJob().exits(0).has("shards=0").says("nothing to prune")
	team.away.pncc("sync").exits(0).says(`by "lead@example.com": "a token"`, "pruned records left this ledger")
	team.dev.pncc(pruneJob("--remote", "origin", "--retry")...).exits(125).has("code=PRUNED").
		says(`by "lead@example.com": "a token"`)
	team.dev.ran(2)
	team.lead.pncc("sync").exits(0)
	team.lead.pncc("inspect", "--json", neighbour).exits(0).has("verdict=BOUND")
	team.lead.pncc("inspect", "--json", "job").exits(0).has("verdict=PRUNED", "code=PRUNED")
	team.lead.pncc("log", "--json").exits(0).
		has("sessions.#=3")
	team.lead.pncc("log", "--json", "--kind", "prune").exits(0).has("sessions.#=1", "sessions.0.title=a token")
	for _, p := range []place{team.lead, team.dev, team.away, team.server} {
		p.pncc("verify", "--strict", "--json").exits(0).has("warnings.#=0")
	}

	if team.server.holds(pruneCanary) || team.lead.holds(pruneCanary) || !team.away.holds(pruneCanary) {
		t.Fatal("want the secret only in a clone that has followed")
	}
	team.away.pncc("forget", "job").exits(0)
	// Thirty days pass for dev.
	team.dev.sh(`held=$(git for-each-ref --format='%(refname)' refs/pncc/pruned)
		git update-ref $(dirname $held)/1000000000-0 $held && git update-ref -d $held && git pncc sync`)
	if team.away.holds(pruneCanary) || team.dev.holds(pruneCanary) {
		t.Fatal("a clone still has the secret")
	}

	team.dev.pncc(pruneJob("--remote", "origin", "--force")...).exits(0).
		has("replayed=false", "receipt.status=SUCCEEDED")
	team.away.pncc(pruneJob("--remote", "origin")...).exits(0).has("replayed=true")
	team.dev.ran(3)
}

// pruneNeighbourOf returns an id whose request lies in the same shard as a session.
func pruneNeighbourOf(session string) string {
	for i := 0; ; i++ {
		id := fmt.Sprint("neighbour-", i)
		if objects.DeriveKey(objects.Run, id, "", "").Shard() == objects.Shard(session[:2]) {
			return id
		}
	}
}

func TestPruneKeepsAnUnpushedTitleFromTheServer(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	team.lead.pncc(pruneJob()...).exits(0)
	team.pruneJob().exits(0)
	team.lead.pncc("sync").exits(0)
	if strings.Contains(team.server.sh("git cat-file --batch-all-objects --batch"), pruneCanary) {
		t.Fatal("the server has had the secret")
	}
}

func TestPruneByAge(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	lead, dev := team.lead, team.dev
	check := func(commit string) { dev.pncc("check", "--rev", commit).exits(0) }
	old, tagged, disproved := dev.commitEdit("echo 1 >a"), dev.commitEdit("echo 2 >a"), dev.commitEdit("echo 3 >a")
	dev.commitEdit("echo 4 >a")
	dev.sh("git tag -am Release v1 " + tagged + " && git push -q origin main v1")
	for _, commit := range []string{old, tagged, disproved, "HEAD"} {
		check(commit)
	}
	dev.sh("git pncc run --id job -- true && git pncc push")
	dev.sh("touch ../broken && ! git pncc check --force --rev " + disproved + " && git pncc push")
	team.away.sh("git pull -q && git pncc fetch")

	lead.pncc("prune", "--older-than", "1h", "--remote", "origin", "--json").exits(0).has("shards=0")
	// The admin has not even fetched the tips.
	lead.pncc("prune", "--older-than", "0", "--remote", "origin", "--json").exits(0).has("sessions.#=3", "sessions.0.check=test")
	dev.pncc("sync").exits(0).says("checks from before")
	dev.ran(5)
	check(tagged)
	check("HEAD")
	dev.ran(5)
	dev.pncc("check", "--rev", disproved).exits(1)
	dev.ran(6)
	dev.pncc("inspect", "--json", "job").has("verdict=BOUND")

	// A clone that has no note of the remote, as under another URL, brings nothing back.
	team.away.forgetRemotes()
	team.away.pncc("sync").exits(0)
	if team.away.ledger() != lead.ledger() || team.server.ledger() != lead.ledger() {
		t.Fatal("the ledgers differ")
	}
}

func TestPruneLetsNoDisprovedDraftCountAgain(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	team.away.sh("echo 1 >a && git pncc check --worktree && git add a && git commit -qm A")
	team.lead.sh("echo 1 >a && git add a && git commit -qm A && git pncc check")
	team.lead.sh("touch ../broken && ! git pncc check --force && git pncc push")
	team.away.pncc("fetch").exits(0)
	session := team.lead.pncc("prune", "test", "--remote", "origin", "--json").exits(0).
		has("sessions.#=2").field("sessions.0.session")
	team.away.pncc("fetch").exits(0)
	team.away.pncc("forget", session).exits(0).says("deleted 1 ref")
	team.away.pncc("check").exits(1)
}

func TestPruneLeavesWhatMustStay(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	lead := team.lead
	approval := lead.pncc("approve", "--waive", "test", "--reason", "away", "--json").exits(0).field("session")
	holder := shareHold(team.dev)
	lead.pncc("prune", approval, "--remote", "origin").exits(1).says("WRONG_STATE", "it is an approval")
	lead.pncc("prune", "job", "--remote", "origin").exits(1).says("WRONG_STATE", "it is claimed")
	lead.pncc("prune", "--older-than", "0", "--remote", "origin", "--json").exits(0).has("shards=0")
	holder.killGroup()
	holder.wait()
	team.dev.pncc("prune", "job", "--dry-run", "--remote", "origin").exits(1).says("WRONG_STATE", "still open here")
	lead.pncc("prune").exits(2).says("give one of")
	lead.pncc("prune", "job", "--again").exits(2).says("give one of")
}

func TestPruneKeepsASupersededSessionSuperseded(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.pncc("run", "--id", "job", "--", "sh", "-c", count).exits(0)
	second := repo.pncc(pruneJob("--force")...).exits(0).field("session")
	repo.pncc("revoke", second).exits(0)
	repo.pncc("prune", second).exits(0).says("until you run git gc")
	repo.pncc(pruneJob()...).exits(125).has("code=PRUNED")
	repo.pncc("verify", "--strict").exits(0)
	if repo.holds(pruneCanary) {
		t.Fatal("the secret is still there")
	}
	repo.pncc(pruneJob("--force")...).exits(0).has("replayed=false")
	repo.pncc(pruneJob()...).exits(0).has("replayed=true")
	repo.ran(3)
}

func TestPruneRefusesARequestAtItsCheckpoint(t *testing.T) {
	t.Parallel()
	for _, id := range [][]string{nil, {"--id", "job"}} {
		repo := newRepo(t)
		command := []string{"--", "sh", "-c", count + "; echo more >>README"}
		repo.pncc(slices.Concat([]string{"run", "--title", pruneCanary}, id, command)...).exits(0)
		repo.pncc("prune", "HEAD", "--json").exits(0).has("commits.0=" + repo.git("rev-parse", "HEAD")).
			says("still holds")
		repo.pncc(append([]string{"run", "--json"}, command...)...).exits(125).has("code=PRUNED")
		repo.ran(1)
		repo.pncc(append([]string{"run", "--force"}, command...)...).exits(0)
		repo.pncc("verify", "--strict").exits(0)
	}
}

func TestPruneKeepsAPublicationValid(t *testing.T) {
	t.Parallel()
	_, clones := shareClones(t, 1)
	repo := clones[0]
	repo.write(".pncc.toml", "[check.test]\nrun = 'true'\n[gate]\nrequire = ['test']\n")
	repo.sh("git add -A && git commit -qm Policy && git push -q")
	repo.commitEdit("echo 1 >a")
	publication := repo.pncc("publish", "--json").exits(0).field("session")
	repo.pncc("prune", "test", "--remote", "origin").exits(0)
	repo.pncc("verify", "--clone", "../origin.git", "--strict", "--json").exits(0).has("warnings.0.code=PRUNED")
	report := repo.pncc("report", publication).exits(0).stdout
	if !strings.Contains(report, "1 receipt that it relied on went in a prune") {
		t.Fatalf("the report hides the prune:\n%s", report)
	}
	repo.commitEdit("echo 2 >a")
	repo.pncc("publish").exits(0)
}

func TestPruneIsFollowedOnlyIfItIsTrue(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	session := team.leak()
	shard, ref := session[:2], "refs/pncc/ledger/"+session[:2]
	bystander := team.dev.pncc("run", "--json", "--id", pruneNeighbourOf(session), "--remote", "origin", "--", "true").
		field("session")
	team.away.pncc("fetch").exits(0)
	team.server.sh("git clone -q --mirror . ../hooked.git && git -C ../hooked.git pncc hooks install --server")
	team.pruneJob().exits(0)
	before, pruned := team.away.git("for-each-ref"), team.server.git("rev-parse", ref)

	for name, forgery := range map[string]struct{ edit, cause string }{
		"unsigned":          {"rm $signature", "is not signed"},
		"by no admin":       {"sign dev", "UNTRUSTED_RECEIPT"},
		"altered":           {"sed 's/a token/a lie/' $record >x && mv x $record", "not named by its content"},
		"cut":               {"head -c 100 $record >x && mv x $record && sign lead", "RECORD_INVALID"},
		"oversized":         {"head -c 1100000 /dev/zero >>$record && sign lead", "LIMIT_EXCEEDED"},
		"without a record":  {"rm $record $signature", "has dropped a record"},
		"no tombstone":      {"rm -r ??/" + session[:16] + "*", "tombstone"},
		"more than it says": {"rm -r ??/*/" + bystander, "has dropped a record of " + bystander},
	} {
		t.Log(name)
		team.server.git("update-ref", ref, pruned)
		team.server.restartShard(shard, forgery.edit)
		team.away.pncc("sync", "--json").exits(1).has("code=LEDGER_REWRITTEN").says(forgery.cause)
		if team.away.git("for-each-ref") != before {
			t.Fatal("the clone has changed")
		}
		team.server.command("git", "push", "-f", "../hooked.git", ref).start().wait().exits(1).says("LEDGER_REWRITTEN")
	}

	// A clone that has no note of the remote sends nothing back while it is in doubt.
	team.server.git("update-ref", ref, pruned)
	team.server.restartShard(shard, "sign dev")
	team.lead.pncc("verify", "--clone", "../server.git", "--strict").exits(1).says("LEDGER_REWRITTEN")
	team.dev.forgetRemotes()
	team.dev.pncc("sync", "--json").exits(1).has("code=LEDGER_REWRITTEN")
	// Nor does a branch that names its author an admin make the forgery count.
	team.away.commitEdit(`sed 's/\["lead"\]/["dev"]/' .pncc.toml >x && mv x .pncc.toml`)
	team.away.pncc("fetch").exits(1).says("LEDGER_REWRITTEN", "git pncc sync --repair")
	team.away.git("reset", "--hard", "origin/main")

	team.away.pncc("sync", "--repair").exits(0)
	team.away.pncc("verify", "--clone", "../server.git", "--strict").exits(0)
	team.server.git("grep", "-q", pruneCanary, ref)
	// The true tombstone hides the session that is back, and a prune must still find it.
	team.away.git("config", "user.signingKey", team.away.root+"/lead.key")
	team.away.pncc("prune", "job", "--json", "--remote", "origin").exits(0).has("shards=1")
	if team.server.holds(pruneCanary) {
		t.Fatal("the server still has the secret")
	}
}

func TestPruneThatTheServerForbidsChangesNothing(t *testing.T) {
	t.Parallel()
	server, clones := shareClones(t, 1)
	repo := clones[0]
	repo.pncc(pruneJob("--remote", "origin", "--share", "--record-args")...).exits(0)
	before := server.git("for-each-ref") + repo.git("for-each-ref")
	// Our own hook wants an admin, and there is no policy.
	server.pncc("hooks", "install", "--server").exits(0)
	repo.pncc("prune", "job", "--remote", "origin", "--json").exits(1).has("code=REMOTE_REFUSED").
		says("only an admin may prune here")
	server.write("hooks/pre-receive", "#!/bin/sh\nread old new ref\ngit merge-base --is-ancestor $old $new\n")
	repo.pncc("prune", "job", "--remote", "origin", "--json").exits(1).has("code=REMOTE_REFUSED")
	if server.git("for-each-ref")+repo.git("for-each-ref") != before {
		t.Fatal("a ref has changed")
	}
	repo.pncc(pruneJob("--remote", "origin")...).exits(0).has("replayed=true")
}

func TestPruneLosesNoPushThatRacesWithIt(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	neighbour := pruneNeighbourOf(team.leak())
	// The rival's push comes between the prune's fetch and its own push.
	team.lead.write("../receive-pack", `#!/bin/sh
		if mkdir "$WORK/raced" 2>/dev/null; then
			(unset $(git rev-parse --local-env-vars); git -C "$WORK/dev" pncc push) >&2 </dev/null
		fi
		exec git receive-pack "$@"`)
	team.lead.git("config", "remote.origin.receivepack", team.lead.root+"/receive-pack")
	team.dev.pncc("run", "--id", neighbour, "--", "true").exits(0)
	team.pruneJob().exits(0).has("sessions.#=1", "shards=1")
	team.lead.sh(`test -d ../raced`)
	team.away.pncc("run", "--json", "--id", neighbour, "--remote", "origin", "--", "true").exits(0).has("replayed=true")
}

func TestPrunedRecordsThatReturnAreLeftOut(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	ref := "refs/pncc/ledger/" + team.leak()[:2]
	old := team.server.git("rev-parse", ref)
	team.pruneJob().exits(0)
	team.server.sh("git clone -q --mirror . ../hooked.git && git -C ../hooked.git pncc hooks install --server")
	// This union is what an older release's repair pushes.
	team.server.sh(`git update-ref ` + ref + ` $(git commit-tree -m Merge -p ` + ref + ` -p ` + old +
		` $(git merge-tree --write-tree --allow-unrelated-histories ` + ref + ` ` + old + `))`)
	team.server.command("git", "push", "../hooked.git", ref).start().wait().exits(1).says("PRUNED: ", "brings back")

	var warned ending
	for _, clone := range []place{team.away, team.lead} {
		warned = clone.pncc("fetch").exits(0).says("warning: PRUNED", "left out")
		if strings.Contains(clone.git("ls-tree", "-r", ref), "request.json") {
			t.Fatal("the session is back")
		}
	}
	team.away.pncc("sync").exits(0)
	team.dev.pncc("verify", "--clone", "../server.git", "--strict", "--json").exits(0).has("warnings.0.code=PRUNED")
	team.lead.takesAdvice(warned, "prune again: ")
	team.away.pncc("sync").exits(0)
	team.dev.pncc("sync").exits(0)
	if team.server.holds(pruneCanary) {
		t.Fatal("the server still has the secret")
	}
}

func TestPruneOutlastsAServerThatIsSetBack(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	ref := "refs/pncc/ledger/" + team.leak()[:2]
	team.pruneJob().exits(0)
	team.away.git("push", "-q", "--force", "origin", ref)

	team.lead.pncc("sync").exits(1).says("LEDGER_REWRITTEN", "git pncc sync --repair")
	team.lead.takesAdvice(team.lead.pncc("sync", "--repair").exits(1), "prune again: ")
	team.away.pncc("sync").exits(0).says("left this ledger")
	if team.server.holds(pruneCanary) {
		t.Fatal("the server still has the secret")
	}
}

func TestPruneIsSuggestedForOldChecks(t *testing.T) {
	t.Parallel()
	s := &tamperSite{place: newRepo(t), files: tamper.Files{}}
	s.write(".pncc.toml", "[check.test]\nrun = 'true'\n")
	s.commitEdit("")
	check := s.pncc("check", "--json").exits(0)
	if said := s.pncc("doctor").stdout; !strings.Contains(said, "1 record in ") || strings.Contains(said, "pncc prune") {
		t.Fatalf("want a size and no advice, but:\n%s", said)
	}

	s.load(check.field("checks.0.session"), check.field("checks.0.receipt.key"))
	s.tip = s.git("rev-parse", s.ref)
	for name, content := range s.files {
		s.files[name] = regexp.MustCompile(`at":"\d{4}`).ReplaceAllString(content, `at":"2020`)
	}
	s.forge(s.files.Fitted(tamper.FitAll, s.format(), ""))
	s.commitEdit("echo more >>README")
	said := s.pncc("doctor").stdout
	advice := regexp.MustCompile(`100% are checks older than 180 days\n.*git pncc (prune.*)`).FindStringSubmatch(said)
	if advice == nil {
		t.Fatalf("want advice, but:\n%s", said)
	}
	s.pncc(strings.Fields(advice[1])...).exits(0).says("would prune 1 record")
}

func TestPruneIsNotUndoneByAnotherRemote(t *testing.T) {
	t.Parallel()
	team := newPruneTeam(t)
	neighbour := pruneNeighbourOf(team.leak())
	lead, mirror := team.lead, team.server.at("mirror.git")
	lead.sh("git clone -q --mirror ../server.git ../mirror.git")
	lead.sh("git remote add mirror ../mirror.git && git pncc fetch mirror")
	team.dev.sh("git pncc run --id " + neighbour + " -- true && git pncc push ../mirror.git")
	team.pruneJob().exits(0).says("for each other remote")

	refused := lead.pncc("sync", "mirror").says("PRUNED")
	lead.sh("git pncc sync origin && git pncc verify --strict")
	team.away.pncc("run", "--json", "--id", neighbour, "--remote", "origin", "--", "true").exits(0).has("replayed=true")
	if refused.exit == 0 || team.server.holds(pruneCanary) {
		t.Fatalf("want a refusal, and no secret on the first server, but %v", refused)
	}
	lead.takesAdvice(refused, "prune again: ")
	lead.sh("git pncc sync origin && git pncc sync mirror")
	files := func(p place) string { return p.git("for-each-ref", "--format=%(tree)", "refs/pncc/ledger") }
	if mirror.holds(pruneCanary) || team.server.holds(pruneCanary) || files(mirror) != files(team.server) {
		t.Fatal("want the same records on both, and the secret on neither")
	}
}

func TestPruneChangesNoVerdictOfTheGate(t *testing.T) {
	t.Parallel()
	repo := newPruneTeam(t).lead
	work := func(id string) string {
		repo.git("checkout", "-q", "--detach", "main")
		repo.pncc("run", "--id", id, "--", "sh", "-c", "echo "+id+" >"+id).exits(0)
		return repo.git("rev-parse", "HEAD")
	}
	made, revoked := work("good"), work("bad")
	repo.pncc("revoke", "bad").exits(0)
	from := func(script string) string {
		return repo.sh("git checkout -q " + made + " && " + script + " && git rev-parse HEAD")
	}
	cases := []struct {
		name, commit, policy string
		exit                 int
	}{
		{"as made", made, "main", 0},
		{"rebased",
			from("git checkout -q main^0 && git commit -q --allow-empty -m Later && git cherry-pick " + made + " >&2"), "main", 0},
		{"another patch", from("echo more >>good && git commit -qa --amend --no-edit"), "main", 1},
		{"another persona", from("git log -1 --format=%B | sed 's/^Persona-Author: .*/Persona-Author: x/' |" +
			" git commit -q --amend -F -"), "main", 1},
		{"revoked", revoked, "main", 1},
		{"by a signer who no longer counts", "", "", 1},
	}
	repo.git("config", "user.signingKey", repo.root+"/dev.key")
	cases[5].commit = work("theirs")
	repo.git("config", "user.signingKey", repo.root+"/lead.key")
	cases[5].policy = from("grep -v ^dev signers >x && mv x signers && git commit -qam 'Without dev'")

	for _, pruned := range []bool{false, true} {
		for _, c := range cases {
			if end := repo.pncc("verify", "--range", "main.."+c.commit, "--policy", c.policy); end.exit != c.exit {
				t.Errorf("%s, pruned %t: %v", c.name, pruned, end)
			}
		}
		repo.sh("git pncc prune good && git pncc prune bad && git pncc prune theirs")
	}
	repo.git("checkout", "-q", made)
	repo.pncc("blame", "--json", "good").exits(0)
	repo.pncc("report", "main..HEAD").exits(0)

}

func TestPrunedSessionsAnswerEveryCommand(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.write("../tasks/one", "one\n")
	batch := []string{"batch", "../tasks", "--json", "--", "sh", "-c", count + "; cat >result"}
	session := repo.pncc(batch...).exits(0).field("tasks.0.sessions.0")
	other := repo.pncc("run", "--json", "--id", "other", "--", "true").field("session")
	repo.pncc("prune", session).exits(0)
	record := repo.pncc("log", "--json", "--kind", "prune").field("sessions.0.session")

	repo.pncc(batch...).exits(1).has("tasks.0.code=PRUNED").says("give another --name")
	repo.pncc("run", "--after", session, "--", "true").exits(125)
	repo.ran(1)
	for _, ref := range []string{session, record} {
		repo.pncc("inspect", ref).exits(0)
		for _, command := range []string{"inspect --output", "report", "diff " + other,
			"abandon", "checkpoint", "recover", "forget", "revoke"} {
			if end := repo.pncc(append(strings.Fields(command), ref)...); end.exit > 1 && end.exit != 125 {
				t.Errorf("want an answer or a refusal, but %v", end)
			}
		}
	}
	repo.sh("git pncc status && git pncc log --sum-by persona && git pncc verify --strict")
}
