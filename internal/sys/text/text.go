// Package text makes users' bytes safe to show and to store.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line escapes whatever in s could break a line, drive a terminal or reorder
// the text around it. Printable text in any script stays as it is.
func Line(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

// Name gives the stored form of a file or variable name: valid UTF-8 on one
// line, and different for any two names.
func Name(s string) string { return Line(strings.ReplaceAll(s, `\`, `\\`)) }

// Unname gives the name whose stored form is s. Text that Name cannot have
// produced comes back as it is.
func Unname(s string) string {
	if name, err := strconv.Unquote(`"` + strings.ReplaceAll(s, `"`, `\"`) + `"`); err == nil {
		return name
	}
	return s
}

// Shell quotes s as one word of a command that the user is told to type.
func Shell(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@+=,", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	if Line(s) != s && !strings.HasSuffix(s, "\n") { // A substitution would drop that newline.
		return printed(s)
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// printed has the shell make a word whose bytes cannot be shown, and so cannot be pasted.
func printed(s string) string {
	var format strings.Builder
	for _, b := range []byte(s) {
		if b < ' ' || b > '~' || strings.IndexByte(`'\%-`, b) >= 0 {
			fmt.Fprintf(&format, `\%03o`, b)
		} else {
			format.WriteByte(b)
		}
	}
	return `"$(printf '` + format.String() + `')"`
}

// List puts each of the first ten items on a line, and counts the others.
func List(items []string) string {
	const most = 10
	var lines []string
	for _, item := range items[:min(len(items), most)] {
		lines = append(lines, Line(item))
	}
	if len(items) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(lines, "\n")
}

// Some joins the first five items with commas, and counts the others.
func Some(items []string) string {
	const most = 5
	some := strings.Join(items[:min(len(items), most)], ", ")
	if len(items) > most {
		some += fmt.Sprintf(" and %d more", len(items)-most)
	}
	return some
}

// Count gives "1 session" or "2 sessions".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
