package trust

import (
	"path"
	"strings"
	"testing"
	"time"
	"unicode"

	"example.com/git-pncc/objects"
)

// agree checks our verdict on a signature, and that ssh-keygen's is the same.
// An empty cause means that the signer is accepted as principal.
func agree(t *testing.T, signers string, armored []byte, principal, cause string) {
	t.Helper()
	s, err := ParseSigners("signers", []byte(signers))
	if err != nil {
		t.Fatal(err)
	}
	// OpenSSH counts whole seconds.
	got, err := s.Accept(must(Verify(message, armored)), noon.Add(time.Second/2))
	if cause != "" {
		wantRefusal(t, err, objects.UntrustedReceipt, cause)
	} else if err != nil || got != principal {
		t.Errorf("got %q, %v; want %q", got, err, principal)
	}
	if allowed := opensshAllows(t, signers, principal, armored); allowed != (cause == "") {
		t.Errorf("ssh-keygen allows it: %v", allowed)
	}
}

var lines = []struct{ text, principal, cause string }{
	{`dev KEY`, "dev", ""},
	{"\t dev\t \tKEY", "dev", ""},
	{`dev,lead KEY`, "dev", ""},
	{`"Dev One,lead" KEY`, "Dev One", ""},
	{`!old@example.com,*@example.com KEY`, "*@example.com", ""},
	{`dev,!d* KEY`, "dev", "name nobody"},
	{`!dev KEY`, "dev", "name nobody"},
	{`dev OTHER`, "dev", "is not in signers"},
	{`# dev KEY`, "dev", "is not in signers"},
	{`dev cert-authority KEY`, "dev", "is not in signers"},

	{`dev namespaces="git-pncc" KEY`, "dev", ""},
	{`dev NameSpaces="a b,git,git-p?cc" KEY`, "dev", ""},
	{`dev namespaces="g*c*,!git" KEY`, "dev", ""},
	{`dev namespaces="git" KEY`, "dev", "signers:1: its namespaces"},
	{`dev namespaces="git, git-pncc" KEY`, "dev", "namespaces"},
	{`dev namespaces="GIT-PNCC" KEY`, "dev", "namespaces"},
	{`dev namespaces="*,!git-*" KEY`, "dev", "namespaces"},
	{`dev namespaces="!git" KEY`, "dev", "namespaces"},
	{`dev namespaces="[g]it-pncc" KEY`, "dev", "namespaces"},
	{`dev namespaces="" KEY`, "dev", "namespaces"},

	{`dev valid-after="20260615" KEY`, "dev", ""},
	{`dev valid-after="202606151200Z" KEY`, "dev", ""},
	{`dev valid-after="20260615120001" KEY`, "dev", "valid from 2026-06-15T12:00:01Z"},
	{`dev valid-before="20260615120000z" KEY`, "dev", ""},
	{`dev valid-before="20260615115959UTC" KEY`, "dev", "valid until"},
	{`dev valid-before="20260615" KEY`, "dev", "valid until"},
	{`dev valid-after="20260101",namespaces="git-pncc",valid-before="20270101" KEY`, "dev", ""},
	{"old valid-before=\"20200101\" KEY\n\nlead OTHER\ndev KEY", "dev", ""},
}

func TestSignersAgreeWithOpenSSH(t *testing.T) {
	key := newKey(t)
	keys := strings.NewReplacer("KEY", publicLine(key), "OTHER", publicLine(newKey(t)))
	armored := opensshSign(t, key)
	for _, l := range lines {
		t.Run(l.text, func(t *testing.T) { agree(t, keys.Replace(l.text)+"\n", armored, l.principal, l.cause) })
	}
}

func TestCertificatesAgreeWithOpenSSH(t *testing.T) {
	authority, key := newKey(t), newKey(t)
	for _, c := range []struct{ line, issue, cause string }{
		{`dev cert-authority CA`, "-n dev", ""},
		{`d*,!deploy Cert-Authority CA`, "-n deploy,lead,dev", ""},
		{`dev cert-authority CA`, "-n dev -O force-command=true", ""},
		{`dev cert-authority CA`, "-n dev -V 20260615120000:20260615120001", ""},
		{`dev cert-authority CA`, "-n dev -V 20260615120001:20270101", "not yet valid"},
		{`dev cert-authority CA`, "-n dev -V 20260101:20260615120000", "expired"},
		{`dev cert-authority CA`, "-n dev -h", "not a user certificate"},
		{`dev cert-authority CA`, "-n lead", "no principal"},
		{`*,!dev cert-authority CA`, "-n dev", "no principal"},
		{`* cert-authority CA`, "", "no principal"},
		{`dev cert-authority,namespaces="git" CA`, "-n dev", "namespaces"},
		{`dev cert-authority,valid-before="20260101" CA`, "-n dev", "valid until"},
		{`dev CA`, "-n dev", "not a cert-authority"},
		{`dev KEY`, "-n dev", "not a cert-authority"},
		{`dev cert-authority KEY`, "-n dev", "not a cert-authority"},
		{`dev CERT`, "-n lead", ""},
	} {
		t.Run(c.line+" "+c.issue, func(t *testing.T) {
			cert := certify(t, authority, key, strings.Fields(c.issue)...)
			keys := strings.NewReplacer("CA", publicLine(authority), "KEY", publicLine(key), "CERT", publicLine(key+"-cert"))
			agree(t, keys.Replace(c.line)+"\n", opensshSign(t, cert), "dev", c.cause)
		})
	}
}

