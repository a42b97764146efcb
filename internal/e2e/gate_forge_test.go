package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestForgeWithAQueueLandsNothingThatFails(t *testing.T) { playForge(t, 1, 4, true) }

func TestForgeWithoutAQueueFailsTheJobOfThatPush(t *testing.T) { playForge(t, 1, 3, false) }

// In forgePolicy, test fails on the file broken, and on left together with right. A
// lucky laptop passes all the same. No job can run the other two checks.
const forgePolicy = `version = 2
[check.test]
run = '''
git rev-parse HEAD^{tree} >>"$WORK/runs-$TEST_MACHINE"
if [ "$TEST_MACHINE" != lucky ]; then
	test ! -e broken
	test ! -e left || test ! -e right
fi
'''
[check.by-hand]
run = "true"
paths = ["/src/"]
signers = ["lead"]
[check.far]
run = "true"
paths = ["/src/"]
pass_env = ["TEST_FAR"]
[gate]
require = ["test", "by-hand", "far"]
[trust]
signers = "signers"
`

// A forgeGame plays a hosted forge, which has no hook and merges what its jobs let pass.
type forgeGame struct {
	gateTeam
	t        *testing.T
	random   *rand.Rand
	hasQueue bool
	// mains has each commit that main has been at, and that passes.
	mains []string
}

// playForge sends pull requests from laptops that may lie, on branches that may be behind.
func playForge(t *testing.T, seed uint64, steps int, hasQueue bool) {
	random := rand.New(rand.NewPCG(seed, 0))
	g := &forgeGame{gateTeam: newGateTeam(t, forgePolicy), t: t, random: random, hasQueue: hasQueue}
	g.server.pncc("hooks", "uninstall", "--server").exits(0)
	g.dev.sh(`ln -s server "$WORK/server.git"`)
	g.mains = []string{g.dev.git("rev-parse", "HEAD")}
	g.checkOnLaptops("honest")
	landings := 0
	for step := range steps {
		if g.propose(step) {
			landings++
		}
	}
	if landings == 0 || landings == steps {
		t.Errorf("%d of %d changes have stayed on main, so this seed shows too little", landings, steps)
	}
	g.requireOneRunOfEachContent()
	g.requireVerdict(g.job("schedule", g.main()), g.main())
}

func (g *forgeGame) main() string { return g.mains[len(g.mains)-1] }

func (g *forgeGame) fails(commit string) bool {
	files := strings.Fields(g.dev.git("ls-tree", "--name-only", commit))
	return slices.Contains(files, "broken") || slices.Contains(files, "left") && slices.Contains(files, "right")
}

// checkOnLaptops has the author and the lead pass what they can of HEAD.
func (g *forgeGame) checkOnLaptops(machine string) {
	g.lead.with("TEST_MACHINE="+machine, "TEST_FAR=1").pncc("check", "--retry", "--remote", "origin")
}

// job runs the forge's job for a commit, in a fresh clone of depth 1.
func (g *forgeGame) job(event, commit string, env ...string) ending {
	g.dev.git("push", "-qf", "origin", commit+":refs/jobs/next")
	script, err := filepath.Abs("testdata/actions-job")
	if err != nil {
		g.t.Fatal(err)
	}
	runner := g.dev.with(append(env, "TEST_MACHINE=ci", "PNCC_SIGN=true", "PNCC_SIGNING_KEY="+g.dev.root+"/ci")...)
	return runner.command("sh", script, "refs/jobs/next", event).start().wait()
}

// requireVerdict requires that a job passes exactly if the content does.
func (g *forgeGame) requireVerdict(job ending, content string) (passed bool) {
	g.t.Helper()
	if fails := g.fails(content); fails != (job.exit != 0) || fails && !strings.Contains(job.stderr, "CHECK_FAILED") {
		g.t.Fatalf("the content fails: %t, but %v", fails, job)
	}
	return job.exit == 0
}

// propose takes one pull request as far as it gets, and reports whether it has stayed on main.
func (g *forgeGame) propose(step int) bool {
	base := g.mains[max(0, len(g.mains)-1-g.random.IntN(3))]
	half := "left"
	if g.dev.git("ls-tree", g.main(), half) != "" {
		half = "right"
	}
	file := []string{"broken", "broken", half, half, half, "fine"}[g.random.IntN(6)]
	machine := []string{"honest", "lucky", "lucky"}[g.random.IntN(3)]
	tip := g.dev.commitEdit(fmt.Sprintf("git checkout -q %s && touch %s note-%d", base, file, step))
	g.checkOnLaptops(machine)
	g.dev.git("checkout", "-q", g.main())
	merge := g.dev.sh("git merge -q --no-ff --no-edit " + tip + " && git rev-parse HEAD")
	g.t.Logf("step %d: %s from a %s laptop, behind %t", step, file, machine, base != g.main())

	// Only an author's word for exactly what would land gets failing content any further.
	job := g.job("pull_request", tip)
	if takesTheWord := base == g.main() && machine == "lucky"; takesTheWord {
		job.exits(0)
	} else if !g.requireVerdict(job, merge) {
		return false
	}
	if g.hasQueue && !g.requireVerdict(g.job("merge_group", merge), merge) {
		return false
	}
	g.dev.git("push", "-q", "origin", merge+":refs/heads/main")
	if !g.requireVerdict(g.job("push", merge, "BEFORE="+g.main()), merge) {
		g.requireVerdict(g.job("push", merge, "REF=refs/tags/bad"), merge)
		g.dev.git("revert", "-m", "1", "--no-edit", "HEAD")
		revert := g.dev.sh("git push -q origin HEAD:main && git rev-parse HEAD")
		g.requireVerdict(g.job("push", revert, "BEFORE="+merge), revert)
		g.mains = append(g.mains, revert)
		return false
	}
	g.mains = append(g.mains, merge)
	if g.random.IntN(2) == 0 {
		g.requireVerdict(g.job("push", merge, "REF=refs/tags/good"), merge)
	}
	return true
}

// requireOneRunOfEachContent requires that jobs have run all that has landed, and none of it twice.
func (g *forgeGame) requireOneRunOfEachContent() {
	runs, err := os.ReadFile(filepath.Join(g.dev.root, "runs-ci"))
	if err != nil {
		g.t.Fatal(err)
	}
	for _, commit := range g.mains[1:] {
		if n := strings.Count(string(runs), g.dev.git("rev-parse", commit+"^{tree}")); n != 1 {
			g.t.Errorf("jobs have run the content of %s %d times", commit, n)
		}
	}
}
