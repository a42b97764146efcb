package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/git-pncc/internal/policy"
)

func TestEachAndTheNeedsOfMembers(t *testing.T) {
	for checks, want := range map[string]string{
		`a = {each = "node", needs = ["^a", "b", "^a"]} b = {each = "node", needs = ["^a"]}`: "[b] [a]",
		`a = {needs = ["^b", "c:x/y"]} "^b" = {} c = {each = "/s/*/"}`:                       "[^b c:x/y] []",
		`a = {each = "npm"}`:                                    "that is no kind of workspace",
		`a = {each = "!/s/*/"}`:                                 `it starts with "!"`,
		`a = {each = "./s/*"}`:                                  `it has "." or ".."`,
		`a = {each = "/s/[a"}`:                                  "its [ is never closed",
		`a = {each = ["node"]}`:                                 "a list where a string belongs",
		`a = {needs = ["^a"]}`:                                  "must have the same each",
		`a = {needs = ["b:x"]} b = {}`:                          `the needed check "b:x" is not defined`,
		`a = {each = "go", needs = ["a"]}`:                      `the needs form a cycle: "a" needs "a"`,
		`a = {each = "go", needs = ["^c"]}`:                     `the needed check "c" is not defined`,
		`a = {each = "go", needs = ["a:x"]}`:                    "the needs form a cycle",
		`a = {each = "go", needs = ["^b"]} b = {each = "node"}`: "must have the same each",
		`a = {each = "go", needs = ["^b"]} b = {each = "go", needs = ["c"]} c = {needs = ["a"]}`: `cycle: "b" needs "c" needs "a" needs "^b"`,
	} {
		text := strings.NewReplacer("} ", "}\n", "{", "{run = 'x', ").Replace(checks)
		p, err := policy.Parse([]byte("version = 2\n[check]\n" + text))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(p.Checks[0].Needs, p.Checks[0].NeedsOfDeps)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", checks, got, want)
		}
	}
}

func TestAMembersNameLeadsToItsTable(t *testing.T) {
	p := mustParse(t, `[check]
test = {run = "x", each = "node"}
"test:e2e" = {run = "x", each = "node"}
"test:unit" = {run = "x"}`)
	for name, want := range map[string]string{
		"test:.": "test", "test:a:b": "test", "test:e2e:a": "test:e2e", "test:unit": "test:unit", "test:unit:a": "test", "tes": "",
	} {
		if got, _ := p.Check(name); got.Name != want {
			t.Errorf("%s leads to %q, want %q", name, got.Name, want)
		}
	}
}
