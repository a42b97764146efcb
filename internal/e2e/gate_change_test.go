package e2e

import (
	"strings"
	"testing"
)

// retireCI gives CI another key.
const retireCI = `grep -v '^ci ' signers >new && mv new signers && echo "ci $(cat "$WORK/stranger.pub")" >>signers`

// A forge that merges by rebasing drops a commit whose edit the target has, and
// would then apply the commit that takes the edit back.
func TestGateSeesEditsOfThePolicyThatCancelOut(t *testing.T) {
	team := newGateTeam(t, gatePolicy)
	dev := team.dev
	start := dev.git("rev-parse", "HEAD")
	dev.commitEdit(retireCI)
	team.lead.pncc("approve", "--reason", "the old key has leaked").exits(0)
	dev.pncc("publish").exits(0)

	dev.git("checkout", "-q", start)
	dev.commitEdit("echo behind >notes")
	dev.pncc("verify", "--range", "origin/main..HEAD").exits(0)
	dev.commitEdit(retireCI)
	dev.git("revert", "--no-edit", "HEAD")
	dev.pncc("verify", "--range", "origin/main..HEAD", "--json").exits(1).has("problems.0.code=APPROVAL_MISSING")

	dev.git("rebase", "-q", "origin/main")
	if dev.git("diff", start, "--", "signers") != "" {
		t.Error("the rebase has not brought the old key back, so this test shows nothing")
	}
}

func TestGateTakesNoOldPolicyOnTheStrengthOfAWaiver(t *testing.T) {
	team := newGateTeam(t, gatePolicy)
	dev := team.dev
	start := dev.git("rev-parse", "HEAD")
	dev.commitEdit(retireCI)
	team.lead.pncc("approve", "--reason", "the old key has leaked").exits(0)
	dev.pncc("publish").exits(0)

	dev.git("checkout", "-q", start)
	dev.commitEdit("echo urgent >src/a")
	team.lead.pncc("approve", "--waive", "e2e", "--reason", "CI is down").exits(0)
	dev.pncc("publish", "--branch", "release/1").exits(0).says("CHECK_WAIVED")
	dev.pncc("verify", "--strict").exits(0)

	// The very same files, this time as a change that undoes the retirement.
	dev.git("reset", "-q", "--soft", "origin/main")
	dev.commitEdit("")
	dev.pushToOrigin("HEAD:main").exits(1).says("APPROVAL_MISSING")
}

func TestGateTakesTheChangeThatBringsAdmins(t *testing.T) {
	const rules = "[check.unit]\nrun = \"test ! -e broken\"\n[gate]\nrequire = [\"unit\"]\n[trust]\nsigners = \"signers\"\n"
	team := newGateTeam(t, rules)
	dev := team.dev
	upgrade := func(from, to string) {
		dev.write(".pncc.toml", "version = 2\n"+strings.Replace(rules, from, to, 1)+"admins = [\"lead\"]\n")
	}
	push := func() ending {
		dev.pncc("push").exits(0)
		return dev.pushToOrigin("HEAD:main")
	}

	// A pass under either policy alone is not enough.
	upgrade("test ! -e broken", "true")
	dev.commitEdit("touch broken")
	dev.pncc("check", "--base", "origin/main", "--json").exits(1).has("checks.0.status=FAILED", "checks.1.status=SUCCEEDED")
	push().exits(1).says("CHECK_MISSING")
	upgrade("test ! -e broken", "false")
	dev.commitEdit("rm broken")
	dev.pncc("check", "--base", "origin/main", "--json").exits(1).has("checks.0.status=SUCCEEDED", "checks.1.status=FAILED")
	push().exits(1).says("CHECK_MISSING")

	// The admins that the change names are not asked yet.
	upgrade("", "")
	dev.commitEdit("")
	dev.pncc("publish").exits(0)
	dev.pncc("verify", "--strict").exits(0)

	// They are asked about the way back.
	dev.write(".pncc.toml", rules)
	dev.commitEdit("")
	dev.pncc("check", "--base", "origin/main").exits(0)
	team.lead.takesAdvice(push().exits(1).says("APPROVAL_MISSING"), "as lead: ")
	push().exits(0)
}
