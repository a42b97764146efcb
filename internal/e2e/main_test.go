package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	// The tests run a binary, not these packages; importing them makes the test
	// cache notice when they change.
	_ "example.com/git-pncc/internal/cli"
)

// binDir holds the binary under test, and projectDir is the checkout.
var binDir, projectDir string

func TestMain(m *testing.M) {
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (status int, err error) {
	if projectDir, err = filepath.Abs("../.."); err != nil {
		return 0, err
	}
	if binDir, err = os.MkdirTemp("", "pncc-bin-"); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	if err := os.Chmod(binDir, 0o755); err != nil { // some tests drop privileges
		return 0, err
	}
	if err := build(binDir); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// build puts a git-pncc into dir.
func build(dir string, flags ...string) error {
	cmd := exec.Command("go", append(append([]string{"build", "-buildvcs=false", "-o", filepath.Join(dir, "git-pncc")}, flags...), ".")...)
	cmd.Dir = projectDir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}

// isolate makes root a home with a Git identity, and returns an environment
// that has nothing of the machine's but its PATH. Checks get $WORK, $PROJECT and $TEST_*.
func isolate(root string) ([]string, error) {
	home, tmp := filepath.Join(root, "home"), filepath.Join(root, "tmp")
	for _, dir := range []string{home, tmp} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
	}
	config := "[user]\n\tname = Dev\n\temail = dev@example.com\n[init]\n\tdefaultBranch = main\n[advice]\n\tdetachedHead = false\n" +
		"[pncc]\n\tpass-env = WORK PROJECT TEST_*\n"
	env := []string{
		"PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + tmp,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_CEILING_DIRECTORIES=" + root, "GIT_EDITOR=true", "LC_ALL=C",
		"WORK=" + root, "PROJECT=" + projectDir,
	}
	for ours, gits := range map[string]string{"PNCC_TEST_OBJECT_FORMAT": "GIT_DEFAULT_HASH", "PNCC_TEST_REF_FORMAT": "GIT_DEFAULT_REF_FORMAT", "GORACE": "GORACE"} {
		if value := os.Getenv(ours); value != "" {
			env = append(env, gits+"="+value)
		}
	}
	return env, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o666)
}

func usesReftable() bool { return os.Getenv("PNCC_TEST_REF_FORMAT") == "reftable" }

func usesSHA256() bool { return os.Getenv("PNCC_TEST_OBJECT_FORMAT") == "sha256" }
