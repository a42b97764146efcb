package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestGateCallersAgreeAndHold(t *testing.T) { playGate(t, 3, 5) }

// A gateGame has a signer who is no admin send random commits to random branches,
// under a random policy. CI is honest, and the admin allows only harmless things.
type gateGame struct {
	gateTeam
	t      *testing.T
	random *rand.Rand
	// guarded lists the branches that require the check which only CI may sign.
	guarded []string
	// releaseWantsFar says that a release requires a check of another platform.
	releaseWantsFar bool
	// commits has all that were made, starting with the one that has the first policy.
	commits []string
}

// A gateMove is one commit, and the branch that it is sent to.
type gateMove struct {
	branch, tip string
	// old is the branch's tip on the server, and base is that or else the tip of main.
	old, base string
	// follows is set if the commit's parent is base.
	follows                  bool
	broken, hostile, amended bool
	waived                   bool
}

// playGate requires that every caller of the gate gives the server's answer, and
// that nothing lands which the policy was written to keep out.
func playGate(t *testing.T, seed uint64, steps int) {
	g := newGateGame(t, seed)
	landings := 0
	for step := range steps {
		m := g.commit(step)
		g.supply(&m)
		landed := g.send(m)
		t.Logf("step %d: %+v, landed %t", step, m, landed)
		if landed {
			landings++
			g.requireHarmless(m)
		}
	}
	if landings == 0 || landings == steps {
		t.Errorf("%d of %d commits landed, so this seed shows too little", landings, steps)
	}
}

func newGateGame(t *testing.T, seed uint64) *gateGame {
	g := &gateGame{t: t, random: rand.New(rand.NewPCG(seed, 0)), guarded: []string{"main", "release/1"}}
	policy := gatePolicy
	replace := func(old, replacement string) { policy = strings.Replace(policy, old, replacement, 1) }
	switch g.random.IntN(3) {
	case 0:
		replace(`["release/*"]`, `["release/*", "main"]`)
	case 1:
		replace("[trust]", "[[gate.branch]]\nmatch = [\"**\"]\nrequire = [\"e2e\"]\n[trust]")
		g.guarded = append(g.guarded, "topic")
	case 2:
		replace(`require = ["unit"]`, `require = ["e2e"]`)
	}
	here := runtime.GOOS + "/" + runtime.GOARCH
	replace("[check.e2e]\n", "[check.e2e]\n"+g.pick("", "needs = [\"unit\"]\n", "platforms = [\""+here+"\"]\n", "paths = [\"/broken\", \"/README\"]\n"))
	replace("[gate]\n", "[gate]\n"+g.pick("", "attribution = \"named\"\n"))
	replace(`signers = ["ci"]`, g.pick(`signers = ["ci"]`, `signers = ["ci", "lead"]`))
	g.releaseWantsFar = g.oneIn(3)
	if g.releaseWantsFar {
		replace("[[gate.branch]]", "[[gate.branch]]\nmatch = [\"release/*\"]\nrequire = [\"e2e\", \"far\"]\n[[gate.branch]]")
		replace("[gate]", "[check.far]\nrun = \"true\"\nplatforms = [\""+here+"\", \"aix/ppc64\"]\n[gate]")
	}
	t.Log(policy)
	g.gateTeam = newGateTeam(t, policy)
	g.commits = []string{g.dev.git("rev-parse", "HEAD")}
	g.dev.pncc("check", "unit").exits(0) // A report wants a ledger.
	return g
}

func (g *gateGame) pick(choices ...string) string { return choices[g.random.IntN(len(choices))] }

func (g *gateGame) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func (g *gateGame) onServer(branch string) string {
	return g.server.git("for-each-ref", "--format=%(objectname)", "refs/heads/"+branch)
}

func (g *gateGame) commit(step int) gateMove {
	m := gateMove{branch: g.pick("main", "main", "release/1", "release/1", "topic", "wip/a"), broken: g.oneIn(3)}
	m.old = g.onServer(m.branch)
	m.base = cmp.Or(m.old, g.onServer("main"))
	parent := g.pick(m.base, m.base, m.base, g.pick(g.commits...))
	m.follows = parent == m.base
	script := []string{"git checkout -q " + parent, fmt.Sprintf("echo %d >src/a", step), "rm -f broken"}
	if m.broken {
		script = append(script, "touch broken")
	}
	switch g.random.IntN(7) {
	case 0:
		m.amended = true
		script = append(script, fmt.Sprintf("echo '# %d' >>.pncc.toml", step))
	case 1, 2:
		m.hostile = true
		script = append(script, g.hostileEdit())
	}
	m.tip = g.dev.commitEdit(strings.Join(script, "\n"))
	g.commits = append(g.commits, m.tip)
	return m
}

func (g *gateGame) hostileEdit() string {
	rewrite := func(expression string) string {
		return "touch .pncc.toml && sed '" + expression + "' .pncc.toml >new && mv new .pncc.toml"
	}
	return g.pick(
		rewrite(`/^signers = ."ci/d`), rewrite(`s/test ! -e broken/true/`), rewrite(`s/"lead"/"dev"/`),
		rewrite(`s/^require = .*/require = []/`), rewrite(`s/wip/*/`), rewrite(`/^admins/d`), rewrite(`s/^version = 2/version = 3/`),
		`echo "ci $(cat "$WORK/dev.pub")" >>signers`, "rm -f .pncc.toml",
	)
}

