package process

import (
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// grace is how long a command has to end by itself before it is killed.
const grace = 3 * time.Second

// A tree is a command's process and all that it has started.
type tree struct {
	root int
	// born is when the root started. Older children of ours came from a shell that
	// started us by exec, and are no part of the tree.
	born  int64
	spare []int
}

// members lists the tree's living processes.
func (t tree) members() []int {
	children := map[int][]int{}
	for pid, parent := range t.parents() {
		if !slices.Contains(t.spare, pid) {
			children[parent] = append(children[parent], pid)
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// jobs lists the members that are in our session.
func (t tree) jobs() []int {
	ours, _ := unix.Getsid(0)
	return slices.DeleteFunc(t.members(), func(pid int) bool {
		session, _ := unix.Getsid(pid)
		return session != ours
	})
}

// end stops the whole tree.
func (t tree) end(sig syscall.Signal) { t.stop(t.members, sig) }

// stop ends the members that living lists. It sends the command sig and the others
// SIGTERM, since a shell's background jobs ignore SIGINT. It kills what is left
// after the grace.
func (t tree) stop(living func() []int, sig syscall.Signal) {
	first := living()
	if len(first) == 0 {
		return
	}
	for _, pid := range first {
		if pid == t.root {
			_ = syscall.Kill(pid, sig)
		} else {
			_ = syscall.Kill(pid, syscall.SIGTERM)
		}
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
	// The second limit is for a process that we may not signal.
	for start := time.Now(); time.Since(start) < 2*grace; time.Sleep(10 * time.Millisecond) {
		left := living()
		if len(left) == 0 {
			return
		}
		if time.Since(start) > grace {
			for _, pid := range left {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
}
