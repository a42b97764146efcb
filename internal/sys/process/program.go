package process

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/git-pncc/objects"
)

// Find returns the path of the program that a shell in dir would start. Unlike
// exec.LookPath it works for another directory, and tells a program that may
// not be run from one that is not there.
func Find(name, dir string) (string, error) {
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
			candidates = append(candidates, filepath.Join(folder, name))
		}
	}
	cause := fs.ErrNotExist
	for _, path := range candidates {
		if !filepath.IsAbs(path) {
			path = dir + "/" + path
		}
		switch info, err := os.Stat(path); {
		case err != nil || info.IsDir() && len(candidates) > 1:
		case info.IsDir():
			cause = syscall.EISDIR
		default:
			cause = unix.Access(path, unix.X_OK)
			if cause == nil {
				return path, nil
			}
		}
	}
	if errors.Is(cause, fs.ErrNotExist) {
		return "", objects.Refuse(objects.CommandNotFound, "the command %q cannot be found", name).
			Then("check its spelling and PATH; for shell syntax, use: -- sh -c 'SCRIPT'")
	}
	return "", cannotStart(name, cause)
}

func cannotStart(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return objects.Refuse(objects.CommandNotFound, "the interpreter of %q cannot be found", name).
			Then("correct its #! line, which must not end in CRLF")
	}
	return objects.Refuse(objects.CommandNotExecutable, "the command %q cannot be started: %w", name, err).
		Then("make it an executable program, or a script that starts with #!")
}

// Environ returns base with the settings in place of any of the same name.
func Environ(base []string, settings ...string) []string {
	for _, setting := range settings {
		name, _, _ := strings.Cut(setting, "=")
		isReplaced := func(entry string) bool { return strings.HasPrefix(entry, name+"=") }
		base = append(slices.DeleteFunc(slices.Clone(base), isReplaced), setting)
	}
	return base
}
