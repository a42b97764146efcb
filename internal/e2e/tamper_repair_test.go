package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/tamper"
)

// edited replaces text in one file, and leaves every hash as it was.
func (s *tamperSite) edited(name, old, replacement string) tamper.Files {
	s.t.Helper()
	if !strings.Contains(s.files[name], old) {
		s.t.Fatalf("%s has no %s: %s", name, old, s.files[name])
	}
	return s.files.With(name, strings.Replace(s.files[name], old, replacement, 1))
}

// runsAgain requires a new attempt that then replays, and a ledger that verifies.
func (s *tamperSite) runsAgain() {
	s.t.Helper()
	s.pncc(s.run...).exits(0).has("replayed=false")
	s.pncc(s.run...).exits(0).has("replayed=true")
	s.ran(2)
	s.pncc("verify", "--json").exits(0).has("ok=true")
}

func TestTamperLaterFormat(t *testing.T) {
	t.Parallel()
	s := newTamperSite(t, "job", false)
	for _, name := range []string{"request.json", "journal/000002.json", "receipt.json", "binding.json"} {
		s.forge(s.edited(name, `/1"`, `/4","seal":1.5`))
		s.refused(name, "FORMAT_TOO_NEW")
	}
	s.pncc(s.run...).says("upgrade git-pncc")
}

func TestTamperExtIsAccepted(t *testing.T) {
	t.Parallel()
	s := newTamperSite(t, "job", false)
	for name, next := range map[string]string{"request.json": "fingerprint", "journal/000002.json": "prev", "receipt.json": "fingerprint", "binding.json": "fingerprint"} {
		s.files = s.edited(name, `"`+next+`":`, `"ext":{"later":[1,"é"]},"`+next+`":`)
	}
	s.forge(s.files.Fitted(tamper.FitAll, s.format(), ""))
	s.pncc(s.run...).exits(0).has("replayed=true", "receipt.ext.later.1=é")
	s.pncc("verify").exits(0)
}

// A session that is consistent in itself is still compared with its commit.
func TestTamperWrongTree(t *testing.T) {
	t.Parallel()
	s := newTamperSite(t, "job", false)
	lie := strings.NewReplacer(s.git("rev-parse", "HEAD^{tree}"), s.git("rev-parse", "HEAD~^{tree}"))
	for name, content := range s.files {
		s.files[name] = lie.Replace(content)
	}
	s.forge(s.files.Fitted(tamper.FitAll, s.format(), ""))
	s.pncc(s.run...).exits(125).has("code=RECEIPT_MISMATCH")
	s.pncc("verify", "--json").exits(1).has("problems.0.code=RECEIPT_MISMATCH")
}

func TestTamperPartialBinding(t *testing.T) {
	t.Parallel()
	s := newTamperSite(t, "job", false)
	for how, files := range map[string]tamper.Files{
		"no binding": s.files.Without("binding.json"), "no receipt": s.files.Without("receipt.json"),
		"neither": s.files.Without("receipt.json", "binding.json"), "half a binding": s.files.With("binding.json", s.files["binding.json"][:99]),
	} {
		s.forge(files)
		before := s.git("for-each-ref")
		s.refused(how, "BINDING_PARTIAL")
		s.pncc("recover", "--json", "job").exits(1).has("code=BINDING_PARTIAL")
		if s.git("for-each-ref") != before {
			t.Fatalf("%s: a refusal has moved a ref", how)
		}
	}
}

// A journal that ends in DORMANT is no receipt, and recover makes none of it.
func TestTamperUnprovenClosure(t *testing.T) {
	t.Parallel()
	s := newTamperSite(t, "", true)
	s.forge(s.files.Without("receipt.json"))
	s.pncc("inspect", "--json", s.session).has("verdict=UNPROVEN", "receipt=null")
	s.pncc("recover", "--json").exits(1).has("code=CLOSURE_UNPROVEN")
	s.pncc(s.run...).exits(125).has("code=CLOSURE_UNPROVEN")
	s.ran(1)
}

func TestTamperRevokeUnblocksAnInvalidSession(t *testing.T) {
	t.Parallel()
	tamperEverywhere(t, func(s *tamperSite, _ int) {
		// The key's first 16 digits still fit the session, and the mark must not follow the others.
		s.forge(s.edited("request.json", s.key, s.key[:16]+strings.Repeat("0", 48)))
		advice := s.pncc(s.run...).exits(125).field("message")
		_, command, _ := strings.Cut(advice, "git pncc revoke ")
		if s.path == "" {
			s.pncc("revoke", "--json", s.session).exits(1).has("code=NOT_FOUND")
		}
		s.pncc(append([]string{"revoke", "--json"}, strings.Fields(command)...)...).exits(0).has("session=" + s.session)
		s.pncc("verify", "--json").exits(0).has("warnings.0.code=RECORD_INVALID")
		s.runsAgain()
	})
}

