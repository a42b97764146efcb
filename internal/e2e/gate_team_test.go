package e2e

import (
	"regexp"
	"strings"
	"testing"
)

// gatePolicy has a check that any signer can pass, and one that only ci can.
const gatePolicy = `version = 2
[check.unit]
run = "test -d src"
paths = ["/src/"]
[check.e2e]
run = "test ! -e broken"
signers = ["ci"]
[gate]
require = ["unit"]
[[gate.branch]]
match = ["wip/**"]
require = []
[[gate.branch]]
match = ["release/*"]
require = ["unit", "e2e"]
[trust]
signers = "signers"
admins = ["lead"]
`

// A gateTeam is one clone in which each person acts with a key of their own, and
// a server with the hook. The server's main has the policy.
type gateTeam struct{ dev, ci, lead, stranger, server place }

func newGateTeam(t *testing.T, policy string) gateTeam {
	t.Parallel()
	repo := newRepo(t)
	repo.write(".pncc.toml", policy)
	repo.write("src/a", "a\n")
	repo.sh(`for who in dev ci lead stranger; do
		ssh-keygen -q -t ed25519 -N '' -f "$WORK/$who"
		[ $who = stranger ] || echo "$who $(cat "$WORK/$who.pub")" >>signers
	done
	git config pncc.sign true
	git add -A && git commit -qm policy
	git init -q --bare "$WORK/server" && git remote add origin "$WORK/server" && git push -q origin main
	git -C "$WORK/server" pncc hooks install --server`)
	as := func(who string) place {
		return repo.with("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=user.signingKey", "GIT_CONFIG_VALUE_0="+repo.root+"/"+who)
	}
	return gateTeam{dev: as("dev"), ci: as("ci"), lead: as("lead"), stranger: as("stranger"), server: repo.at("server")}
}

// commitEdit commits what a script does to the work tree.
func (p place) commitEdit(script string) string {
	p.t.Helper()
	return p.sh(script + "\ngit add -A && git commit -q --allow-empty -m edit && git rev-parse HEAD")
}

func (p place) pushToOrigin(args ...string) ending {
	p.t.Helper()
	return p.command("git", append([]string{"push", "origin"}, args...)...).start().wait()
}

// takesAdvice runs the command that a message gives after these words.
func (p place) takesAdvice(e ending, after string) {
	p.t.Helper()
	found := regexp.MustCompile(regexp.QuoteMeta(after) + `(git pncc [^;\n]*)`).FindStringSubmatch(e.stderr)
	if found == nil {
		p.t.Fatalf("want a command after %q, but %v", after, e)
	}
	p.sh(found[1])
}

func TestGateWantsACheckOfItsOwnSigners(t *testing.T) {
	team := newGateTeam(t, gatePolicy)
	dev := team.dev
	dev.pncc("hooks", "install").exits(0)
	dev.commitEdit("echo b >src/a")
	dev.pushToOrigin("HEAD:refs/heads/wip/a").exits(0)
	dev.pncc("verify", "--range", "origin/main..HEAD", "--branch", "wip/a").exits(0)
	dev.pushToOrigin("HEAD:refs/tags/v1", "--no-verify").exits(1).says("CHECK_MISSING")

	// The hook lets the push go, and the server does not.
	refused := dev.pushToOrigin("HEAD:refs/heads/release/1").exits(1).says("SKIPPED", "warning: CHECK_MISSING", "pre-receive hook declined")
	dev.pncc("verify", "--range", "origin/main..HEAD").exits(0).says("--branch NAME")
	dev.pncc("verify", "--range", "origin/main..HEAD", "--branch", "release/1", "--json").exits(1).has("problems.0.code=CHECK_MISSING")
	if report := dev.pncc("report", "origin/main..HEAD").exits(0).stdout; !strings.Contains(report, "--branch NAME") {
		t.Errorf("the report does not say that it applied no rule: %s", report)
	}
	team.ci.takesAdvice(refused, "as ci: ")
	dev.pushToOrigin("HEAD:refs/heads/release/1", "HEAD:refs/tags/v1").exits(0).says("check e2e: SUCCEEDED, replayed")

	pass := team.ci.pncc("check", "e2e", "--json").exits(0).field("checks.0.session")
	dev.pncc("revoke", pass).exits(1).says("UNTRUSTED_RECEIPT")

	dev.commitEdit("echo c >src/a")
	team.stranger.pushToOrigin("HEAD:main").exits(1).says("UNTRUSTED_RECEIPT", "git pncc init --sign")
	dev.pncc("check", "unit", "--json").exits(0).has("checks.0.replayed=false")
}

