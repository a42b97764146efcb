package fileset

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
)

// A glob matches one name of a path. It works on bytes, as Git does, where
// path.Match and regexp would read a name as UTF-8.
type glob []token

// A token is a star, or else one byte out of a set.
type token struct {
	star bool
	set  byteSet
}

type byteSet [4]uint64

func (s *byteSet) add(low, high byte) {
	for b := int(low); b <= int(high); b++ {
		s[b/64] |= 1 << (b % 64)
	}
}

func (s *byteSet) has(b byte) bool { return s[b/64]&(1<<(b%64)) != 0 }

func (s *byteSet) invert() {
	for i := range s {
		s[i] = ^s[i]
	}
}

// matches goes back to the latest star alone, so no pattern makes it slow.
func (g glob) matches(name string) bool {
	next, at := 0, 0
	star, resume := -1, 0
	for at < len(name) {
		switch {
		case next < len(g) && g[next].star:
			star, resume = next, at
			next++
		case next < len(g) && g[next].set.has(name[at]):
			next++
			at++
		case star >= 0:
			resume++
			next, at = star+1, resume
		default:
			return false
		}
	}
	return g[next:].onlyStars()
}

// literal returns the name that g matches, if it matches only one.
func (g glob) literal() (name string, isLiteral bool) {
	bytes := make([]byte, len(g))
	for i := range g {
		members := 0
		for word, set := range g[i].set {
			members += bits.OnesCount64(set)
			if set != 0 {
				bytes[i] = byte(64*word + bits.TrailingZeros64(set))
			}
		}
		if g[i].star || members != 1 {
			return "", false
		}
	}
	return string(bytes), true
}

func (g glob) onlyStars() bool {
	for i := range g {
		if !g[i].star {
			return false
		}
	}
	return true
}

// anyDepth reports whether g is "**", which stands for any number of folders.
func (g glob) anyDepth() bool { return len(g) > 1 && g.onlyStars() }

// parseGlobs splits a pattern at its slashes.
func parseGlobs(text string) ([]glob, error) {
	var globs []glob
	var current glob
	for text != "" {
		first := text[0]
		var next token
		var err error
		switch first {
		case '*':
			next.star = true
			text = text[1:]
		case '?':
			next.set.invert()
			text = text[1:]
		case '[':
			next.set, text, err = parseClass(text[1:])
		default:
			first, text, err = parseByte(text)
			next.set.add(first, first)
		}
		if err != nil {
			return nil, err
		}
		if first == '/' {
			globs = append(globs, current)
			current = nil
		} else {
			current = append(current, next)
		}
	}
	return append(globs, current), nil
}

// parseByte reads one byte, which a backslash may escape.
func parseByte(text string) (b byte, rest string, err error) {
	text = strings.TrimPrefix(text, `\`)
	if text == "" {
		return 0, "", errors.New(`it ends in a backslash; write \\ to match one`)
	}
	return text[0], text[1:], nil
}

// namedClasses gives each POSIX class as pairs of a first and a last byte.
var namedClasses = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
	"digit": "09", "graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~",
	"space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
}

// parseClass reads what follows a "[", up to and with its "]".
func parseClass(text string) (set byteSet, rest string, err error) {
	negated := strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^")
	if negated {
		text = text[1:]
	}
	for first := true; first || !strings.HasPrefix(text, "]"); first = false {
		if text == "" {
			return set, "", errors.New(`its [ is never closed; write \[ to match a bracket`)
		}
		if text, err = set.addMember(text); err != nil {
			return set, "", err
		}
	}
	if negated {
		set.invert()
	}
	return set, text[1:], nil
}

// addMember reads one byte, range or named class of a bracket.
func (s *byteSet) addMember(text string) (rest string, err error) {
	if inner, opened := strings.CutPrefix(text, "[:"); opened {
		inner, rest, closed := strings.Cut(inner, "]")
		if name, named := strings.CutSuffix(inner, ":"); named && closed {
			return rest, s.addNamed(name)
		}
	}
	low, rest, err := parseByte(text)
	s.add(low, low)
	if len(rest) < 2 || rest[0] != '-' || rest[1] == ']' {
		return rest, err
	}
	high, rest, err := parseByte(rest[1:])
	s.add(low, high)
	return rest, err
}

func (s *byteSet) addNamed(name string) error {
	ranges, known := namedClasses[name]
	if !known {
		return fmt.Errorf("there is no class named %q", name)
	}
	for i := 0; i < len(ranges); i += 2 {
		s.add(ranges[i], ranges[i+1])
	}
	return nil
}
