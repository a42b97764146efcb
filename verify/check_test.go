package verify

import (
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/tamper"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

const keyedPolicy = `version = 2
[trust]
signers = "signers"
[check.lint]
run = "lint"
[check.test]
run = "test"
paths = ["/src/", "!*.md"]
setup = "install"
setup_paths = ["lock", "!old"]
keep = ["a", "b"]
env.A = "1"
tools.go = "go1"
`

func TestWhatIsInTheKeyOfAVersion2Check(t *testing.T) {
	m := newTeam(t)
	files := tamper.Files{"src/a.go": "a", "src/a.md": "a", "docs/b": "b", "lock": "1"}
	keyOf := func(policy string, files tamper.Files) objects.Key {
		commit := m.commit(policy, files)
		return must(m.reader(commit).Policy.Plan(m.store.Repo, commit).Checks("test"))[0].Key()
	}
	base := keyOf(keyedPolicy, files)
	for _, edit := range []struct {
		old, new string
		inKey    bool
	}{
		{`"test"`, `"test -v"`, true},
		{`"install"`, `"install -f"`, true},
		{`"1"`, `"2"`, true},
		{`"go1"`, `"go2"`, true},
		{`["a", "b"]`, `["a"]`, true},
		{`["lock", "!old"]`, `["!old", "lock"]`, true},
		{"keep", "platforms = ['linux/s390x']\nkeep", true},
		{`["a", "b"]`, `["/b/", "a", "./a"]`, false},
		{`["/src/", "!*.md"]`, `["*.go"]`, false},
		{"keep", "needs = ['lint']\nexclusive = true\nsigners = ['ci']\ntimeout = '1m'\nkeep", false},
	} {
		if changed := keyOf(strings.Replace(keyedPolicy, edit.old, edit.new, 1), files) != base; changed != edit.inKey {
			t.Errorf("with %s in place of %s, the key changes: %t", edit.new, edit.old, changed)
		}
	}
	for path, inKey := range map[string]bool{
		"src/a.go": true, "lock": true, ".gitattributes": true, "src/a.md": false, "docs/b": false, "docs/.gitignore": false,
	} {
		if changed := keyOf(keyedPolicy, files.With(path, "other")) != base; changed != inKey {
			t.Errorf("with another %s, the key changes: %t", path, changed)
		}
	}
}

func TestTheFilesOfACheckAreATreeThatGitWouldMake(t *testing.T) {
	m := newTeam(t)
	held := tamper.Files{"src/a.go": "a", "lock": "1"}
	commit := m.commit(keyedPolicy, held.With("src/a.md", "a"))
	m.git(held.Commit("refs/heads/held", "", ""), "fast-import", "--quiet", "--date-format=now")
	want := map[string]objects.ID{"test": must(m.store.Repo.Resolve("held")).Tree, "lint": commit.Tree}
	for _, check := range m.reader(commit).Policy.Plan(m.store.Repo, git.Commit{Commit: commit.Commit}).All() {
		if s := check.Semantics(); s.Files != want[check.Name] || s.Tree != "" {
			t.Errorf("%s has %+v, want the files %s", check.Name, s, want[check.Name])
		}
	}
}

func TestAPolicyThatCouldNotJudgeTheNextChangeIsRefusedWithItsPlace(t *testing.T) {
	m := newTeam(t)
	const gate = "[gate]\nrequire = ['test']\n"
	files := tamper.Files{"src/a.go": "a", "lock": "1"}
	for want, commit := range map[string]git.Commit{
		`.pncc.toml:8:10: the check "test" has no files`: m.commit(keyedPolicy+gate, files.Without("src/a.go")),
		`.pncc.toml:14:12: "cj" has no key in signers`:   m.commit(keyedPolicy+"signers = ['cj']\n", files),
		`.pncc.toml:3:19: "lad" has no key in signers`:   m.commit(strings.Replace(keyedPolicy, "signers =", "admins = ['lead', 'lad']\nsigners =", 1), files),
	} {
		if err := CheckPolicy(m.store.Repo, commit); codeOf(err) != objects.PolicyInvalid || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if err := CheckPolicy(m.store.Repo, m.commit(keyedPolicy+"signers = ['ci']\n"+gate, files)); err != nil {
		t.Error(err)
	}
}

const ciPolicy = `version = 2
[check.test]
run = "test"
[check.e2e]
run = "e2e"
platforms = ["linux/amd64", "darwin/arm64"]
signers = ["ci"]
[gate]
require = ["e2e"]
[trust]
signers = "signers"
`

func TestTheGateWantsAPassOnEachPlatformFromTheChecksOwnSigners(t *testing.T) {
	m := newTeam(t)
	commit := m.commit(ciPolicy, tamper.Files{})
	want := func(after string, code objects.Code) {
		t.Helper()
		report, _, err := m.reader(commit).Gate(m.tips().Ledger, Change{Tip: commit, TipOnly: true})
		if err != nil || codeOf(report.Err()) != code {
			t.Fatalf("after %s: %v, %v; want %q", after, report.Err(), err, code)
		}
	}
	m.check("ci", commit, "e2e", "linux/amd64", 0)
	want("a pass on one platform", objects.CheckMissing)
	m.check("ci", commit, "e2e", "darwin/arm64", 127)
	want("a missing program", objects.CheckMissing)
	m.check("dev", commit, "e2e", "darwin/arm64", 0)
	want("another signer's pass", objects.UntrustedReceipt)
	pass := m.check("ci", commit, "e2e", "darwin/arm64", 0)
	want("a pass on both", "")
	m.check("dev", commit, "e2e", "darwin/arm64", 1, pass.ID)
	want("another signer's failure, which supersedes the pass", "")
	m.revoke("dev", pass.Request.Key, pass.ID)
	want("another signer's revocation", "")
	m.revoke("ci", pass.Request.Key, pass.ID)
	want("a revocation", objects.UntrustedReceipt)
}