func TestGateWantsAnAdminForAChangeOfSigners(t *testing.T) {
	team := newGateTeam(t, gatePolicy)
	dev := team.dev
	dev.pncc("hooks", "install").exits(0)
	dev.commitEdit(`echo "stranger $(cat "$WORK/stranger.pub")" >>signers`)
	team.stranger.pushToOrigin("HEAD:refs/heads/wip/join").exits(0)
	team.stranger.pushToOrigin("HEAD:main").exits(1).says("this change lets your key count", "someone else must supply")
	dev.pushToOrigin("HEAD:main").exits(1).says("APPROVAL_MISSING")
	dev.pncc("approve", "--reason", "mine").exits(1).says("UNTRUSTED_RECEIPT")

	approval := team.lead.pncc("approve", "--reason", "a teammate", "--json").exits(0).field("session")
	team.lead.pncc("approve", "--reason", "again", "--json").exits(0).has("session=" + approval)
	dev.pncc("inspect", approval, "--json").exits(0).has("verdict=APPROVED", "marks.0.reason=a teammate")
	if log := dev.pncc("log", "--kind", "approve").exits(0).stdout; !strings.Contains(log, "a teammate") {
		t.Errorf("the log lacks the reason: %s", log)
	}
	dev.pncc("revoke", approval).exits(1).says("UNTRUSTED_RECEIPT")
	team.lead.pncc("revoke", approval).exits(0)
	dev.pncc("inspect", approval, "--json").exits(0).has("verdict=REVOKED")
	team.lead.takesAdvice(dev.pushToOrigin("HEAD:main").exits(1), "as lead: ")
	dev.pushToOrigin("HEAD:main").exits(0)

	// A branch that is behind has not changed the policy, but going back to it does.
	dev.git("checkout", "-q", "HEAD~")
	dev.commitEdit("echo behind >notes")
	dev.pncc("verify", "--range", "origin/main..HEAD").exits(0)
	dev.pushToOrigin("+HEAD:main", "--no-verify").exits(1).says("APPROVAL_MISSING")
	team.server.git("config", "receive.denyDeleteCurrent", "ignore")
	dev.pushToOrigin(":main").exits(1).says("BRANCH_REFUSED")
}

func TestGateLetsAnAdminWaiveTheOldDefinition(t *testing.T) {
	team := newGateTeam(t, gatePolicy)
	dev := team.dev
	dev.commitEdit("git mv src lib && sed s/src/lib/ .pncc.toml >new && mv new .pncc.toml")
	refused := dev.pncc("check", "--base", "origin/main").exits(125).says("has no files", "APPROVAL_MISSING")
	dev.pncc("publish").exits(1).says("stays queued")
	team.lead.takesAdvice(refused, "cannot pass, as lead: ")
	dev.pncc("check", "--base", "origin/main", "--json").exits(0).has("checks.0.replayed=true")
	dev.pncc("verify", "--range", "origin/main..HEAD", "--json").exits(0).has("warnings.0.code=CHECK_WAIVED")

	// The waiver is for one tree.
	dev.commitEdit("echo more >notes")
	dev.pncc("verify", "--range", "origin/main..HEAD").exits(1)
	dev.git("reset", "-q", "--hard", "HEAD~")
	dev.pncc("publish").exits(0).says("CHECK_WAIVED", "and passes unit")
	dev.pncc("verify", "--strict").exits(0)

	// It does not cover a definition that the change brings.
	dev.commitEdit("sed 's/test -d lib/false/' .pncc.toml >new && mv new .pncc.toml")
	team.lead.pncc("approve", "--waive", "unit", "--reason", "why not").exits(0)
	dev.pncc("publish").exits(1).says("CHECK_FAILED")
}

