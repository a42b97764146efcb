package process

import (
	"os"
	"syscall"
	"time"
)

// grace is how long a command has to end by itself before it is killed.
const grace = 3 * time.Second

// A tree is a command's process and all that it has started.
type tree struct {
	root int
	// born is when the root started. Older children of ours came from a shell that
	// started us by exec, and are no part of the tree.
	born int64
	// spare has when each of our other children started, since a later process may get the same id.
	spare map[int]int64
	// isApart is set if the root leads a process group of its own.
	isApart bool
}

func birthsOf(pids []int) map[int]int64 {
	births := map[int]int64{}
	for _, pid := range pids {
		births[pid] = birth(pid)
	}
	return births
}

func (t tree) spares(pid int) bool {
	born, isListed := t.spare[pid]
	return isListed && born == birth(pid)
}

// members lists the tree's living processes.
func (t tree) members() []int {
	if t.isSurelyGone() {
		return nil
	}
	children := map[int][]int{}
	for pid, parent := range t.parents() {
		if !t.spares(pid) {
			children[parent] = append(children[parent], pid)
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// end stops the whole tree. It sends the command sig and the others SIGTERM, since
// a shell's background jobs ignore SIGINT. It kills what is left after the grace.
func (t tree) end(sig syscall.Signal) {
	first := t.members()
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
		left := t.members()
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
