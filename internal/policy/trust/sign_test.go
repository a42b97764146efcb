package trust

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"example.com/git-pncc/objects"
)

// wantSigns checks that s signs as key, to our satisfaction and ssh-keygen's.
func wantSigns(t *testing.T, s Signer, key string) {
	t.Helper()
	armored, err := s.Sign(message)
	if err != nil {
		t.Fatalf("%+v: %#v", s, err)
	}
	agree(t, "dev "+publicLine(key)+"\n", armored, "dev", "")
}

func TestSignWithAKeyFile(t *testing.T) {
	key, scratch := newKey(t), t.TempDir()
	t.Setenv("HOME", filepath.Dir(key))
	t.Setenv("TMPDIR", scratch)
	for _, name := range []string{key, key + ".pub", "~/my key"} {
		wantSigns(t, Signer{Key: name}, key)
	}
	if left := must(os.ReadDir(scratch)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestSignWithAnAgent(t *testing.T) {
	startAgent(t)
	for _, key := range []string{newKey(t), newKey(t, "-t", "rsa", "-b", "2048")} {
		run(t, "ssh-add", key)
		if err := os.Remove(key); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{key + ".pub", publicLine(key), "key::" + publicLine(key)} {
			wantSigns(t, Signer{Key: name}, key)
		}
	}
	_, err := Signer{Key: publicLine(newKey(t))}.Sign(message)
	wantRefusal(t, err, objects.SigningFailed, "could not sign")
}

func TestSignTakesAnotherProgramsArmoring(t *testing.T) {
	key := newKey(t)
	program := writeFile(t, `#!/bin/sh
[ "$1 $2 $3 $4 $5" = "-Y sign -n git-pncc -f" ] || exit 1
ssh-keygen -Y sign -n "$4" -f "$6" <"$7" | awk '{ printf "%s\r\n", $0 }' >"$7.sig"
`)
	got, err := Signer{Key: key, Program: program}.Sign(message)
	if want := opensshSign(t, key); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestSignSaysWhyItFailed(t *testing.T) {
	key := newKey(t)
	script := func(body string) string { return writeFile(t, "#!/bin/sh\n"+body+"\n") }
	for _, c := range []struct {
		signer        Signer
		cause, detail string
	}{
		{Signer{}, "user.signingKey is not set", ""},
		{Signer{Key: key + "-absent"}, "could not sign", "my key-absent"},
		{Signer{Key: "~no-such-account/key"}, "no-such-account", ""},
		{Signer{Key: key, Program: "no-such-signing-program"}, "not found", ""},
		{Signer{Key: key, Program: script("echo vault is locked >&2; exit 1")}, "exit status 1", "vault is locked"},
		{Signer{Key: key, Program: script("exit 0")}, "message.sig", ""},
		{Signer{Key: key, Program: script(`echo junk >"$7.sig"`)}, "cannot be read", ""},
		{Signer{Key: key, Program: script(`ssh-keygen -Y sign -n git -f "$6" "$7"`)}, `namespace "git"`, ""},
		{Signer{Key: key, Program: script(`echo more >>"$7"; ssh-keygen "$@"`)}, "does not match", ""},
	} {
		_, err := c.signer.Sign(message)
		wantRefusal(t, err, objects.SigningFailed, c.cause)
		if r := objects.AsRefusal(err); r != nil && !strings.Contains(r.Detail, c.detail) {
			t.Errorf("the detail %q lacks %q", r.Detail, c.detail)
		}
	}
}

// The test runs itself again on a terminal, with other input on stdin, as in a
// pre-push hook on a desktop.
func TestSignAsksForAPassphraseOnTheTerminal(t *testing.T) {
	const input = "the hook's input\n"
	if key := os.Getenv("TEST_LOCKED_KEY"); key != "" {
		wantSigns(t, Signer{Key: key}, key)
		if rest := string(must(io.ReadAll(os.Stdin))); rest != input {
			t.Errorf("stdin is now %q", rest)
		}
		return
	}
	key := newKey(t, "-N", "open sesame", "-a", "1")
	// The shell takes the terminal as its own before stdin is replaced.
	cmd := exec.Command("sh", "-c", `exec env DISPLAY=none SSH_ASKPASS=false "$0" -test.run="$1" -test.timeout=1m <"$2"`,
		must(os.Executable()), t.Name(), writeFile(t, input))
	cmd.Env = append(os.Environ(), "TEST_LOCKED_KEY="+key)
	terminal := must(pty.Start(cmd))
	defer terminal.Close()
	screen := bufio.NewReader(terminal)
	prompt, _ := screen.ReadString(':')
	must(io.WriteString(terminal, "open sesame\n"))
	rest, _ := io.ReadAll(screen) // Linux ends a terminal's output with an error.
	if err := cmd.Wait(); err != nil || !strings.Contains(prompt, "passphrase") {
		t.Errorf("%v: %s%s", err, prompt, rest)
	}
}
