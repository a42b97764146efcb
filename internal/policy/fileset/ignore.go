package fileset

import (
	"strings"
)

// Ignored reports whether Git would ignore what lies at path, be that a file or
// all that is in a folder. gitignores has the content of the .gitignore in each
// folder above path, from the root down, and "" for a folder that has none.
func Ignored(path string, gitignores []string) bool {
	// The last name stands for any file within, and only a wildcard matches it.
	names := append(strings.Split(path, "/"), "\x00")
	rules := make([][]pattern, len(gitignores))
	for depth, content := range gitignores {
		rules[depth] = parseFile(content)
	}
	// Unlike a policy's patterns, Git's cannot take back part of an ignored folder.
	for end := 1; end <= len(names); end++ {
		ignored := false
		for depth, patterns := range rules[:min(end, len(rules))] {
			for _, p := range patterns {
				if p.matchesExactly(names[depth:end], end < len(names)) {
					ignored = !p.leavesOut
				}
			}
		}
		if ignored {
			return true
		}
	}
	return false
}

// parseFile passes over comments and malformed lines, as Git does.
func parseFile(content string) []pattern {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
		if p, err := parsePattern(strings.TrimRight(line, "\r\n")); err == nil {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// matchesExactly reports whether p matches the path itself, whatever it makes
// of the folders above.
func (p pattern) matchesExactly(names []string, isFolder bool) bool {
	c := atRoot([]pattern{p})
	for _, name := range names[:len(names)-1] {
		c = c.advance(name, -1)
	}
	return c.lastMatch(names[len(names)-1], isFolder) >= 0
}
