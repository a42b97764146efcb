package verify_test

import (
	"log"
	"os"
	"os/exec"

	"example.com/git-pncc/internal/git"
)

// exampleRepository makes a bare copy of a small project that has a ledger.
func exampleRepository() (dir string, remove func()) {
	dir, err := os.MkdirTemp("", "pncc-example-")
	if err != nil {
		log.Fatal(err)
	}
	clone := exec.Command("git", "clone", "--quiet", "--mirror", "../internal/e2e/testdata/compat-v2.bundle", dir)
	clone.Env = git.Environ()
	if out, err := clone.CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, out)
	}
	return dir, func() { _ = os.RemoveAll(dir) }
}
