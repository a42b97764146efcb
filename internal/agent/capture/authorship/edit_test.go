package authorship

import (
	"strings"
	"testing"
)

// Each character of a content is a line. In a list of owners, "." is the person, and "?" unclear.
func lines(content string) (all []Line) {
	spell := strings.NewReplacer("_", "", "É", " e", "È", "  e", "µ", "e f")
	for _, r := range content {
		all = append(all, Digest([]byte(spell.Replace(string(r)))))
	}
	return all
}

func text(content, owners string) Text {
	t := Plain(lines(content))
	for i, r := range owners {
		t.Owners[i] = Owner(strings.IndexRune(".AB", r))
	}
	return t
}

func ownersOf(t Text) (owners string) {
	for _, owner := range t.Owners {
		owners += map[Owner]string{Person: ".", 1: "A", 2: "B", Unclear: "?"}[owner]
	}
	return owners
}

func TestChange(t *testing.T) {
	agent := Author{Owner: 1, Earlier: 1}
	for _, c := range []struct {
		name, old, owners, committed string
		by                           Author
		new, want                    string
	}{
		{"the agent adds a line", "ab", "..", "", agent, "axb", ".A."},
		{"the person changes a line", "abc}", "AAAA", "", Author{}, "axc}", "A.AA"},
		{"the agent adds a block", "a}", "..", "", agent, "a}_x}", "..AAA"},
		{"the person adds a block", "a}_", "AAA", "", Author{}, "a}_x}_", "AAA..."},
		{"the person deletes a block", "a}b}", "..AA", "", Author{}, "a}", ".."},
		{"the person replaces a block", "ab}c", "AAAA", "", Author{}, "xy}c", "..?A"},
		{"the agent replaces another's block", "ab}c", "BBBB", "", agent, "xy}c", "AA?B"},
		{"the agent replaces its own block", "ab}c", "AAA.", "", agent, "xy}c", "AAA."},
		{"either of two like lines is the agent's", "ta", "..", "", agent, "txta", "?A?."},
		{"only one of two like lines is not committed", "at", "..", "at", agent, "atxt", "..AA"},
		{"either of two like lines is the person's", "ta", "AA", "", Author{}, "txta", "?.?A"},
		{"either of two like lines was deleted", "tatb", "AA..", "", Author{}, "tb", "?."},
		{"the agent moves the person's block", "a}bcd}", "..AAAA", "", agent, "bcd}a}", "AAAA.."},
		{"the person moves the agent's block", "a}bcd}", "AA....", "", Author{}, "bcd}a}", "....AA"},
		{"the agent moves a repeated line", "rarbc", ".....", "", agent, "rabcr", "....."},
		{"the agent indents the person's line", "aÉb", "...", "", agent, "aÈb", "..."},
		{"the person indents the agent's line", "aÉb", "AAA", "", Author{}, "aÈb", "AAA"},
		{"the person breaks the agent's line", "aµb", ".A.", "", Author{}, "aefb", ".AA."},
		{"the agent joins the person's lines", "aefb", "A..A", "", agent, "aµb", "A.A"},
		{"a line is broken among other changes", "aµb", "AAA", "", Author{}, "xefy", ".AA."},
		{"lines of two authors are joined", "aefb", ".AB.", "", Author{}, "aµb", ".?."},
		{"the same letters in another order are new", "aµb", ".A.", "", Author{}, "afeb", "...."},
	} {
		change := Compare(text(c.old, c.owners), lines(c.new))
		removed := Removed{}
		removed.Add(change)
		if got := ownersOf(change.By(c.by, removed, lines(c.committed))); got != c.want {
			t.Errorf("%s: the owners are %s, want %s", c.name, got, c.want)
		}
	}
}

func TestRecallWantsEvidence(t *testing.T) {
	stashed := text("ab}", "AAA")
	for _, c := range []struct{ before, now, want string }{
		{"x", "xab}", ".AAA"},
		{"x", "x}", ".."},
		{"ab}", "ab}x", "...."},
	} {
		now := Plain(lines(c.now))
		now.Recall(stashed, lines(c.before))
		if got := ownersOf(now); got != c.want {
			t.Errorf("from %s to %s the owners are %s, want %s", c.before, c.now, got, c.want)
		}
	}
}
