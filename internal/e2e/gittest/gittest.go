// Package gittest gives unit tests a real repository. Only tests import it.
package gittest

import (
	"os"
	"os/exec" //nolint:depguard // Tests set their repositories up with a shell.
	"path/filepath"
	"strings"
	"testing"

	"example.com/git-pncc/refs"
)

// New returns the store of a repository whose one commit has a README. For the
// rest of the test, the home and the temporary directory are its own.
func New(t *testing.T) *refs.Store {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "PNCC_") || name == "XDG_CONFIG_HOME" {
			t.Setenv(name, "") // This restores it when the test ends.
			_ = os.Unsetenv(name)
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("TMPDIR", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	Sh(t, home, `printf '[user]\nname = Dev\nemail = dev@example.com\n' >.gitconfig
		git init -q -b main repo; cd repo; echo hello >README; git add README; git commit -qm Start`)
	store, err := refs.Open(filepath.Join(home, "repo"))
	Must(t, err)
	t.Cleanup(store.Close)
	return store
}

// Sh runs a script in dir. It must succeed.
func Sh(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// Must ends the test if there is an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
