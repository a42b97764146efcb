package process

import (
	"bytes"
	"errors"
	"os"
	"slices"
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

// isSurelyGone reports whether we have no children but the spare ones. Since we adopt
// orphans, we then have no other descendants. This is far quicker than parents.
func (t tree) isSurelyGone() bool {
	pids := allProcesses()
	mayBeMember := func(pid int) bool { return isOurChild(pid) && !t.spares(pid) }
	return len(pids) > 0 && !slices.ContainsFunc(pids, mayBeMember)
}

func isOurChild(pid int) bool {
	const onlyLook = unix.WEXITED | unix.WNOHANG | unix.WNOWAIT | unix.WALL
	return !errors.Is(unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), onlyLook, nil), unix.ECHILD)
}

// allProcesses is empty where /proc is not mounted.
func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// parents maps each living process that is no older than the tree to its parent.
func (t tree) parents() map[int]int {
	pids := allProcesses()
	if len(pids) == 0 {
		return map[int]int{t.root: os.Getpid()}
	}
	parents := map[int]int{}
	for _, pid := range pids {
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
