package check

import (
	"strings"
	"testing"
	"time"

	"example.com/git-pncc/internal/e2e/gittest"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session/journal"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// newTeam returns a policy with signers, and the authors dev, ci and a stranger. There
// is no author "", who therefore signs nothing.
func newTeam(t *testing.T) (*verify.Policy, map[string]journal.Author) {
	repo := gittest.New(t).Repo
	gittest.Sh(t, repo.Top, `for who in dev ci stranger; do ssh-keygen -q -t ed25519 -N '' -f .git/$who; done
		for who in dev ci; do echo "$who $(cat .git/$who.pub)"; done >signers
		cat >.pncc.toml <<-END
			trust.signers = "signers"
			check.any = {run = "x"}
			check.ci = {run = "x", signers = ["ci"]}
			check.foreign = {run = "x", platforms = ["aix/ppc64"]}
		END
		git add -A; git commit -qm Policy`)
	head, err := repo.Head()
	gittest.Must(t, err)
	rules, err := verify.LoadPolicy(repo, head)
	gittest.Must(t, err)
	authors := map[string]journal.Author{}
	t.Setenv("PNCC_SIGN", "true")
	for who := range strings.FieldsSeq("dev ci stranger") {
		t.Setenv("PNCC_SIGNING_KEY", repo.GitDir+"/"+who)
		signer, err := settings.Signer(repo)
		gittest.Must(t, err)
		authors[who] = journal.Author{Signer: signer}
	}
	return rules, authors
}

func closedBy(t *testing.T, author journal.Author, exitCode int) *verify.Session {
	s := &verify.Session{
		Request: &objects.Request{Platform: objects.ThisPlatform},
		Receipt: &objects.Receipt{Status: objects.Succeeded, ExitCode: exitCode, FinishedAt: objects.At(time.Now())},
		Stored:  &refs.Session{Receipt: objects.SHA1.Blob([]byte("a receipt"))},
	}
	if exitCode != 0 {
		s.Receipt.Status = objects.Failed
	}
	if author.Signer != nil {
		signature, err := author.Signer.Sign(s.Stored.Receipt.Data)
		gittest.Must(t, err)
		s.Stored.Signature = objects.SHA1.Blob(signature)
	}
	return s
}

func TestWhichReceiptsStayDrafts(t *testing.T) {
	rules, authors := newTeam(t)
	for _, c := range []struct {
		check, signer         string
		exitCode              int
		uncommitted, overPass bool
		// enters is for the receipt as it is, and rerun for dev, who finds it as a draft.
		enters, rerun bool
	}{
		{check: "any", signer: "dev", enters: true, rerun: true},
		{check: "any", signer: "", rerun: true},
		{check: "any", signer: "stranger", rerun: true},
		{check: "any", signer: "dev", uncommitted: true},
		{check: "any", signer: "dev", exitCode: 1},
		{check: "any", signer: "dev", exitCode: 1, overPass: true, enters: true},
		{check: "any", signer: "dev", exitCode: 1, overPass: true, uncommitted: true, enters: true},
		{check: "any", signer: "dev", exitCode: 127, overPass: true},
		{check: "any", signer: "stranger", exitCode: 1, overPass: true},
		{check: "ci", signer: "dev"},
		{check: "ci", signer: "dev", exitCode: 1, overPass: true},
		{check: "ci", signer: "ci", enters: true},
		{check: "foreign", signer: "dev"},
	} {
		check, _ := rules.Rules.Check(c.check)
		rule := draftRule{check: check, policy: rules, author: authors["dev"], uncommitted: c.uncommitted}
		s := closedBy(t, authors[c.signer], c.exitCode)
		if enters, rerun := rule.Enters(s, c.overPass), rule.WouldEnterNow(s); enters != c.enters || rerun != c.rerun {
			t.Errorf("%+v: enters is %t, and rerun is %t", c, enters, rerun)
		}
	}
}

func TestWhoSkipsACheck(t *testing.T) {
	rules, authors := newTeam(t)
	for _, c := range []struct{ check, author, want string }{
		{"any", "dev", ""},
		{"any", "", ""},
		{"ci", "ci", ""},
		{"ci", "dev", "only a pass from ci counts"},
		{"ci", "stranger", ""},
		{"ci", "", ""},
		{"foreign", "ci", "it must pass on aix/ppc64, and this is " + string(objects.ThisPlatform)},
	} {
		check, _ := rules.Rules.Check(c.check)
		if got := ruledOut(check, rules, authors[c.author]); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
