package process

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

func commandLine(pid int) (args []string, parent int) {
	// The count of arguments, the program's path, padding, and then the arguments.
	const countSize = 4
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < countSize {
		return nil, 0
	}
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return nil, 0
	}
	_, rest, _ := strings.Cut(string(raw[countSize:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(len(words), int(binary.NativeEndian.Uint32(raw)))], int(info.Eproc.Ppid)
}
