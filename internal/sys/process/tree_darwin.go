package process

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Apart is true, because only its process group says whose an orphan is. A session
// gives the group no terminal, so a prompt there fails where it would hang.
const Apart = true

// adoptOrphans does nothing: on macOS every orphan goes to launchd.
func adoptOrphans() (undo func()) { return func() {} }

// isSurelyGone is false, since an orphan here is no child of ours.
func (tree) isSurelyGone() bool { return false }

// parents maps each living process that is no older than the tree to its parent.
// An orphan in the command's process group is taken to be the command's.
func (t tree) parents() map[int]int {
	const zombie = 5
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return map[int]int{t.root: os.Getpid()}
	}
	group := unix.Getpgrp()
	if t.isApart {
		group = t.root
	}
	parents := map[int]int{}
	for _, p := range all {
		parent := int(p.Eproc.Ppid)
		if parent == 1 && int(p.Eproc.Pgid) == group {
			parent = os.Getpid()
		}
		if p.Proc.P_stat != zombie && p.Proc.P_starttime.Nano() >= t.born {
			parents[int(p.Proc.P_pid)] = parent
		}
	}
	return parents
}

// birth tells when a process began, in nanoseconds.
func birth(pid int) int64 {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return time.Now().UnixNano()
	}
	return p.Proc.P_starttime.Nano()
}

// widen does nothing: a pipe's size is fixed on macOS.
func widen(*os.File) {}
