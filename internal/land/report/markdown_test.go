package report

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

func TestCode(t *testing.T) {
	for stored, want := range map[string]markup{
		"":               "",
		"修复 <b>&amp;":    "`修复 <b>&amp;`",
		"a|b":            "`a\\|b`",
		`a\|b`:           "`a\\\\\\|b`",
		`C:\dir\`:        "`C:\\dir\\`",
		"a``b`c":         "```a``b`c```",
		"`":              "`` ` ``",
		" a ":            "`  a  `",
		"  ":             "`  `",
		"a\n\n# b\xff\t": "`a\\n\\n# b\\xff\\t`",
	} {
		if got := code(stored); got != want {
			t.Errorf("code(%q) = %q, want %q", stored, got, want)
		}
	}
}

// Whatever the text, its cell is one line and one code span, and reads back as the text.
func TestCodeCannotBeLeft(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stored := rapid.StringOfN(rapid.RuneFrom([]rune("`|\\ a\n\r<")), 1, 12, -1).Draw(t, "stored")
		cell := string(code(stored))
		fence := cell[:len(cell)-len(strings.TrimLeft(cell, "`"))]
		span, closed := strings.CutSuffix(cell[len(fence):], fence)
		if !closed || strings.Contains(span, fence) || strings.HasSuffix(span, "`") ||
			strings.ContainsAny(span, "\r\n") {
			t.Fatalf("%q is not one code span", cell)
		}
		if span[0] == ' ' && span[len(span)-1] == ' ' && strings.Trim(span, " ") != "" {
			span = span[1 : len(span)-1]
		}
		parts := strings.Split(span, "|")
		for i, part := range parts[:len(parts)-1] {
			backslashes := len(part) - len(strings.TrimRight(part, `\`))
			if backslashes%2 == 0 {
				t.Fatalf("a pipe ends the cell %q", cell)
			}
			parts[i] = part[:len(part)-(backslashes+1)/2]
		}
		if got := strings.Join(parts, "|"); got != text.Line(stored) {
			t.Fatalf("%q reads as %q", cell, got)
		}
	})
}

func TestRangeCountsEachRunsUsageOnce(t *testing.T) {
	run := func(id objects.SessionID, u objects.Usage) *Session {
		return &Session{Receipt: &objects.Receipt{Session: id, Usage: &u}}
	}
	twice := run("a", objects.Usage{InputTokens: 100, OutputTokens: 10, CostMicroUSD: 1_000_000})
	r := Report{Range: &Range{
		Commits:  []Commit{{Origin: Exact, Run: twice}, {Origin: Exact, Run: twice}},
		Failures: []Session{*run("b", objects.Usage{InputTokens: 5, OutputTokens: 1, CostMicroUSD: 2500})},
	}}
	if got, want := r.Markdown(), "105 tokens in, 11 out, USD 1.002500"; !strings.Contains(got, want) {
		t.Errorf("want %q in\n%s", want, got)
	}
}
