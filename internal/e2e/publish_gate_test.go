package e2e

import (
	"strings"
	"testing"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A journal can be whole and still lie about its gate. Each lie is told of a
// real publication, with a digest that adds up wherever the liar could make it.
func TestPublishGateThatLiesIsFoundOut(t *testing.T) {
	t.Parallel()
	t.Run("format 2", func(t *testing.T) {
		repo := publishRepo(t)
		repo.sh("git tag start && echo more >>README && git commit -qam More")
		session := repo.pncc("publish", "--json").exits(0).field("session")
		tellLies(t, repo, session, "lacks a receipt that counts", "lacks a receipt that counts")
	})
	t.Run("format 1", func(t *testing.T) {
		world := newWorld(t).with("GIT_DEFAULT_HASH=sha1")
		repo := world.at("project")
		world.git("clone", "-q", "--mirror", projectDir+"/internal/e2e/testdata/compat-v1.bundle", repo.dir)
		session := repo.pncc("report", "--json").exits(0).field("publication.receipt.session")
		tellLies(t, repo, session, "no receipt for the required check", "is for other content")
	})
}

// tellLies takes the words with which a missing receipt, and one for the content of the tag "start", are refused.
func tellLies(t *testing.T, repo place, session, missing, stale string) {
	opened, err := git.OpenAt(repo.dir)
	if err != nil {
		t.Fatal(err)
	}
	reader := verify.Reader{Store: refs.NewStore(opened)}
	defer reader.Store.Close()
	tips, err := reader.Store.Tips()
	if err != nil {
		t.Fatal(err)
	}
	const badSum = "gate_sha256 does not follow"
	start := objects.ID(repo.git("rev-parse", "start^{commit}"))
	for _, lie := range []struct {
		want string
		tell func(*objects.Gate, *objects.Request)
	}{
		{badSum, func(g *objects.Gate, _ *objects.Request) { g.SHA256 = g.PolicySHA256 }},
		{"policy is not that of the commit", func(g *objects.Gate, _ *objects.Request) { g.PolicySHA256 = g.SHA256 }},
		{missing, func(g *objects.Gate, _ *objects.Request) { g.Receipts = nil }},
		{stale, func(_ *objects.Gate, r *objects.Request) { r.StartHead = start }},
	} {
		target, err := reader.Resolve(session)
		if err != nil {
			t.Fatal(err)
		}
		gate, request := target.Named.Journal.Find(objects.GatePassed).Data.Gate, target.Named.Request
		lie.tell(gate, request)
		var receipts [][]byte
		for _, r := range gate.Receipts {
			receipts = append(receipts, []byte(repo.command("git", "cat-file", "blob", string(r.Receipt)).start().wait().stdout))
		}
		if lie.want != badSum {
			if gate.SHA256, err = gate.Sum(request.StartHead, receipts); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := reader.ProveGate(tips, target.Named); err == nil || !strings.Contains(err.Error(), lie.want) {
			t.Errorf("want %q, got %v", lie.want, err)
		}
	}
}
