package hooks

import (
	"slices"
	"strings"
	"testing"

	"example.com/git-pncc/objects"
)

func TestReadUpdates(t *testing.T) {
	before := objects.ID(strings.Repeat("a", 40))
	after := objects.ID(strings.Repeat("b", 40))
	ids := strings.NewReplacer("OLD", string(before), "NEW", string(after), "ZERO", strings.Repeat("0", 40))
	for _, c := range []struct {
		hook  Hook
		stdin string
		want  []update
		bad   bool
	}{
		{hook: PrePush, stdin: "\n"},
		{hook: PrePush, stdin: "HEAD NEW refs/heads/a OLD\n", want: []update{{"refs/heads/a", before, after}}},
		{hook: PrePush, stdin: "HEAD@{1 day ago} NEW refs/heads/a ZERO\r\n", want: []update{{"refs/heads/a", "", after}}},
		{hook: PrePush, stdin: "(delete) ZERO refs/heads/a\u00a0b OLD", want: []update{{"refs/heads/a\u00a0b", before, ""}}},
		{hook: PreReceive, stdin: "OLD NEW refs/heads/a\nZERO NEW refs/tags/b\n", want: []update{{"refs/heads/a", before, after}, {"refs/tags/b", "", after}}},
		{hook: PrePush, stdin: "OLD NEW refs/heads/a\n", bad: true},
		{hook: PreReceive, stdin: "HEAD NEW refs/heads/a OLD\n", bad: true},
		{hook: PreReceive, stdin: "abc NEW refs/heads/a\n", bad: true},
	} {
		got, err := c.hook.readUpdates(strings.NewReader(ids.Replace(c.stdin)))
		if (err != nil) != c.bad || !slices.Equal(got, c.want) {
			t.Errorf("%s, %q: got %v, %v", c.hook, c.stdin, got, err)
		}
	}
}
