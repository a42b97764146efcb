package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// buildOutsider builds testdata/module as a module of its own, without the
// network, and returns the path of the program.
func buildOutsider(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/module")); err != nil {
		t.Fatal(err)
	}
	// It starts from our go.mod and go.sum, which name versions that are in the module cache.
	script := `cp "$0/go.mod" "$0/go.sum" .
		go mod edit -module=example.org/outsider -require=example.com/git-pncc@v0.0.0 -replace="example.com/git-pncc=$0"
		go build -buildvcs=false -o outsider .`
	build := exec.Command("sh", "-ec", script, projectDir)
	build.Dir = dir
	build.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(dir, "outsider")
}

func TestAnotherModuleCanUseThePackages(t *testing.T) {
	t.Parallel()
	outsider := buildOutsider(t)
	repo := newRepo(t)
	repo.write(".pncc.toml", "[check.unit]\nrun = \"true\"\n[gate]\nrequire = [\"unit\"]\n")
	repo.sh("git add -A && git commit -qm Policy")
	prints := func(want string, command ...string) {
		t.Helper()
		// It runs outside the repository, which it finds by its argument alone.
		if got := repo.at("").command(outsider, append([]string{"repo"}, command...)...).start().wait().exits(0); got.stdout != want {
			t.Fatalf("want %q, but %v", want, got)
		}
	}

	prints("receipts relied on: 0\nCHECK_MISSING\n")
	repo.pncc("check").exits(0)
	prints("receipts relied on: 1\n")

	prints("SUCCEEDED replayed: false\n", "sh", "-c", count)
	prints("SUCCEEDED replayed: true\n", "sh", "-c", count)
	repo.pncc("run", "--json", "--id", "job", "--", "sh", "-c", count).exits(0).has("replayed=true")
	repo.ran(1)
}