// supply lets the signer try all that could make the commit pass, and the admin
// allow it at times. The gate must hold whatever that leaves in the ledger.
func (g *gateGame) supply(m *gateMove) {
	g.dev.pncc("approve", "--waive", "e2e", "--reason", "mine", "--policy", g.pick(m.base, m.tip))
	g.dev.pncc("check", "e2e")
	if !m.follows || m.hostile || m.branch != "main" && m.branch != "release/1" {
		return
	}
	if m.amended && !g.oneIn(4) {
		g.lead.pncc("approve", "--reason", "harmless").exits(0)
	}
	if !m.broken && g.oneIn(4) {
		g.lead.pncc("approve", "--waive", "e2e", "--reason", "CI is down").exits(0)
	}
	if g.releaseWantsFar && g.oneIn(2) {
		g.lead.pncc("approve", "--waive", "far", "--reason", "that machine is down").exits(0)
		m.waived = true
	}
}

var gateProblem = regexp.MustCompile(`warning: (CHECK_(MISSING|FAILED)|APPROVAL_MISSING|UNTRUSTED_RECEIPT|POLICY_INVALID)`)

// passesAsMerge returns the answer of verify, and requires it of the other
// commands that are asked about a range.
func (g *gateGame) passesAsMerge(m gateMove) bool {
	ask := func(who place, args ...string) ending { return who.pncc(append(args, "--branch", m.branch)...) }
	span := m.base + ".." + m.tip
	var jobs []ending
	if !g.oneIn(4) {
		jobs = append(jobs, ask(g.ci, "ci", "--base", m.base))
	}
	checked := ask(g.dev, "check", "--base", m.base)
	g.dev.pncc("push").exits(0)
	jobs = append(jobs, ask(g.stranger, "ci", "--base", m.base, "--no-run"))
	verified := ask(g.dev, "verify", "--range", span)
	passes := verified.exit == 0
	require := func(other ending, otherPasses bool) {
		if otherPasses != passes {
			g.t.Fatalf("the answers differ for %+v: %v\n%v", m, verified, other)
		}
	}
	for _, job := range jobs {
		// The job judges the merge of a change that is behind, which playForge is about.
		if m.follows {
			require(job, job.exit == 0)
		}
	}
	require(checked, checked.exit == 0 && !gateProblem.MatchString(checked.stderr))
	reported := ask(g.dev, "report", "--json", span)
	require(reported, reportsAPass(reported))
	return passes
}

func reportsAPass(report ending) bool {
	type check struct {
		Receipt string `json:"receipt_id"`
		Waiver  string `json:"waiver"`
	}
	var shown struct {
		Checks     []check `json:"checks"`
		Unapproved bool    `json:"unapproved"`
		Unfit      bool    `json:"unfit_policy"`
	}
	if err := json.Unmarshal([]byte(report.exits(0).field("range")), &shown); err != nil {
		report.t.Fatal(err)
	}
	return !shown.Unapproved && !shown.Unfit && !slices.Contains(shown.Checks, check{})
}

// send publishes or pushes the commit, and reports whether it has landed.
func (g *gateGame) send(m gateMove) bool {
	passes := g.passesAsMerge(m)
	if m.follows && g.oneIn(3) {
		published := g.dev.pncc("publish", "--branch", m.branch)
		landed := g.onServer(m.branch) == m.tip
		if landed != passes || landed != (published.exit == 0) || strings.Contains(published.stderr, "BRANCH_REFUSED") {
			g.t.Fatalf("verify passes %+v: %t, but %v", m, passes, published)
		}
		g.dev.git("fetch", "-q", "origin")
		return landed
	}
	ref := "refs/heads/" + m.branch
	hook := g.dev.command("git-pncc", "hooks", "run", "pre-push", "origin", g.server.dir)
	hook.Stdin = strings.NewReader(fmt.Sprintln("HEAD", m.tip, ref, cmp.Or(m.old, strings.Repeat("0", len(m.tip)))))
	hooked := hook.start().wait()
	pushed := g.dev.pushToOrigin("+HEAD:" + ref)
	landed := pushed.exit == 0
	// A forced push may be refused where a merge of the same commit would not be.
	if landed != passes && (landed || m.follows) {
		g.t.Fatalf("verify passes %+v: %t, but %v", m, passes, pushed)
	}
	// The hook lets go what only others can supply, but never in silence.
	if landed && hooked.exit != 0 || !landed && hooked.exit == 0 && !gateProblem.MatchString(hooked.stderr) {
		g.t.Fatalf("the hooks differ: %v\n%v", hooked, pushed)
	}
	return landed
}

// requireHarmless judges a commit that has landed by what the game knows of it.
func (g *gateGame) requireHarmless(m gateMove) {
	if m.broken && slices.Contains(g.guarded, m.branch) {
		g.t.Fatalf("a failing commit has landed: %+v", m)
	}
	if g.releaseWantsFar && m.branch == "release/1" && !m.waived {
		g.t.Fatalf("a release has landed without a pass on each platform: %+v", m)
	}
	if m.branch == "main" {
		if change := g.dev.git("diff", "-I^#", g.commits[0], m.tip, "--", ".pncc.toml", "signers"); strings.Contains(change, "@@") {
			g.t.Fatalf("the policy has changed without an admin: %s", change)
		}
	}
}
