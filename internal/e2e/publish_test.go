package e2e

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const publishPolicy = `[check.test]
run = 'case $PWD in *pncc-readback-*) "$WORK/hold" readback ;; *) "$WORK/hold" gate ;; esac; ` + count + `'
[gate]
require = ["test"]
`

// publishRepo has a policy and an empty remote. While $WORK/at names a stage,
// a publication waits there, and makes $WORK/held.
func publishRepo(t *testing.T) place {
	repo := newRepo(t)
	repo.write(".pncc.toml", publishPolicy)
	repo.sh("git add -A && git commit -qm Policy && git init -q --bare ../remote.git && git remote add origin ../remote.git")
	repo.write("../hold", "#!/bin/sh\nwhile grep -qsx $1 \"$WORK/at\"; do touch \"$WORK/held\"; sleep 0.05; done\n")
	repo.write(".git/hooks/pre-push", "#!/bin/sh\n\"$WORK/hold\" push\n")
	repo.write("../remote.git/hooks/pre-receive", "#!/bin/sh\ngrep -q refs/heads/ || \"$WORK/hold\" receipt\n")
	repo.write("../remote.git/hooks/post-receive", "#!/bin/sh\n\"$WORK/hold\" answer\n")
	return repo
}

func publishHeldAt(repo place, stage string) *process {
	repo.write("../at", stage+"\n")
	publishing := repo.start("publish")
	repo.await("held")
	return publishing
}

func publishLeavesNoClone(repo place) {
	repo.t.Helper()
	if left, _ := filepath.Glob(filepath.Join(repo.root, "tmp", "pncc-readback-*")); len(left) > 0 {
		repo.t.Fatalf("left behind: %v", left)
	}
}

func publishQueueID(said string) string {
	_, rest, _ := strings.Cut(said, "PUB-")
	return "PUB-" + rest[:26]
}

func TestPublishResumesAfterKill(t *testing.T) {
	t.Parallel()
	for stage, reached := range map[string]string{"gate": "QUEUED", "push": "GATE_PASSED", "answer": "GATE_PASSED", "readback": "PUBLISHED"} {
		t.Run(stage, func(t *testing.T) {
			t.Parallel()
			repo := publishRepo(t)
			publishing := publishHeldAt(repo, stage)
			publishing.killGroup()
			queue := publishQueueID(publishing.wait().stderr)
			repo.write("../at", "")
			repo.eventually("the log to show it queued", func() bool { return strings.Contains(repo.pncc("log").stdout, "QUEUED") })
			if pushed := repo.git("ls-remote", "origin") != ""; pushed != (stage == "answer" || stage == "readback") {
				t.Fatalf("the remote has refs: %v", pushed)
			}

			repo.pncc("publish", "--json").exits(0).says("resuming "+queue+" from "+reached).
				has("receipt.publication.id="+queue, "receipt.publication.state=PUBLISHED_VERIFIED")
			publishLeavesNoClone(repo)
			repo.pncc("verify", "--strict", "--clone", "../remote.git").exits(0)
		})
	}
}

// The outcome is on disk, and the write of the receipt is refused.
func TestPublishClosesWithTheOutcomeItHas(t *testing.T) {
	t.Parallel()
	repo := publishRepo(t)
	repo.pncc("check").exits(0)
	repo.write(".git/hooks/reference-transaction", `#!/bin/sh
while read -r old new ref; do
	case $1:$ref in prepared:refs/pncc/open/*) ! git cat-file -e "$new:receipt.json" 2>/dev/null || exit 1 ;; esac
done
`)
	session := repo.pncc("publish", "--json").exits(1).says("PUBLISHED_VERIFIED").has("receipt=null").field("session")
	repo.sh("rm .git/hooks/reference-transaction")
	repo.pncc("publish", "--json").exits(0).has("session="+session, "receipt.publication.state=PUBLISHED_VERIFIED")
	repo.pncc("verify", "--json", "--clone", "../remote.git").exits(0).has("sessions=2")
	repo.ran(2)
}

func TestPublishSendsTheReceiptThatAKillKeptBack(t *testing.T) {
	t.Parallel()
	repo := publishRepo(t)
	publishing := publishHeldAt(repo, "receipt")
	publishing.killGroup()
	publishing.wait()
	repo.write("../at", "")
	repo.pncc("verify", "--json", "--clone", "../remote.git").has("sessions=1")
	repo.pncc("publish", "--json").exits(0).has("replayed=true")
	repo.pncc("verify", "--json", "--clone", "../remote.git").has("sessions=2")
	repo.ran(2)
}

