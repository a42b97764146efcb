package process

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Apart says whether work that runs beside other work needs a session of its own, so
// that its processes can be told from the others'. Here adoptOrphans does that.
const Apart = false

// adoptOrphans makes us the parent of every descendant whose own parent ends,
// so that not even a daemon leaves the tree. It returns a function that undoes this.
func adoptOrphans() (undo func()) {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return func() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0) }
}

// parents maps each living process that is no older than the tree to its parent.
func (t tree) parents() map[int]int {
	entries, err := os.ReadDir("/proc")
	if err != nil || len(entries) == 0 {
		return map[int]int{t.root: os.Getpid()}
	}
	parents := map[int]int{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if parent, born, living := stat(pid); living && born >= t.born {
			parents[pid] = parent
		}
	}
	return parents
}

// birth tells when a process began, in clock ticks.
func birth(pid int) int64 {
	_, born, _ := stat(pid)
	return born
}

func stat(pid int) (parent int, born int64, living bool) {
	// "PID (NAME) STATE PARENT ...", where NAME may hold anything.
	const stateField, parentField, bornField = 0, 1, 19
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := bytes.Fields(line[bytes.LastIndexByte(line, ')')+1:])
	if len(fields) <= bornField {
		return 0, 0, false
	}
	parent, _ = strconv.Atoi(string(fields[parentField]))
	born, _ = strconv.ParseInt(string(fields[bornField]), 10, 64)
	return parent, born, fields[stateField][0] != 'Z'
}

// widen lets a pipe carry more in each system call.
func widen(pipe *os.File) { _, _ = unix.FcntlInt(pipe.Fd(), unix.F_SETPIPE_SZ, relayBuffer) }
