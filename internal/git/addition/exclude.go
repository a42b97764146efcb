package addition

import (
	"path/filepath"
	"regexp"
	"strings"

	"example.com/git-pncc/internal/git"
)

// Exclude keeps a file of the work tree out of Git, in this clone alone. It is
// for a file that we are about to make, and is also the record that we made it.
func Exclude(repo *git.Repo, path string) error {
	return Append(excludeFile(repo), exclusion(repo, path), 0o644)
}

// Excluded reports whether Exclude was called for a file.
func Excluded(repo *git.Repo, path string) bool {
	content, _ := read(excludeFile(repo)) // Git too reads nothing from an unreadable one.
	return Has(content, exclusion(repo, path))
}

// Unexclude undoes Exclude.
func Unexclude(repo *git.Repo, path string) error {
	_, err := Remove(excludeFile(repo), exclusion(repo, path))
	return err
}

func excludeFile(repo *git.Repo) string { return filepath.Join(repo.CommonDir, "info", "exclude") }

func exclusion(repo *git.Repo, path string) string {
	pattern := regexp.MustCompile(`[*?[\\]`).ReplaceAllString(strings.TrimPrefix(path, repo.Top), `\$0`)
	return "# Made by \"git pncc init --agent\":\n" + pattern
}