func TestPublishRemovesItsCloneAfterSignal(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			repo := publishRepo(t)
			publishing := publishHeldAt(repo, "readback")
			if err := publishing.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			queue := publishQueueID(publishing.wait().exits(128 + int(signal)).stderr)
			publishLeavesNoClone(repo)
			repo.pncc("inspect", "--json", queue).has("verdict=QUEUED")
		})
	}
}

// Plain Git and SHA-256, with no code of ours, give a stranger the digest of
// the gate.
func TestPublishGateDigestByHand(t *testing.T) {
	t.Parallel()
	repo := publishRepo(t)
	published := repo.pncc("publish", "--json").exits(0)
	repo.sh("git clone -q ../remote.git ../fresh && git -C ../fresh fetch -q origin 'refs/pncc/ledger/*:refs/pncc/ledger/*'")
	fresh := repo.at("fresh")
	sum := func(parts ...string) string {
		var preimage []byte
		for _, part := range parts {
			preimage = append(binary.BigEndian.AppendUint64(preimage, uint64(len(part))), part...)
		}
		return fmt.Sprintf("%x", sha256.Sum256(preimage))
	}
	report := fresh.pncc("report", "--json").exits(0)
	id, session := report.field("publication.gate.receipts.0.receipt"), report.field("publication.gate.receipts.0.session")
	bytes := fresh.command("git", "cat-file", "blob", id).start().wait().exits(0).stdout
	head := fresh.git("rev-parse", "HEAD")
	policy := sum("pncc.policy/1", publishPolicy, "")
	gate := fmt.Sprintf(`{"branch":"main","own_policy_sha256":%[2]q,"policy":%[1]q,"policy_sha256":%[2]q,`+
		`"receipts":[{"check":"test","receipt":%[3]q,"session":%[4]q}]}`, head, policy, id, session)
	published.has("receipt.publication.gate_sha256=" + sum("pncc.gate/2", head, gate, bytes))

	// verify recomputes it too, so it misses a receipt that the gate relied on.
	fresh.pncc("verify").exits(0)
	check, session := fresh.pncc("inspect", "--json", id).field("session"), published.field("session")
	if check[:2] == session[:2] {
		t.Skip("the check and the publication happen to share a shard")
	}
	fresh.git("update-ref", "-d", "refs/pncc/ledger/"+check[:2])
	fresh.pncc("verify", "--json").exits(1).has("problems.0.code=GATE_MISMATCH", "problems.0.session="+session)
	fresh.pncc("report", "--json").exits(1).has("code=GATE_MISMATCH")
}

const publishPassword = "canary-pa55word"

// publishServer serves the world's bare repositories by smart HTTP on
// loopback, to one login, and returns its host and port.
func publishServer(world place) string {
	program, err := exec.LookPath("git")
	if err != nil {
		world.t.Fatal(err)
	}
	backend := &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Dir: world.root,
		Env: append([]string{"GIT_PROJECT_ROOT=" + world.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=dev"}, world.env...),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "dev" || password != publishPassword {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	world.t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestPublishUsesTheUsersLogin(t *testing.T) {
	t.Parallel()
	for name, login := range map[string]string{
		"in the URL":                 `git remote set-url origin "http://dev:$PASSWORD@$HOST/remote.git"`,
		"from a repository's helper": `git config credential.helper "!f() { echo username=dev; echo password=$PASSWORD; }; f"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := publishRepo(t)
			host := publishServer(repo)
			repo.git("remote", "set-url", "origin", "http://dev:"+publishPassword+"-stale@"+host+"/remote.git")
			refused := repo.pncc("publish", "--json").exits(1).has("code=REMOTE_UNAVAILABLE")

			repo.git("remote", "set-url", "origin", "http://"+host+"/remote.git")
			repo.with("HOST="+host, "PASSWORD="+publishPassword).sh(login)
			published := repo.pncc("publish", "--json").exits(0).has("session=" + refused.field("session"))
			repo.ran(2)
			report := repo.pncc("report", "--json").exits(0).has("publication.remote=http://" + host + "/remote.git")

			stored := repo.sh("git cat-file --batch-all-objects --batch; git for-each-ref; find .git/pncc -type f -exec cat {} +")
			for _, text := range []string{refused.String(), published.String(), report.String(), stored} {
				if strings.Contains(text, publishPassword) {
					t.Errorf("the password is in %q", text)
				}
			}
		})
	}
}

// A submodule that is named relative to the remote needs the same login.
func TestPublishLogsInForSubmodules(t *testing.T) {
	t.Parallel()
	repo := publishRepo(t)
	host := publishServer(repo)
	repo.git("remote", "set-url", "origin", "http://dev:"+publishPassword+"@"+host+"/remote.git")
	repo.sh("git clone -q --bare . ../library.git && git submodule -q add ../library.git && git commit -qm Library")
	repo.pncc("publish").exits(0)
}
