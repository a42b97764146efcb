//go:build crashpoints

package crash

import (
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
)

var passed atomic.Int64

// Point kills the process at the Nth point that it passes, where N is
// $CRASH_AT_POINT. A sweep raises N until the program ends by itself.
func Point() {
	if strconv.FormatInt(passed.Add(1), 10) == os.Getenv("CRASH_AT_POINT") {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
