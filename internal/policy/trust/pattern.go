package trust

import "strings"

// A patternList is OpenSSH's comma-separated list of patterns, in which * is
// any run of bytes, ? is any one byte, and a leading ! excludes.
type patternList string

// match reports whether a pattern matches name and no excluding pattern does.
func (l patternList) match(name string) bool {
	matched := false
	for pattern := range strings.SplitSeq(string(l), ",") {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		if matchPattern(pattern, name) {
			if excludes {
				return false
			}
			matched = true
		}
	}
	return matched
}

// first returns the first pattern that does not exclude, provided that the
// list as a whole matches it; a pattern such as *@example.com matches itself.
func (l patternList) first() (string, bool) {
	for pattern := range strings.SplitSeq(string(l), ",") {
		if pattern != "" && pattern[0] != '!' {
			return pattern, l.match(pattern)
		}
	}
	return "", false
}

// matchPattern is not path.Match, which gives [, \ and / a meaning.
func matchPattern(pattern, name string) bool {
	// After a mismatch only the latest star needs to take one more byte.
	var p, n int // positions in pattern and name
	star := -1   // the position of the latest star
	taken := 0   // where in name that star's match ends
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star = p
			taken = n
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == name[n]):
			p++
			n++
		case star >= 0:
			taken++
			p = star + 1
			n = taken
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
