package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A fixture is a repository with one commit, in a home of its own.
type fixture struct {
	t   *testing.T
	dir string
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	home := t.TempDir()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" {
			t.Setenv(name, "") // This restores it when the test ends.
			_ = os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	f := fixture{t, filepath.Join(home, "repo")}
	if err := os.Mkdir(f.dir, 0o777); err != nil {
		t.Fatal(err)
	}
	f.sh(`printf '[user]\nname = Dev\nemail = dev@example.com\n' >~/.gitconfig
		git init -q -b main; echo hello >README; git add README; git commit -qm Start`)
	return f
}

// sh runs a script in the repository, and returns its trimmed output.
func (f fixture) sh(script string) string {
	f.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = f.dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (f fixture) open() *Repo {
	f.t.Helper()
	repo, err := OpenAt(f.dir)
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(repo.Close)
	return repo
}
