package fileset

// A FolderMatcher is what one pattern makes of the folders within a folder. Unlike
// a list of paths, it does not take all that lies below a match for a match too.
type FolderMatcher struct{ cursor cursor }

// MatchFolders returns a pattern's matcher for the root.
func MatchFolders(pattern string) (FolderMatcher, error) {
	patterns, err := parsePatterns([]string{pattern})
	return FolderMatcher{atRoot(patterns)}, err
}

// Matches reports whether the folder of this name matches.
func (m FolderMatcher) Matches(name string) bool { return m.cursor.lastMatch(name, true) >= 0 }

// Enter returns the matcher for the folder of this name, and whether anything in it can match.
func (m FolderMatcher) Enter(name string) (inner FolderMatcher, canMatch bool) {
	inner.cursor = m.cursor.advance(name, -1)
	return inner, len(inner.cursor.live) > 0
}
