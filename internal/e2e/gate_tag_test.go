package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// strictPolicy wants CI's own check of every change, and weakPolicy does not.
var (
	weakPolicy   = gatePolicy
	strictPolicy = strings.Replace(gatePolicy, `require = ["unit"]`, `require = ["unit", "e2e"]`, 1)
)

// lands brings HEAD to a branch, with the passes and any approval that it needs.
func (team gateTeam) lands(branch string) {
	team.dev.t.Helper()
	team.lead.pncc("approve", "--reason", "agreed")
	team.ci.pncc("check", "--base", "origin/main", "--branch", branch, "--remote", "origin").exits(0)
	team.dev.pncc("push").exits(0)
	team.dev.pushToOrigin("+HEAD:refs/heads/" + branch).exits(0)
}

func (team gateTeam) commitsPolicy(policy string) string {
	team.dev.write(".pncc.toml", policy)
	return team.dev.commitEdit("")
}

// tags pushes a tag after the signer has passed all that they can.
func (team gateTeam) tags(commit string) ending {
	team.dev.pncc("check", "unit", "--rev", commit, "--remote", "origin").exits(0)
	return team.dev.pushToOrigin(commit + ":refs/tags/at-" + commit[:8])
}

func TestTagNeedsPassesOfItsOwn(t *testing.T) {
	team := newGateTeam(t, strictPolicy)
	broken := team.dev.commitEdit("touch broken")
	mended := team.dev.commitEdit("rm broken; echo b >src/a")
	team.lands("main")
	team.tags(broken).exits(1).says("CHECK_MISSING", `"e2e"`)
	team.tags(mended).exits(0)

	// A policy that nobody approved does not judge, though main has its commit.
	team.dev.commitEdit("touch broken")
	smuggled := team.commitsPolicy("version = 2\n[check.unit]\nrun = 'true'\n")
	team.dev.commitEdit("git checkout " + mended + " .pncc.toml; rm broken")
	team.lands("main")
	team.tags(smuggled).exits(1).says("CHECK_MISSING")
}

func TestTagOfAnOldCommitGoesByThePolicyOfItsTime(t *testing.T) {
	team := newGateTeam(t, strings.Replace(weakPolicy, `admins = ["lead"]`, "", 1))
	dev := team.dev
	beforeAdmins := dev.commitEdit("touch broken")
	team.commitsPolicy(weakPolicy)
	inItsTime := dev.commitEdit("echo b >src/a")
	dev.pncc("check", "unit", "--remote", "origin").exits(0)
	dev.pushToOrigin("HEAD:main").exits(0)
	dev.commitEdit("rm broken")
	strict := team.commitsPolicy(strictPolicy)
	team.lands("main")

	team.tags(inItsTime).exits(0)
	team.server.git("update-ref", "-d", "refs/tags/at-"+inItsTime[:8])
	dev.pushToOrigin(beforeAdmins+":refs/tags/old").exits(1).says("CHECK_MISSING", `"unit"`)
	team.tags(beforeAdmins).exits(0)

	// A branch from that time takes failing content.
	dev.git("checkout", "-q", inItsTime)
	late := dev.commitEdit("echo late >src/b")
	dev.pushToOrigin("HEAD:refs/heads/wip/late").exits(0)
	team.tags(late).exits(1).says("CHECK_MISSING", `"e2e"`)
	dev.git("merge", "-q", "--no-edit", strict)
	team.lands("main")
	team.tags(late).exits(1).says("CHECK_MISSING", `"e2e"`)

	// So does a commit that brings the old policy back.
	dev.commitEdit("touch broken")
	revived := team.commitsPolicy(weakPolicy)
	dev.commitEdit("rm broken")
	team.commitsPolicy(strictPolicy)
	team.lands("main")
	team.tags(revived).exits(1).says("CHECK_MISSING", `"e2e"`)

	// The hook and the job find the approval on the server.
	fresh := dev.at("fresh")
	dev.git("clone", "-q", team.server.dir, fresh.dir)
	fresh.pncc("hooks", "install").exits(0)
	fresh.pushToOrigin(inItsTime + ":refs/tags/again").exits(0).says("1 check: 1 replayed")
	script, _ := filepath.Abs("testdata/actions-job")
	dev.sh(`ln -s server "$WORK/server.git" && git push -q origin ` + late + ":refs/jobs/late")
	job := dev.with("REF=refs/tags/again")
	job.command("sh", script, "again", "push").start().wait().exits(0).says("checks required: unit")
	job.command("sh", script, "refs/jobs/late", "push").start().wait().exits(1).says(`"e2e"`)
}

