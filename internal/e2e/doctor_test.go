package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestDoctorInAReadOnlyRepository(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	repo.sh("chmod -R a-w .")
	defer repo.sh("chmod -R u+w .")
	doctor := repo.command("git-pncc", "doctor")
	if os.Getuid() == 0 {
		// In a user namespace that maps nobody, root obeys modes too.
		if err := exec.Command("unshare", "--user", "true").Run(); err != nil {
			t.Skipf("root ignores modes, and cannot make a user namespace: %v", err)
		}
		doctor = repo.command("unshare", "--user", "git-pncc", "doctor")
	}
	if got := doctor.start().wait().exits(1); !strings.Contains(got.stdout, "the repository cannot be written") {
		t.Errorf("want that said, but %v", got)
	}
}
