package hooks

import (
	"errors"
	"os"

	"example.com/git-pncc/internal/git"
)

// AddToHusky writes the script from which husky calls us, if husky manages the
// hook and has no script for it. It returns the script's path, or else "".
func AddToHusky(repo *git.Repo, hook Hook) (string, error) {
	s, err := Inspect(repo, hook)
	if err != nil || s.Manager != husky || exists(s.Config) {
		return "", err
	}
	// Before its version 9, husky has Git run the script itself.
	file, err := os.OpenFile(s.Config, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o777)
	if err != nil {
		return "", writeFailed(hook, err)
	}
	_, err = file.WriteString("#!/bin/sh\n" + s.entry + "\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return "", writeFailed(hook, err)
	}
	return s.Config, nil
}
