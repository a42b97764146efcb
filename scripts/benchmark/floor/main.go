// Command floor starts the six Git processes of a replay, in the same two waves, and
// does nothing else. No replay can be quicker.
package main

import (
	"log"
	"os"
	"os/exec"
)

func main() {
	wave(
		[]string{"rev-parse", "--show-cdup", "--git-dir", "--git-common-dir", "--show-object-format"},
		[]string{"config", "--list", "-z"},
		[]string{"cat-file", "--batch-command", "--buffer"},
	)
	wave(
		[]string{"status", "--porcelain=v2", "-z", "--branch"},
		[]string{"ls-files", "-v", "-z"},
		[]string{"for-each-ref", "--format=%(objectname) %(refname)", "refs/pncc/open/"},
	)
}

// wave runs Git once for each list of arguments, all at the same time.
func wave(calls ...[]string) {
	var running []*exec.Cmd
	for _, args := range calls {
		cmd := exec.Command("git", args...)
		cmd.Env = append(os.Environ(), "LC_ALL=C")
		if err := cmd.Start(); err != nil {
			log.Fatal(err)
		}
		running = append(running, cmd)
	}
	for _, cmd := range running {
		if err := cmd.Wait(); err != nil {
			log.Fatal(err)
		}
	}
}
