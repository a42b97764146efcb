// Package fileset decides which files a check holds,
// and names them by the id of a Git tree. It reads trees and writes nothing,
// and imports only objects.
//
// Patterns have the syntax of .gitignore. One matches a file if it matches the
// file's path or a folder above it, and the last match in a list wins. A
// pattern that starts with "!" leaves files out, and a list of only such
// starts from everything. A submodule counts as a folder, and is taken whole
// or not at all.
package fileset

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

type pattern struct {
	leavesOut  bool
	folderOnly bool
	// names is matched from the root. Its last is never "**".
	names []glob
}

// Validate says what is wrong with a pattern, if anything is. Git would let
// such a pattern match nothing, without a word.
func Validate(text string) error {
	_, err := parsePattern(text)
	return err
}

func parsePattern(text string) (pattern, error) {
	if strings.HasPrefix(text, "#") {
		return pattern{}, errors.New(`it is a comment; write \# to match a name that starts with #`)
	}
	if strings.ContainsAny(text, "\x00\r\n") {
		return pattern{}, errors.New("it is not one line; give each pattern as an item of the list")
	}
	var p pattern
	text, p.leavesOut = strings.CutPrefix(trimSpaces(text), "!")
	text, p.folderOnly = strings.CutSuffix(text, "/")
	if text == "" {
		return pattern{}, errors.New("it names nothing; write * to match every file")
	}
	if strings.Contains(text, "/") {
		text = strings.TrimPrefix(text, "/")
	} else {
		text = "**/" + text
	}
	names, err := parseGlobs(text)
	if err != nil {
		return pattern{}, err
	}
	p.names = slices.CompactFunc(names, func(a, b glob) bool { return a.anyDepth() && b.anyDepth() })
	// To match a folder is to match all below it, so a final "**" equals "*".
	if last := &p.names[len(p.names)-1]; last.anyDepth() {
		*last = glob{{star: true}}
	}
	return p, nil
}

// trimSpaces drops the spaces at the end that no backslash escapes.
func trimSpaces(text string) string {
	trimmed := strings.TrimRight(text, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != text {
		return trimmed + " "
	}
	return trimmed
}

// A cursor is what a list of patterns makes of one folder.
type cursor struct {
	patterns []pattern
	// selected is the verdict on each file below that no live pattern matches.
	selected bool
	// live holds the patterns that may yet overrule it, in the list's order.
	live []position
}

// A position is a pattern, and which of its names is to match next.
type position struct{ pattern, name int }

// atRoot returns the cursor of the root folder.
func atRoot(patterns []pattern) cursor {
	c := cursor{patterns: patterns, selected: true}
	for i, p := range patterns {
		c.selected = c.selected && p.leavesOut
		c.follow(position{i, 0})
	}
	return c
}

// follow makes a position live, and the next one too if "**" can be empty.
func (c *cursor) follow(at position) {
	if !c.isLive(at) {
		c.live = append(c.live, at)
	}
	if c.patterns[at.pattern].names[at.name].anyDepth() {
		c.follow(position{at.pattern, at.name + 1})
	}
}

func (c *cursor) isLive(at position) bool {
	for i := len(c.live) - 1; i >= 0 && c.live[i].pattern == at.pattern; i-- {
		if c.live[i] == at {
			return true
		}
	}
	return false
}

// lastMatch returns the last live pattern that matches an entry, or -1.
func (c *cursor) lastMatch(name string, isFolder bool) int {
	for _, at := range slices.Backward(c.live) {
		p := &c.patterns[at.pattern]
		if at.name == len(p.names)-1 && (isFolder || !p.folderOnly) && p.names[at.name].matches(name) {
			return at.pattern
		}
	}
	return -1
}

// selects gives the verdict on an entry of the cursor's folder.
func (c *cursor) selects(name string, isFolder bool) bool {
	if last := c.lastMatch(name, isFolder); last >= 0 {
		return !c.patterns[last].leavesOut
	}
	return c.selected
}

// enter returns the cursor of a folder within c's.
func (c *cursor) enter(name string) cursor {
	// A match of the folder outranks each earlier pattern for every file below.
	inner := c.advance(name, c.lastMatch(name, true))
	inner.selected = c.selects(name, true)
	return inner
}

// advance moves past a folder's name, and keeps the patterns after outranked.
func (c *cursor) advance(name string, outranked int) cursor {
	inner := cursor{patterns: c.patterns}
	for _, at := range c.live {
		names := c.patterns[at.pattern].names
		switch {
		case at.pattern <= outranked:
		case names[at.name].anyDepth():
			inner.follow(at)
		case at.name < len(names)-1 && names[at.name].matches(name):
			inner.follow(position{at.pattern, at.name + 1})
		}
	}
	return inner
}

// settled reports whether every file below has the verdict c.selected.
func (c *cursor) settled() bool {
	reverses := func(at position) bool { return c.patterns[at.pattern].leavesOut == c.selected }
	return !slices.ContainsFunc(c.live, reverses)
}

func (c *cursor) all() bool  { return c.selected && c.settled() }
func (c *cursor) none() bool { return !c.selected && c.settled() }

// key is the same for two cursors of one list if they treat a tree alike.
func (c *cursor) key() string {
	key := strconv.AppendBool(nil, c.selected)
	for _, at := range c.live {
		key = strconv.AppendInt(append(key, ' '), int64(at.pattern), 10)
		key = strconv.AppendInt(append(key, '.'), int64(at.name), 10)
	}
	return string(key)
}
