package text

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// Names are stored in this form, so a change would change fingerprints.
func TestFormatNames(t *testing.T) {
	for name, want := range map[string]string{
		`目录/a "b".txt`: `目录/a "b".txt`, "a\nb\tc": `a\nb\tc`, `a\nb`: `a\\nb`, "\x1b[2J\x7f": `\x1b[2J\x7f`,
		"\x85": `\x85`, "\u0085": `\u0085`, "\u202egnp\u2028": `\u202egnp\u2028`, "\ufffd": "\ufffd",
	} {
		if got := Name(name); got != want {
			t.Errorf("Name(%q) is %s, want %s", name, got, want)
		}
	}
}

// A line is safe to show, and a name can be read back, so no two are alike.
func FuzzFormatText(f *testing.F) {
	f.Add("a\\n\n\"'\x1b\xff\u0085\u2066中")
	f.Fuzz(func(t *testing.T, s string) {
		unsafe := func(r rune) bool {
			return unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
		}
		if line := Line(s); !utf8.ValidString(line) || strings.ContainsFunc(line, unsafe) || Line(line) != line {
			t.Errorf("Line(%q) is %q", s, line)
		}
		if back, err := strconv.Unquote(`"` + strings.ReplaceAll(Name(s), `"`, `\"`) + `"`); back != s {
			t.Errorf("Name(%q) reads back as %q: %v", s, back, err)
		}
	})
}

func TestFormatShellWords(t *testing.T) {
	script, want := `printf '%s|'`, ""
	for _, word := range []string{"", "fix-42", "修复", "a b", "it's", "$HOME", "`x`", "*", "~", "#", "{a,b}", `\`, "a;b", "a\nb", "\xff"} {
		script, want = script+" "+Shell(word), want+word+"|"
	}
	if got, err := exec.Command("sh", "-c", script).Output(); string(got) != want {
		t.Errorf("%s prints %q: %v", script, got, err)
	}
}
