package process

import "os"

// Ancestors yields the command line of our parent, then that of its parent, and
// so on, as far as the system shows them.
func Ancestors(yield func(args []string) bool) {
	for pid := os.Getppid(); pid > 1; {
		args, parent := commandLine(pid)
		if len(args) == 0 || !yield(args) {
			return
		}
		pid = parent
	}
}