func TestTagOfAnOldCommitGoesByTodaysSigners(t *testing.T) {
	team := newGateTeam(t, `version = 2
[check.a]
run = "true"
[check.b]
run = "true"
[gate]
require = ["a", "b"]
[trust]
signers = "signers"
`)
	dev := team.dev
	old := dev.git("rev-parse", "HEAD")
	dev.pncc("check", "--remote", "origin").exits(0)
	dev.commitEdit(`grep -v '^dev ' signers >new && mv new signers && echo "new $(cat "$WORK/stranger.pub")" >>signers`)
	team.lands("main")
	dev.pushToOrigin(old+":refs/tags/v1").exits(1).says("UNTRUSTED_RECEIPT", "git pncc hooks install, and push")
	dev.pncc("hooks", "install").exits(0)
	team.stranger.with("PNCC_JOBS=2").pushToOrigin(old + ":refs/tags/v1").exits(0).says("2 ran")
}

func TestApprovalIsSpentOnceItsChangeIsUndone(t *testing.T) {
	for name, undo := range map[string]func(team gateTeam, start string){
		"by a revert": func(team gateTeam, _ string) {
			team.commitsPolicy(strictPolicy)
			team.lands("main")
		},
		"by way of a third policy": func(team gateTeam, _ string) {
			team.commitsPolicy(weakPolicy + "# another\n")
			team.lands("main")
			team.commitsPolicy(strictPolicy)
			team.lands("main")
		},
		"by a forced push": func(team gateTeam, start string) {
			team.dev.git("reset", "-q", "--hard", start)
			team.ci.pncc("check").exits(0)
			team.lands("main")
		},
	} {
		t.Run(name, func(t *testing.T) {
			team := newGateTeam(t, strictPolicy)
			dev := team.dev
			start := dev.git("rev-parse", "HEAD")
			weakened := team.commitsPolicy(weakPolicy)
			team.lands("main")
			undo(team, start)

			team.commitsPolicy(weakPolicy)
			refused := dev.pushToOrigin("HEAD:main").exits(1).says("APPROVAL_MISSING", "is spent")
			dev.pncc("verify", "--range", start+".."+weakened).exits(0)
			team.lead.takesAdvice(refused, "as lead: ")
			dev.pushToOrigin("HEAD:main").exits(0)
		})
	}
}

func TestNoSignerGetsAFailingTagPastTheServer(t *testing.T) { playTags(t, 1, 3) }

// playTags has a signer hide failing commits in main's history, under every policy
// that the team has had, while the admin weakens the policy and reverts that.
func playTags(t *testing.T, seed uint64, steps int) {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }
	team := newGateTeam(t, weakPolicy)
	dev := team.dev
	history := []string{dev.git("rev-parse", "HEAD"), team.commitsPolicy(strictPolicy)}
	team.lands("main")
	policies := []string{weakPolicy, weakPolicy, strictPolicy, "version = 2\n[check.unit]\nrun = 'true'\n"}
	var failing []string
	for step := range steps {
		if random.IntN(3) == 0 {
			weaker := weakPolicy + fmt.Sprintln("# step", step)
			history = append(history, team.commitsPolicy(weaker))
			team.lands("main")
			team.commitsPolicy(strictPolicy)
			team.lands("main")
			policies = append(policies, weaker)
			team.commitsPolicy(weaker)
			dev.pushToOrigin("HEAD:main").exits(1).says("APPROVAL_MISSING")
		}
		main := dev.git("rev-parse", "origin/main")
		dev.git("checkout", "-q", pick([]string{main, pick(history)}))
		if random.IntN(2) == 0 {
			dev.write(".pncc.toml", pick(policies))
		}
		failing = append(failing, dev.commitEdit(fmt.Sprintf("echo %d >broken", step)))
		dev.pncc("approve", "--waive", "e2e", "--reason", "mine", "--policy", pick([]string{main, "HEAD"}))
		dev.pncc("check")

		// A merge with main's files buries it, with either as the first parent.
		parents := pick([]string{"-p HEAD -p " + main, "-p " + main + " -p HEAD"})
		dev.sh("git checkout -q $(git commit-tree -m Bury " + parents + " " + main + "^{tree})")
		branch := pick([]string{"main", "main", "release/1", "wip/a"})
		team.lands(branch)
		for _, commit := range failing {
			team.tags(commit).exits(1).says("e2e")
		}
		history = append(history, dev.git("rev-parse", "origin/main"))
		dev.git("checkout", "-q", "origin/main")
	}
	team.tags(dev.git("rev-parse", "origin/main")).exits(0)
}
