package organ

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// adoptOrphans does nothing: on macOS every orphan goes to launchd.
func adoptOrphans() (undo func()) { return func() {} }

// parents maps each living process to its parent. An orphan in our process
// group that is younger than the command is taken to be the command's.
func (t tree) parents() map[int]int {
	const zombie = 5
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return map[int]int{t.root: os.Getpid()}
	}
	parents := map[int]int{}
	for _, p := range all {
		parent := int(p.Eproc.Ppid)
		if parent == 1 && int(p.Eproc.Pgid) == unix.Getpgrp() && time.Unix(p.Proc.P_starttime.Unix()).After(t.born) {
			parent = os.Getpid()
		}
		if p.Proc.P_stat != zombie {
			parents[int(p.Proc.P_pid)] = parent
		}
	}
	return parents
}

// widen does nothing: a pipe's size is fixed on macOS.
func widen(*os.File) {}