var badLines = []struct{ text, cause string }{
	{`KEY`, "no principal"},
	{`dev`, "must follow"},
	{`dev ssh-ed25519`, "must follow"},
	{`dev ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI`, "cut short"},
	{`dev ssh-ed25519 AAAA`, "cannot be read"},
	{`dev ssh-rsa BASE64`, "type is ssh-ed25519"},
	{`Dev One KEY`, `"One" is neither`},
	{`"dev KEY`, "quotes"},
	{`"" KEY`, "empty"},
	{`dev no-touch-required KEY`, `"no-touch-required" is neither`},
	{`dev namespace="git-pncc" KEY`, "is neither"},
	{`dev cert-authority="no" KEY`, "is neither"},
	{`dev cert-authority CERT`, "authority's own key"},
	{`dev namespaces=git-pncc KEY`, "double quotes"},
	{`dev namespaces="git-pncc KEY`, "double quotes"},
	{`dev namespaces="git-pncc,\" KEY`, "double quotes"},
	{`dev namespaces="git-pncc"x KEY`, "double quotes"},
	{`dev namespaces="git",namespaces="git-pncc" KEY`, "twice"},
	{`dev namespaces="git-pncc", KEY`, "comma"},
	{`dev namespaces="git-pncc" valid-after="20200101" KEY`, "must follow"},
	{`dev valid-after="2020-01-01" KEY`, "not a time"},
	{`dev valid-after="20201301" KEY`, "not a time"},
	{`dev valid-after="2020010112" KEY`, "not a time"},
	{`dev valid-before="00010101" KEY`, "not a time"},
	{`dev valid-after="20260615120000",valid-before="20260615120000" KEY`, "not later"},
	{"# keys\rdev KEY", "control character"},
	{"\rdev KEY", "control character"},
	{"\xff\xfed\x00e\x00v\x00", "UTF-8"},
}

func TestALineThatOpenSSHPassesOverIsRefusedByNumber(t *testing.T) {
	key := newKey(t)
	certify(t, key, key, "-n", "dev")
	public := publicLine(key)
	keys := strings.NewReplacer("KEY", public, "BASE64", strings.Fields(public)[1], "CERT", publicLine(key+"-cert"))
	armored := opensshSign(t, key)
	for _, l := range badLines {
		t.Run(l.text, func(t *testing.T) {
			line := keys.Replace(l.text) + "\n"
			_, err := ParseSigners("signers", []byte("dev "+public+"\n\n"+line))
			wantRefusal(t, err, objects.PolicyInvalid, "signers:3: ")
			wantRefusal(t, err, objects.PolicyInvalid, l.cause)
			if opensshAllows(t, line, "dev", armored) {
				t.Error("ssh-keygen allows it")
			}
		})
	}
}

func TestSignersReadTheSameHoweverTheFileWasSaved(t *testing.T) {
	key := newKey(t)
	sig := must(Verify(message, opensshSign(t, key)))
	line := "dev " + strings.TrimSuffix(publicLine(key), " dev's laptop")
	for _, text := range []string{
		line, line + "\r\n", "\ufeff" + line + " \n", "\ufeff# keys\r\n \r\n" + line + "\r\n\r\n",
		"\n\ufeff#old-" + line + "\n\ufeff" + line,
	} {
		if got, err := must(ParseSigners("signers", []byte(text))).Accept(sig, noon); got != "dev" {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestATimeWithoutAZoneIsUTCOnEveryMachine(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local = time.FixedZone("east", 9*60*60)
	if got := must(parseTime("202606151200")); !got.Equal(noon) {
		t.Errorf("got %v", got)
	}
}

// FuzzSigners checks that no file lets in a signer whom ssh-keygen keeps out.
func FuzzSigners(f *testing.F) {
	for _, l := range lines {
		f.Add(l.text)
	}
	for _, l := range badLines {
		f.Add(l.text)
	}
	key := newKey(f)
	keys := strings.NewReplacer("KEY", publicLine(key), "OTHER", publicLine(newKey(f)))
	armored := opensshSign(f, key)
	sig := must(Verify(message, armored))
	f.Fuzz(func(t *testing.T, text string) {
		text = keys.Replace(text)
		var principal string
		s, err := ParseSigners("signers", []byte(text))
		if err == nil {
			principal, err = s.Accept(sig, noon)
		}
		if r := objects.AsRefusal(err); r != nil {
			if r.Code == objects.SystemError || strings.ContainsFunc(r.Cause, unicode.IsControl) {
				t.Fatalf("%#v", r)
			}
		} else if !opensshAllows(t, strings.ReplaceAll("\n"+text, "\n\ufeff", "\n"), principal, armored) {
			t.Fatalf("accepted %q, whom ssh-keygen refuses", principal)
		}
	})
}

func FuzzPattern(f *testing.F) {
	for _, pattern := range []string{"", "*", "a*b?", "*ab*c", "a**", "?", "aab"} {
		for _, name := range []string{"", "a", "aab", "aabc", "abab"} {
			f.Add(pattern, name)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if strings.ContainsFunc(pattern+name, func(r rune) bool { return r > unicode.MaxASCII || strings.ContainsRune(`[\/`, r) }) {
			return // Only here does path.Match differ.
		}
		if got := matchPattern(pattern, name); got != must(path.Match(pattern, name)) {
			t.Fatalf("%q against %q: got %v", pattern, name, got)
		}
	})
}
