package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// The gate starts as many processes for 1,000 attributed commits as for two,
// even if each has been rebased and must be compared by its patch.
func TestGateStartsNoProcessForEachCommit(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.write(".pncc.toml", "[gate]\nattribution = \"exact\"\n")
	repo.sh("git add -A && git commit -qm Policy")
	repo.pncc("run", "--", "sh", "-c", "echo one >one").exits(0)
	message := repo.git("log", "-1", "--format=%B")

	// Each copy of the checkpoint follows a commit that undoes the one before.
	const header = "commit refs/heads/copies\ncommitter Dev <dev@example.com> 1700000000 +0000\n"
	pair := fmt.Sprintf("%sdata 5\nUndo\nD one\n%[1]sdata %d\n%s\nM 644 inline one\ndata 4\none\n", header, len(message), message)
	repo.write("../stream", "reset refs/heads/copies\nfrom refs/heads/main\n"+strings.Repeat(pair, 1000))
	repo.sh("git fast-import --quiet <../stream")

	processes := func(tip string) int {
		trace := filepath.Join(repo.root, "trace-"+tip)
		repo.with("GIT_TRACE="+trace).pncc("verify", "--json", "--range", "main.."+tip).exits(0).has("sessions=1")
		return countLines(trace)
	}
	if few, many := processes("copies~1996"), processes("copies"); few == 0 || many != few {
		t.Fatalf("the gate started %d processes for 2 commits, and %d for 1,000", few, many)
	}
}
