package git

import (
	"path/filepath"
	"slices"
	"strings"
)

// Subcommand splits a command line of Git. The name is empty for another program.
func Subcommand(args []string) (name string, options []string) {
	if filepath.Base(args[0]) != "git" {
		return "", nil
	}
	for i := 1; i < len(args); i++ {
		if slices.Contains([]string{"-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env"}, args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i], args[i+1:]
		}
	}
	return "", nil
}
