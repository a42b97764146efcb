package policy

import (
	"path"
	"slices"
	"strings"

	"example.com/git-pncc/internal/policy/fileset"
)

// A Path names part of the tree.
type Path struct {
	// Pattern is relative to the top of the tree, with slashes between names.
	// In a check's paths and setup_paths it is a line of .gitignore's
	// syntax, as written. Anywhere else it is clean, and "." is the whole tree.
	Pattern string
	// Place is where the policy says so, such as ".pncc.toml:7:10".
	Place string
}

// Patterns returns the Pattern of each path, in order.
func Patterns(paths []Path) []string {
	var patterns []string
	for _, p := range paths {
		patterns = append(patterns, p.Pattern)
	}
	return patterns
}

func (r *reader) readPaths(n *node) ([]Path, error) {
	if r.policy.Unversioned {
		return readEach(n, func(n *node) (Path, error) { return Path{Pattern: n.text, Place: n.at.String()}, nil })
	}
	paths, err := readPatterns(n)
	// If no file decided the key, one pass would stand for ever.
	if err == nil && len(paths) == 0 {
		return nil, n.keyAt.refuse("%s is an empty list", n.name()).
			Then(`list the files that the check reads, or write paths = ["*"] for the whole tree`)
	}
	return paths, err
}

// readPath reads the path of one file.
func readPath(n *node) (Path, error) {
	text, err := n.string()
	if err != nil {
		return Path{}, err
	}
	clean := path.Clean(text)
	var fault string
	switch {
	case text == "":
		fault = "is empty"
	case path.IsAbs(text):
		fault = "is absolute"
	case hasName(text, ".."):
		fault = `goes through ".."`
	default:
		return Path{Pattern: clean, Place: n.at.String()}, nil
	}
	return Path{}, n.at.refuse("the path %s %s", quote(text), fault).
		Then(`write it from the top of the repository, such as ".pncc-signers"`)
}

func readPatterns(n *node) ([]Path, error) { return readEach(n, readPattern) }

func readPattern(n *node) (Path, error) {
	const advice = `write it as in .gitignore, such as "/src/", "*.go" or "!/docs/"`
	// As a pattern, "./src" would quietly leave that folder out.
	if names := strings.TrimPrefix(n.text, "!"); hasName(names, ".") || hasName(names, "..") {
		return Path{}, n.at.refuse(`the pattern %s has "." or ".." as a name, so it matches no file`, quote(n.text)).
			Then(advice)
	}
	if err := fileset.Validate(n.text); err != nil {
		return Path{}, n.at.refuse("%s is not a pattern: %w", quote(n.text), err).Then(advice)
	}
	return Path{Pattern: n.text, Place: n.at.String()}, nil
}

func readPlainPaths(n *node) ([]Path, error) { return readEach(n, readPlainPath) }

// readPlainPath also takes "/target/" for "target", since the patterns beside it
// are spelt that way.
func readPlainPath(n *node) (Path, error) {
	clean := strings.TrimPrefix(path.Clean("/"+n.text), "/")
	var fault string
	switch {
	case hasName(n.text, ".."):
		fault = `goes through ".."`
	case clean == "":
		fault = "is the whole checkout"
	case hasName(strings.ToLower(clean), ".git"):
		fault = "is in a Git directory"
	case strings.ContainsAny(clean, "*?") || clean[0] == '!':
		fault = "is a pattern, and this key takes plain paths"
	default:
		return Path{Pattern: clean, Place: n.at.String()}, nil
	}
	return Path{}, n.at.refuse("the path %s %s", quote(n.text), fault).
		Then(`name an ignored file or folder from the top of the repository, such as ".cache"`)
}

// hasName reports whether name is one of the parts between the slashes of text.
func hasName(text, name string) bool { return slices.Contains(strings.Split(text, "/"), name) }
