package trust

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/git-pncc/objects"
)

var message = []byte("a record\n")

// noon is when the tests' records were made.
var noon = time.Date(2026, 6, 15, 12, 0, 0, 0, time.UTC)

func TestMain(m *testing.M) {
	// No test may reach the developer's agent, or depend on how they are asked for passphrases.
	for _, name := range []string{"SSH_AUTH_SOCK", "SSH_ASKPASS_REQUIRE"} {
		if err := os.Unsetenv(name); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "TZ=UTC")
	cmd.Stdin = bytes.NewReader(message)
	return cmd
}

func run(t testing.TB, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := command(program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &stderr)
	}
	return out
}

func writeFile(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// newKey returns the path of a new private key, Ed25519 unless args say.
func newKey(t testing.TB, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my key")
	run(t, "ssh-keygen", append([]string{"-q", "-t", "ed25519", "-N", "", "-C", "dev's laptop", "-f", path}, args...)...)
	return path
}

func publicLine(key string) string {
	return strings.TrimSpace(string(must(os.ReadFile(key + ".pub"))))
}

// certify has authority certify key, and returns the certificate's path.
func certify(t testing.TB, authority, key string, args ...string) string {
	t.Helper()
	run(t, "ssh-keygen", append(append([]string{"-q", "-s", authority, "-I", "id"}, args...), key+".pub")...)
	return key + "-cert.pub"
}

func opensshSign(t testing.TB, key string, args ...string) []byte {
	t.Helper()
	return run(t, "ssh-keygen", append([]string{"-Y", "sign", "-n", namespace, "-f", key}, args...)...)
}

// opensshAccepts reports whether ssh-keygen exits with 0 for an operation on
// the signature.
func opensshAccepts(t testing.TB, operation string, armored []byte, args ...string) bool {
	t.Helper()
	args = append([]string{"-Y", operation, "-n", namespace, "-s", writeFile(t, string(armored))}, args...)
	err := command("ssh-keygen", args...).Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return err == nil
}

func opensshAllows(t testing.TB, signers, principal string, armored []byte) bool {
	t.Helper()
	return opensshAccepts(t, "verify", armored, "-f", writeFile(t, signers), "-I", principal,
		"-O", "verify-time="+noon.Format("20060102150405"))
}

// startAgent starts an ssh-agent for this test alone.
func startAgent(t *testing.T) {
	t.Helper()
	// t.TempDir can be too long for the name of a socket.
	dir := must(os.MkdirTemp("", "agent"))
	socket := filepath.Join(dir, "s")
	agent := exec.Command("ssh-agent", "-D", "-s", "-a", socket)
	stdout := must(agent.StdoutPipe())
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = agent.Process.Kill()
		_ = agent.Wait()
		_ = os.RemoveAll(dir)
	})
	must(bufio.NewReader(stdout).ReadString('\n')) // It speaks once it listens.
	t.Setenv("SSH_AUTH_SOCK", socket)
}

func wantRefusal(t testing.TB, err error, code objects.Code, cause string) {
	t.Helper()
	if r := objects.AsRefusal(err); r == nil || r.Code != code || r.Next == "" || !strings.Contains(r.Cause, cause) {
		t.Errorf("got %#v, want %s with %q", r, code, cause)
	}
}