func TestTamperRevokeUnblocksADamagedMark(t *testing.T) {
	t.Parallel()
	s := newTamperSite(t, "job", false)
	s.pncc("revoke", "job", "--reason", "wrong database").exits(0)
	marks := s.ref + ":" + filepath.Dir(s.path) + "/marks"
	name := s.git("ls-tree", "--name-only", marks)
	mark := strings.Replace(s.git("cat-file", "-p", marks+"/"+name), "wrong", "right", 1)
	s.fastImport(tamper.Files{name: mark}.Commit(s.ref, s.ref+"^0", filepath.Dir(s.path)+"/marks"))
	s.refused("an edited mark", "RECORD_INVALID")
	s.pncc("revoke", "job").exits(0)
	s.replays() // what the damaged mark said counts for nothing
	s.pncc("verify").exits(0)
}

func TestTamperRevokeUnblocksABrokenOpenRef(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"ref emptied", "commit deleted"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			s := newTamperSite(t, "job", true)
			s.loosen()
			if how == "commit deleted" {
				s.replace(s.objectFile(s.tip), nil)
			} else if usesReftable() {
				t.Skip("it is about loose ref files")
			} else {
				s.replace(filepath.Join(s.dir, ".git", s.ref), []byte{})
			}
			s.pncc("recover", "--json").exits(1).has("code=OBJECT_CORRUPT", "problems.0.session="+s.session)
			s.pncc("revoke", "job").exits(0)
			s.runsAgain()
			s.git("gc", "--quiet") // Git's own commands work again too
			s.pncc("verify", "--strict").exits(0)
		})
	}
}

// Only the shard's history can tell of a session that is gone, or rewritten whole.
func TestTamperStrictFindsWhatTheLedgerLost(t *testing.T) {
	t.Parallel()
	s := newTamperSite(t, "job", false)
	for _, files := range []tamper.Files{{}, s.edited("request.json", `"program":"sh"`, `"program":"ksh"`).Fitted(tamper.FitAll, s.format(), "")} {
		s.forge(files)
		s.pncc("verify").exits(0)
		s.pncc("verify", "--json", "--strict").exits(1).has("problems.0.code=LEDGER_REWRITTEN", "problems.0.session="+s.session)
	}
}

// Each forgery is larger than the memory that the process may have.
func TestTamperLimitsUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	const limit = "ulimit -d 120000 && ulimit -s 512 && GOMAXPROCS=2 " // each thread's stack counts too
	s := newTamperSite(t, "job", false)
	// Without GORACE, the detector's failure to start is not filed as a race.
	if s.command("sh", "-c", limit+"GORACE= git pncc verify").start().wait().exit != 0 {
		t.Skip("this build cannot run under the cap at all, as with the race detector")
	}
	zeros := func(kibibytes int) string {
		return fmt.Sprintf("dd if=/dev/zero bs=1024 count=%d 2>/dev/null | git -c core.compression=1 hash-object -w --stdin\n", kibibytes)
	}
	events := func(n int, blobs ...string) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, "M 100644 %s %s/journal/%06d.json\n", blobs[i%len(blobs)], s.path, i+1)
		}
		return b.String()
	}
	var large strings.Builder // a blob that is repeated is read, and counted, only once
	for i := range 17 {
		large.WriteString(zeros(1024 - i))
	}
	for what, files := range map[string]string{
		"record":  "M 100644 " + s.sh(zeros(128<<10)) + " " + s.path + "/receipt.json\n",
		"session": events(1000, strings.Fields(s.sh(large.String()))...),
		"events":  events(10_001, s.sh(zeros(0))),
	} {
		s.fastImport(s.commit(s.ref, s.files) + files)
		for _, args := range [][]string{s.run, {"inspect", "--json", "job"}, {"verify", "--json"}} {
			end := s.command("sh", append([]string{"-c", limit + `exec git pncc "$@"`, "sh"}, args...)...).start().wait()
			if end.exit == 0 || !strings.Contains(end.stdout, `"LIMIT_EXCEEDED"`) {
				t.Fatalf("the limit of a %s: %v", what, end)
			}
		}
	}
	s.ran(1)
}
