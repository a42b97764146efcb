package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const threeChecks = `[check.a]
run = 'echo ran >>"$WORK/count"'
[check.b]
run = "true b"
[check.c]
run = "true c"
[gate]
require = ["a", "b", "c"]
`

// gatedClones returns an origin that requires three checks, a clone with the
// pre-push hook and a commit to push, and a teammate's clone with that commit too.
func gatedClones(t *testing.T) (origin, clone, mate place) {
	t.Helper()
	origin, clones := shareClones(t, 2)
	clone = clones[0]
	mate = clones[1]
	clone.write(".pncc.toml", threeChecks)
	clone.sh(`git add -A && git commit -qm Policy && git push -q && echo more >more && git add more && git commit -qm More
		git config remote.origin.uploadpack 'echo read >>"$WORK/connections"; git-upload-pack'
		git config remote.origin.receivepack 'echo write >>"$WORK/connections"; git-receive-pack'`)
	clone.pncc("hooks", "install").exits(0)
	mate.git("pull", "-q", "../clone0")
	return origin, clone, mate
}

func (p place) pushes(args ...string) ending {
	p.t.Helper()
	return p.command("git", append([]string{"push"}, args...)...).start().wait()
}

// connected requires these connections since the last call. Git's own push opens the first.
func (p place) connected(want string) {
	p.t.Helper()
	log := filepath.Join(p.root, "connections")
	lines, _ := os.ReadFile(log)
	if got := strings.Join(strings.Fields(string(lines)), " "); got != want {
		p.t.Fatalf("want the connections %q, but got %q", want, got)
	}
	_ = os.Remove(log)
}

func (p place) shards() []string {
	return strings.Fields(p.git("for-each-ref", "--format=%(refname)", "refs/pncc/ledger"))
}

// runsOutside runs a request whose shard is none of those given, and returns that shard.
// The ledger of p must be empty.
func (p place) runsOutside(taken []string) string {
	for id := "x"; ; id += "x" {
		p.pncc("run", "--id", id, "--", "true").exits(0)
		shard := p.shards()[0]
		if !slices.Contains(taken, shard) {
			return shard
		}
		p.git("update-ref", "-d", shard)
	}
}

func TestHookConnectsOnceToReadAndOnceToWrite(t *testing.T) {
	t.Parallel()
	origin, clone, mate := gatedClones(t)
	clone.pncc("check").exits(0)
	clone.connected("read") // It has asked for its teammates' passes.
	unneeded := mate.runsOutside(clone.shards())
	mate.pncc("push").exits(0)

	clone.pushes().exits(0)
	clone.connected("write read write")
	origin.pncc("verify", "--rev", "HEAD").exits(0)
	if slices.Contains(clone.shards(), unneeded) {
		t.Errorf("the hook fetched %s, which the gate does not need", unneeded)
	}

	clone.pushes("origin", "HEAD:refs/heads/again").exits(0)
	clone.connected("write read")
	clone.pushes("origin", ":refs/heads/again").exits(0)
	clone.connected("write")
}

func TestHookFetchesWhatATeammateProvedAndRevoked(t *testing.T) {
	t.Parallel()
	_, clone, mate := gatedClones(t)
	mate.pncc("check").exits(0)
	mate.pncc("push").exits(0)

	clone.pushes("origin", "HEAD:refs/heads/one").exits(0)
	clone.connected("write read read")
	clone.ran(1)

	session := mate.pncc("check", "--json", "a").exits(0).field("checks.0.session")
	mate.pncc("revoke", session, "--reason", "flaky", "--remote", "origin").exits(0)
	clone.pushes("origin", "HEAD:refs/heads/two").exits(0)
	clone.connected("write read read write")
	clone.ran(2)
}

func TestHookSendsReceiptsOnlyWhereTheyAreMeantToGo(t *testing.T) {
	t.Parallel()
	const withheld = "receipts are not sent to "
	_, clone, _ := gatedClones(t)
	for _, c := range []struct {
		name, prepare, target, says string
	}{
		{"stranger", "", "stranger", withheld + "stranger, because it has none yet; to send them: git config remote.stranger.pncc true"},
		{"unnamed", "git remote remove unnamed", "../unnamed.git", "to send them: git pncc push "},
		{"asked", "git config remote.asked.pncc true", "asked", ""},
		{"address", "git config remote.address.pncc yes", "../address.git", ""},
		{"stocked", "git pncc run --remote stocked --id other -- true", "stocked", ""},
		{"barred", "git pncc run --remote barred --id another -- true; git config remote.barred.pncc false", "barred", withheld + "barred"},
		{"preferred", "git config pncc.remote preferred", "preferred", ""},
		{"only", "git config --unset pncc.remote; git remote | grep -vx only | xargs -n1 git remote remove", "only", ""},
	} {
		remote := clone.at(c.name + ".git")
		clone.sh("git clone -q --bare ../origin.git " + remote.dir + " && git remote add " + c.name + " " + remote.dir + "\n" + c.prepare)
		push := clone.pushes(c.target, "HEAD").exits(0).says(c.says)
		sent := remote.pncc("verify", "--rev", "HEAD").exit == 0
		if want := c.says == ""; sent != want || strings.Contains(push.stderr, withheld) == want {
			t.Errorf("%s: the receipts arrived: %v, and %v", c.name, sent, push)
		}
	}
}

func TestHookAdviceSendsTheReceiptsThatItWithheld(t *testing.T) {
	t.Parallel()
	_, clone, _ := gatedClones(t)
	clone.sh("git clone -q --bare ../origin.git ../fork.git && git remote add fork ../fork.git")
	_, advice, _ := strings.Cut(clone.pushes("-q", "fork", "HEAD").exits(0).stderr, "to send them: ")
	clone.sh(advice)
	clone.pushes("fork", "HEAD").exits(0)
	clone.at("fork.git").pncc("verify", "--rev", "HEAD").exits(0)
}

func TestBlastABadShardStopsOnlyThePushThatNeedsIt(t *testing.T) {
	t.Parallel()
	const junk = " $(echo junk | git hash-object -w --stdin)"
	origin, clone, mate := gatedClones(t)
	clone.pncc("check").exits(0)
	needed := clone.shards()
	unneeded := mate.runsOutside(needed)
	clone.git("fetch", "-q", "../clone1", unneeded+":"+unneeded)
	origin.sh("git update-ref " + unneeded + junk + " && git update-ref " + needed[0] + junk)

	clone.pushes().exits(1).says(needed[0], "git pncc sync --repair origin")
	origin.git("update-ref", "-d", needed[0])
	clone.pushes().exits(0).says("warning", unneeded)
	origin.pncc("verify", "--rev", "HEAD").exits(0)

	mate.pncc("verify", "--fetch", "--rev", "HEAD").exits(0).says("warning", unneeded)
	mate.pncc("verify", "--fetch", "--rev", "HEAD", "--strict").exits(1)
	origin.sh("git update-ref " + needed[0] + junk)
	mate.pncc("verify", "--fetch", "--rev", "HEAD").exits(1).says(needed[0])
}
