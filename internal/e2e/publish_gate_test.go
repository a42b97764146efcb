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
	repo := publishRepo(t)
	stale := repo.pncc("check", "--json").exits(0)
	repo.sh("echo more >>README && git commit -qam More")
	session := repo.pncc("publish", "--json").exits(0).field("session")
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
	redigest := func(g *objects.Gate) {
		parts := []string{string(g.PolicySHA256), repo.git("rev-parse", "HEAD")}
		for _, r := range g.Receipts {
			parts = append(parts, r.Check, repo.command("git", "cat-file", "blob", string(r.Receipt)).start().wait().stdout)
		}
		g.SHA256 = objects.Sum(objects.LabelGate, parts...)
	}
	for want, lie := range map[string]func(*objects.Gate){
		"gate_sha256 does not follow":       func(g *objects.Gate) { g.SHA256 = g.PolicySHA256 },
		"policy is not that of the commit":  func(g *objects.Gate) { g.PolicySHA256 = objects.Sum(objects.LabelPolicy, "", ""); redigest(g) },
		"no receipt for the required check": func(g *objects.Gate) { g.Receipts = nil; redigest(g) },
		"is for other content": func(g *objects.Gate) {
			g.Receipts[0].Session, g.Receipts[0].Receipt = objects.SessionID(stale.field("checks.0.session")), objects.ID(stale.field("checks.0.receipt_id"))
			redigest(g)
		},
	} {
		target, err := reader.Resolve(session)
		if err != nil {
			t.Fatal(err)
		}
		lie(target.Named.Journal.Find(objects.GatePassed).Data.Gate)
		if _, err := reader.ProveGate(tips, target.Named); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