func TestGateSaysHowOthersGetARefusedCommit(t *testing.T) {
	team := newGateTeam(t, gatePolicy)
	dev := team.dev
	dev.pncc("hooks", "install").exits(0)
	tip := dev.commitEdit("echo b >src/a")
	share := "git push origin " + tip[:8] + ":refs/heads/wip/" + tip[:8]
	team.stranger.pushToOrigin("HEAD:main").exits(1).says("UNTRUSTED_RECEIPT", share)
	dev.pushToOrigin("HEAD:refs/heads/release/1").exits(1).says("pre-receive hook declined", share)
	dev.pncc("publish", "--branch", "release/1").exits(1).says("CHECK_MISSING", share)
	dev.sh(share)

	refused := dev.pushToOrigin("HEAD:refs/heads/release/1").exits(1)
	if strings.Contains(refused.stderr, share) {
		t.Errorf("the server has the commit, but %v", refused)
	}
	team.lead.takesAdvice(refused, "in an emergency, as lead: ")
	dev.pushToOrigin("HEAD:refs/heads/release/1").exits(0).says("CHECK_WAIVED")
}

func TestGateWantsEachPlatform(t *testing.T) {
	team := newGateTeam(t, `version = 2
[check.unit]
run = "true"
[check.far]
run = "false"
platforms = ["aix/ppc64"]
[gate]
require = ["unit", "far"]
`)
	dev := team.dev
	if said := dev.pncc("doctor").stdout; !strings.Contains(said, `only some machines can supply check "far"`) {
		t.Errorf("doctor does not warn: %s", said)
	}
	dev.commitEdit("echo b >src/a")
	dev.pncc("publish").exits(1).says("CHECK_MISSING", "on aix/ppc64: git pncc check far")
	dev.pncc("approve", "--waive", "far", "--reason", "that machine is down").exits(0)
	dev.pncc("publish", "--json").exits(0).has("receipt.publication.readback.not_run.0=far", "receipt.publication.required_checks=2")
	dev.pncc("verify", "--strict").exits(0)
}

func TestGateHookSuppliesThePullRequest(t *testing.T) {
	team := newGateTeam(t, `version = 2
[check.slow]
run = "test ! -e broken"
[[gate.branch]]
match = ["main"]
require = ["slow"]
`)
	dev := team.dev
	dev.pncc("hooks", "install").exits(0)
	dev.commitEdit("touch broken")
	dev.pushToOrigin("HEAD:refs/heads/topic").exits(0).says("warning: CHECK_FAILED", "a pull request would be refused")
	dev.commitEdit("rm broken; echo b >src/a")
	dev.pushToOrigin("HEAD:refs/heads/topic").exits(0)
	dev.pushToOrigin("HEAD:main", "--no-verify").exits(0)
}

func TestGateJudgesAnAliasAsTheBranchThatItMoves(t *testing.T) {
	team := newGateTeam(t, gatePolicy)
	dev := team.dev
	team.server.git("branch", "release/1", "main")
	team.server.git("symbolic-ref", "refs/heads/stable", "refs/heads/release/1")
	team.server.git("symbolic-ref", "refs/heads/wip/trunk", "refs/heads/main")
	team.server.git("config", "receive.denyDeleteCurrent", "ignore")
	dev.commitEdit("echo b >src/a")
	dev.pushToOrigin("HEAD:wip/trunk").exits(1).says("CHECK_MISSING: refs/heads/main")
	dev.pushToOrigin(":wip/trunk").exits(1).says("BRANCH_REFUSED")
	dev.pncc("hooks", "install").exits(0)
	team.ci.takesAdvice(dev.pushToOrigin("HEAD:stable").exits(1).says("CHECK_MISSING: refs/heads/release/1"), "as ci: ")
	dev.pushToOrigin("HEAD:stable").exits(0)
}

