package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// descendants lists the processes below pid, parents first.
func descendants(pid int) []int {
	var found []int
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, thread := range threads {
		children, _ := os.ReadFile(thread) // The thread may have ended.
		for word := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(word)
			found = append(append(found, child), descendants(child)...)
		}
	}
	return found
}

// systemd and container runtimes signal every process of a job, whatever its
// group. That includes the idle Git processes that are to write the receipt.
func TestRunSignalToEveryProcessLeavesAReceipt(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("finds the processes in /proc")
	}
	runNeedsSignal(t, syscall.SIGTERM)
	repo := newRepo(t)
	for round := range 8 {
		started := fmt.Sprint("started-", round)
		running := repo.start("run", "--json", "--id", started, "--", "sh", "-c", `: >"$WORK/$0"; exec sleep 100`, started)
		repo.await(started)
		below := descendants(running.Process.Pid)
		if len(below) < 2 {
			t.Skipf("the kernel lists only %d processes of the job", len(below))
		}
		for _, pid := range append([]int{running.Process.Pid}, below...) {
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
		running.wait().exits(143).has("code=CANCELLED", "receipt.exit_code=143")
	}
	repo.pncc("verify", "--json", "--strict").exits(0).has("sessions=8")
}
