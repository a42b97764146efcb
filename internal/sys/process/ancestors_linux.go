package process

import (
	"os"
	"strconv"
	"strings"
)

func commandLine(pid int) (args []string, parent int) {
	line, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	if err != nil {
		return nil, 0
	}
	parent, _, _ = stat(pid)
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00"), parent
}
