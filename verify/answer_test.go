package verify

import (
	"fmt"
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/tamper"
	"example.com/git-pncc/objects"
)

func TestWhetherACheckHasPassed(t *testing.T) {
	m := newTeam(t)
	const policy = "version = 2\ntrust.signers = 'signers'\ngate.require = ['test']\n" +
		"[check.test]\neach = '/*/'\nrun = 'x'\nsigners = ['ci', 'lead']\n"
	// Each case is one member. A step is who ran it and its exit status, with "!" if
	// that supersedes the step before, or else who revoked that one.
	cases := []struct {
		steps  string
		state  CheckState
		passes int
		code   objects.Code
	}{
		{"", StateMissing, 0, objects.CheckMissing},
		{"ci:0", StatePassed, 1, ""},
		{"ci:0 lead:0 dev:0", StatePassed, 2, ""},
		{"ci:1", StateFailed, 0, objects.CheckFailed},
		{"ci:127", StateMissing, 0, objects.CheckMissing},
		{"ci:127 lead:0", StatePassed, 1, ""},
		{"ci:0 lead:1", StateDisputed, 0, objects.ReceiptConflict},
		{"ci:0 lead:1!", StateFailed, 0, objects.CheckFailed},
		{"ci:1 lead:0!", StatePassed, 1, ""},
		{"dev:0", StateMissing, 0, objects.UntrustedReceipt},
		{"ci:0 dev:1!", StatePassed, 1, ""},
		{"ci:0 lead", StateMissing, 0, objects.CheckMissing},
		{"ci:0 dev", StatePassed, 1, ""},
	}
	files := tamper.Files{}
	for i := range cases {
		files[fmt.Sprintf("%02d/file", i)] = ""
	}
	commit := m.commit(policy, files)
	for i, c := range cases {
		var last *Session
		for step := range strings.FieldsSeq(c.steps) {
			person, status, isRun := strings.Cut(step, ":")
			if !isRun {
				m.revoke(person, last.Request.Key, last.ID)
				continue
			}
			var supersedes []objects.SessionID
			if strings.HasSuffix(status, "!") {
				supersedes = append(supersedes, last.ID)
			}
			var exitCode int
			must(fmt.Sscanf(status, "%d", &exitCode))
			last = m.check(person, commit, fmt.Sprintf("test:%02d", i), "", exitCode, supersedes...)
		}
	}
	terms := must(m.reader(commit).Policy.Terms(m.store.Repo, Change{Tip: commit, TipOnly: true}))
	standings := must(terms.Assess(m.store, m.tips().Ledger)).Standings
	for i, c := range cases {
		s := standings[i]
		var code objects.Code
		if s.Problem != nil {
			code = s.Problem.Code
		}
		if s.Answer.State != c.state || len(s.Answer.Passes) != c.passes || code != c.code || (s.Pass == nil) != (code != "") {
			t.Errorf("%q: %s with %d passes and %q, want %+v", c.steps, s.Answer.State, len(s.Answer.Passes), code, c)
		}
	}
}

func TestFoldKeepsFailuresAndTheFirstFewOfTheRest(t *testing.T) {
	// A letter is a member that is missing, or has failed, or a plain check that is missing.
	for letters, want := range map[string]string{
		"mmmm": "mmmm", "mmmmm": "mmm+2", "mfmfmfmfmf": "mfmfmf+2ff", "ppppp": "ppppp",
	} {
		var findings []Finding
		for _, letter := range letters {
			code := map[rune]objects.Code{'m': objects.CheckMissing, 'p': objects.CheckMissing, 'f': objects.CheckFailed}[letter]
			f := Finding{Refusal: objects.Refuse(code, "%c", letter)}
			if letter != 'p' {
				f.family = family{check: "t"}
			}
			findings = append(findings, f)
		}
		got := ""
		for _, f := range Fold(findings) {
			got += strings.NewReplacer("the same goes for ", "+", ` more members of check "t"`, "").Replace(f.Cause)
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", letters, got, want)
		}
	}
}
