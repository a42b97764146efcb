package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestGateCallersAgreeAndHold(t *testing.T) { playGate(t, 2, 5) }

// playGate has a signer who is no admin push random commits to random branches.
// CI is honest, and the admin approves only harmless changes. Every caller of the
// gate must give the server's answer, and no failing commit may reach a branch
// that requires the check which only CI may sign.
func playGate(t *testing.T, seed uint64, steps int) {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	guarded := pick(`["release/*", "main"]`, `["**"]`)
	team := newGateTeam(t, strings.Replace(gatePolicy, `["release/*"]`, guarded, 1))
	dev := team.dev
	rewrite := func(expression string) string {
		return "sed '" + expression + "' .pncc.toml >new && mv new .pncc.toml"
	}
	commits := []string{dev.git("rev-parse", "HEAD")}
	seen := map[bool]int{}
	for step := range steps {
		branch := pick("main", "main", "release/1", "release/1", "topic", "wip/a")
		ref := "refs/heads/" + branch
		old := team.server.git("for-each-ref", "--format=%(objectname)", ref)
		base := cmp.Or(old, team.server.git("rev-parse", "main"))
		start := pick(base, base, pick(commits...))
		dev.git("checkout", "-q", start)
		harmless := fmt.Sprintf("echo '# %d' >>.pncc.toml", step)
		hostile := pick(rewrite(`/^signers = .\"ci/d`), rewrite(`s/test ! -e broken/true/`), rewrite(`s/"lead"/"dev"/`),
			rewrite(`s/, "e2e"//`), `echo "ci $(cat "$WORK/dev.pub")" >>signers`, "rm -f .pncc.toml")
		edit := pick("", "", harmless, hostile, hostile)
		tip := dev.commitEdit(fmt.Sprintf("echo %d >src/a\n%s\n%s", step, pick("touch broken", "rm -f broken", "rm -f broken"), edit))
		commits = append(commits, tip)

		// Each may be refused, and the gate must hold whatever they leave in the ledger.
		dev.pncc("approve", "--waive", "e2e", "--reason", "mine", "--policy", pick(base, tip))
		dev.pncc("check", "e2e")
		dev.pncc("check", "--base", base, "--branch", branch)
		if random.IntN(4) > 0 {
			team.ci.pncc("check", "--base", base, "--branch", branch)
		}
		if edit == harmless && start == base && branch == "main" {
			team.lead.pncc("approve", "--reason", "harmless").exits(0)
		}
		dev.pncc("push").exits(0)

		verified := dev.pncc("verify", "--range", base+".."+tip, "--branch", branch, "--allow-empty")
		hook := dev.command("git-pncc", "hooks", "run", "pre-push", "origin", team.server.dir)
		hook.Stdin = strings.NewReader(fmt.Sprintln("HEAD", tip, ref, cmp.Or(old, strings.Repeat("0", len(tip)))))
		hooked := hook.start().wait()
		pushed := dev.pushToOrigin("+HEAD:" + ref)
		landed := pushed.exit == 0
		seen[landed]++
		t.Logf("step %d: %s, edit %q, landed %t", step, branch, edit, landed)

		// A forced push may be refused where a merge of the same commit would not be.
		if isVerified := verified.exit == 0; landed != isVerified && (landed || start == base) {
			t.Fatalf("verify and the server differ: %v\n%v", verified, pushed)
		}
		// The hook lets go what only others can supply, but never in silence.
		if landed && hooked.exit != 0 || !landed && hooked.exit == 0 && !strings.Contains(hooked.stderr, "_MISSING") {
			t.Fatalf("the hooks differ: %v\n%v", hooked, pushed)
		}
		isGuarded := branch == "main" || branch == "release/1" || branch == "topic" && guarded == `["**"]`
		if landed && isGuarded && dev.git("ls-files", "broken") != "" {
			t.Fatalf("a failing commit has landed on %s: %v", branch, pushed)
		}
	}
	if seen[true] == 0 || seen[false] == 0 {
		t.Errorf("%d pushes landed and %d were refused, so this seed shows too little", seen[true], seen[false])
	}
}