func TestGateKeepsAnAdminWhoCanSign(t *testing.T) {
	team := newGateTeam(t, gatePolicy)
	for _, option := range []string{`namespaces="git"`, `valid-before="20200101Z"`} {
		team.dev.commitEdit(`git show origin/main:signers | sed 's/^lead/& ` + option + `/' >signers`)
		team.lead.pncc("approve", "--reason", "I leave").exits(1).says("POLICY_INVALID", "no admin could approve")
		team.lead.pncc("approve", "--waive", "unit", "--reason", "I leave").exits(1).says("no admin could approve")
	}
	team.dev.commitEdit(`sed 's/"lead"/&, "dev"/' .pncc.toml >new && mv new .pncc.toml`)
	team.lead.pncc("approve", "--reason", "dev takes over").exits(0)
}

func TestGateAdvisesAParentOnlyWhereItHelps(t *testing.T) {
	team := newGateTeam(t, gatePolicy)
	dev := team.dev
	dev.git("checkout", "-qb", "topic")
	topic := dev.commitEdit("echo b >src/b")
	dev.git("checkout", "-q", "main")
	dev.commitEdit("echo c >src/c")
	dev.pncc("publish").exits(0)
	dev.git("merge", "-q", "--no-edit", "topic")
	if said := dev.pncc("verify", "--range", "HEAD~..HEAD").exits(1).stderr; strings.Contains(said, "parent") {
		t.Errorf("only the base has a pass, but: %s", said)
	}
	dev.pncc("check", "unit", "--rev", topic, "--remote", "origin").exits(0)
	dev.pncc("verify", "--range", "HEAD~..HEAD").exits(1).says("verify " + topic + " instead")
	dev.pushToOrigin("HEAD:main").exits(1).says("its parent "+topic, "next: git pncc check unit")
}

func TestGateSaysHowOthersGetTheFirstRules(t *testing.T) {
	team := newGateTeam(t, "version = 2\n[trust]\nsigners = \"signers\"\n")
	dev := team.dev
	dev.pncc("hooks", "install").exits(0)
	dev.write(".pncc.toml", strings.Replace(gatePolicy, "release/*", "main", 1))
	tip := dev.commitEdit("")
	share := "git push origin " + tip[:8] + ":refs/heads/wip/" + tip[:8]
	refused := dev.pushToOrigin("HEAD:main").exits(1).says(share)
	dev.sh(share)
	team.ci.takesAdvice(refused, "as ci: ")
	dev.pushToOrigin("HEAD:main").exits(0)
}

func TestGateHookSaysWhatOnlyAPullRequestNeeds(t *testing.T) {
	dev := newGateTeam(t, strings.Replace(gatePolicy, "release/*", "main", 1)).dev
	dev.pncc("hooks", "install").exits(0)
	dev.commitEdit("echo b >src/a")
	dev.pushToOrigin("HEAD:refs/heads/topic").exits(0).says(`a pull request needs more: check "e2e"`, "next: as ci: ")
}

func TestGateTakesNoTagFromABranchWithLessAttribution(t *testing.T) {
	dev := newGateTeam(t, `version = 2
[gate]
attribution = "named"
[[gate.branch]]
match = ["wip/**"]
attribution = "off"
`).dev
	dev.git("commit", "-q", "--allow-empty", "-m", "Work\n\nPersona-Author: claude")
	dev.pushToOrigin("HEAD:refs/heads/wip/a").exits(0)
	dev.pushToOrigin("HEAD:refs/tags/v1").exits(1).says("ATTRIBUTION_MISMATCH")
}

func TestGateDropsNoRuleWhileTheDefaultPolicyIsBroken(t *testing.T) {
	team := newGateTeam(t, gatePolicy)
	dev := team.dev
	team.server.git("branch", "release/1", "main")
	dev.commitEdit("echo typo >>.pncc.toml")
	dev.pushToOrigin("HEAD:refs/heads/wip/typo").exits(0)
	team.server.git("update-ref", "refs/heads/main", "wip/typo")
	dev.git("reset", "-q", "--hard", "HEAD~")
	dev.commitEdit("touch broken")
	dev.pncc("check", "unit", "--remote", "origin").exits(0)
	dev.pushToOrigin("HEAD:release/1").exits(1).says("FAILED POLICY_INVALID: refs/heads/release/1")
}
