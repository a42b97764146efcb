package policy_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
)

const sample2 = `version = 2

[check.test]
run = "npm test"
paths = ["!/docs/", "!*.md"]
needs = ["lint", "lint"]
keep = ["./.cache/", "/target/debug"]

[defaults]
setup = "npm ci"
setup_paths = ["package.json"]
env = { CI = "1" }
timeout = "10m"
exclusive = true

[check.lint]
run = "npm run lint"
setup = ""
setup_paths = []
env = { B = "2" }
exclusive = false
platforms = ["linux/amd64", "darwin/arm64", "linux/amd64"]
signers = ["ci@example.com"]

[[gate.branch]]
match = ["wip/**"]
require = []

[[gate.branch]]
match = ["release/*", "wip/last"]
attribution = "exact"

[gate]
require = ["test"]
attribution = "named"

[trust]
signers = ".pncc-signers"
admins = ["lead@example.com"]
`

func TestVersion2ReadsEveryKey(t *testing.T) {
	want := &policy.Policy{
		Checks: []policy.Check{{
			Name: "test", Run: "npm test", Setup: "npm ci",
			RunPlace: ".pncc.toml:4:7", SetupPlace: ".pncc.toml:10:9",
			Paths:      []policy.Path{{Pattern: "!/docs/", Place: ".pncc.toml:5:10"}, {Pattern: "!*.md", Place: ".pncc.toml:5:21"}},
			SetupPaths: []policy.Path{{Pattern: "package.json", Place: ".pncc.toml:11:16"}},
			Keep:       []policy.Path{{Pattern: ".cache", Place: ".pncc.toml:7:9"}, {Pattern: "target/debug", Place: ".pncc.toml:7:22"}},
			Env:        map[string]string{"CI": "1"},
			Needs:      []string{"lint"}, Timeout: 10 * time.Minute, Exclusive: true,
		}, {
			Name: "lint", Run: "npm run lint",
			RunPlace: ".pncc.toml:17:7", SetupPlace: ".pncc.toml:18:9",
			Env: map[string]string{"B": "2"}, Timeout: 10 * time.Minute,
			Platforms: []objects.Platform{"linux/amd64", "darwin/arm64"},
			Signers:   []policy.Principal{{Name: "ci@example.com", Place: ".pncc.toml:23:12"}},
		}},
		Require: []string{"test"}, Attribution: policy.Named,
		Branches: []policy.BranchRule{
			{Match: []string{"wip/**"}, Rule: policy.Rule{Attribution: policy.Named}},
			{Match: []string{"release/*", "wip/last"}, Rule: policy.Rule{Require: []string{"test"}, Attribution: policy.Exact}},
		},
		Signers: policy.Path{Pattern: ".pncc-signers", Place: ".pncc.toml:38:11"},
		Admins:  []policy.Principal{{Name: "lead@example.com", Place: ".pncc.toml:39:11"}},
	}
	for _, text := range []string{sample2, "\ufeff" + strings.ReplaceAll(sample2, "\n", "\r\n")} {
		if got := mustParse(t, text); !reflect.DeepEqual(got, policy.Indexed(want)) {
			t.Errorf("\n got %+v\nwant %+v", got, want)
		}
	}
}

func TestAPolicyWithoutAVersionHasEveryKeyButPaths(t *testing.T) {
	want := mustParse(t, sample2)
	want.Unversioned = true
	want.Checks[0].IgnoredPaths, want.Checks[0].Paths = want.Checks[0].Paths, nil
	if got := mustParse(t, "#"+sample2); !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestTheWarningRewritesIgnoredPaths(t *testing.T) {
	for pathspec, pattern := range map[string]string{
		"./src/": "/src", ".": "*", "*.go": "*.go", "src/*.go": "/src/**/*.go", "src/**/*.go": "/src/**/*.go",
		"go.*": "/go.*", "/src/": "/src/", "!*.md": "!*.md",
	} {
		warning := mustParse(t, fmt.Sprintf("%spaths = [%q]", head, pathspec)).Checks[0].PathsWarning()
		if !strings.Contains(warning.Next, fmt.Sprintf("paths = [%q]", pattern)) {
			t.Errorf("%s: %s", pathspec, warning.Next)
		}
	}
}

func TestALaterVersionOutranksEveryOtherFault(t *testing.T) {
	for _, text := range []string{
		"version = 3",
		"\ufeff# new\r\nother = 1\r\n'version' = 10\r\n",
		"version = 99999999999999999999",
		"version = 3\n[[check]]\nrun = new syntax\x00",
	} {
		_, err := policy.Parse([]byte(text))
		if r := objects.AsRefusal(err); r == nil || r.Code != objects.FormatTooNew || r.Next != "upgrade git-pncc" {
			t.Errorf("%q: %v", text, err)
		}
	}
}

const (
	v2    = "version = 2\n"
	head2 = v2 + head
	trust = "\n[trust]\nsigners = 's'\n"
	rule  = v2 + "[[gate.branch]]\n"
)

var faults2 = []fault{
	{"version = 1", "1:11", "no policy version", "version = 2"},
	{"version = 2.0", "1:11", "no policy version", "version = 2"},
	{"version = -99999999999", "1:11", "no policy version", ""},
	{"version = '2'", "1:11", "a string where a number belongs", "version = 2"},
	{"[version]", "1:2", "a table where a number belongs", ""},
	{v2 + v2, "2:1", "already defined", ""},
	{head + v2, "3:1", "unknown key", "first line"},

	{v2 + "[defaults]\nrun = 'x'", "3:1", "cannot have a default", ""},
	{v2 + "[defaults]\nneeds = []", "3:1", "cannot have a default", ""},
	{v2 + "[defaults]\nsetup-paths = []", "3:1", "unknown key", `mean "setup_paths"`},
	{head2 + "exclusive = 'true'", "4:13", "a string where a boolean belongs", "without quotes"},

	{head2 + "needs = ['tset']", "4:10", `needed check "tset" is not defined`, `mean "test"`},
	{head2 + "needs = ['test']", "4:10", `cycle: "test" needs "test"`, ""},
	{
		head2 + "needs = ['a']\n[check.a]\nrun = 'x'\nneeds = ['b']\n[check.b]\nrun = 'x'\nneeds = ['c', 'a']\n[check.c]\nrun = 'x'",
		"10:15", `cycle: "a" needs "b" needs "a"`, "",
	},

	{head2 + "paths = []", "4:1", "empty list", `["*"]`},
	{head2 + "paths = ['']", "4:10", "names nothing", ".gitignore"},
	{head2 + "paths = ['./src']", "4:10", "matches no file", `"/src/"`},
	{head2 + "paths = ['!../a']", "4:10", "matches no file", ""},
	{head2 + "setup_paths = ['#a']", "4:16", "comment", ""},
	{head2 + "keep = ['a/../..']", "4:9", `".."`, ""},
	{head2 + "keep = ['.']", "4:9", "whole checkout", ""},
	{head2 + "keep = ['.GIT/hooks']", "4:9", "Git directory", ""},
	{head2 + "keep = ['*.o']", "4:9", "plain paths", ""},

	{head2 + "platforms = ['linux']", "4:14", "not a platform", "linux/amd64"},
	{head2 + "platforms = ['linux/x86_64']", "4:14", "not a platform", ""},
	{head2 + "platforms = ['macos/arm64']", "4:14", "not a platform", "darwin"},
	{head2 + "signers = ['ci']", "4:1", "no signers file", "[trust]"},
	{v2 + "trust.admins = ['a']", "2:7", "no signers file", ""},
	{head2 + "signers = ['a,b']" + trust, "4:12", "not one principal", ""},
	{head2 + "signers = ['*@example.com']" + trust, "4:12", "not one principal", "wildcards"},

	{v2 + "[[check]]", "2:3", "but [[gate.branch]]", ""},
	{v2 + "[gate.branch]", "2:7", "a table where a list belongs", "double brackets"},
	{v2 + "gate = {}\n[[gate.branch]]", "3:3", "already defined", ""},
	{v2 + "gate.branch = []\n[[gate.branch]]", "3:8", "already defined", ""},
	{v2 + "gate.branch = ['main']", "2:16", "a string where a table belongs", ""},
	{rule + "[gate.branch.match]", "3:7", "already defined", ""},
	{rule + "match = ['a']\n[[gate.branch]]\nrequire = []", "4:3", "matches no branch", "match ="},
	{rule + "match = ['a']\nrequire = ['x']", "4:12", "is not defined", ""},
	{rule + "match = ['refs/heads/a']", "3:10", `"refs/"`, ""},
	{rule + "match = ['!main']", "3:10", "exception", ""},
	{rule + "match = ['wip/']", "3:10", "slash", ""},
	{rule + "match = ['wip**']", "3:10", `"**"`, ""},
	{rule + "match = ['a[']", "3:10", "malformed", ""},
	{rule + "match = ['{a,b}']", "3:10", "braces", ""},
	{rule + "match = ['main ']", "3:10", "no branch's name has", ""},
}

func TestTheFirstMatchingBranchRuleApplies(t *testing.T) {
	p := mustParse(t, sample2)
	gate := policy.Rule{Require: []string{"test"}, Attribution: policy.Named}
	for branch, want := range map[string]policy.Rule{
		"main": gate, "": gate, "wip/last": p.Branches[0].Rule, "release/1": p.Branches[1].Rule,
	} {
		got, matched := p.RuleFor(branch)
		if !reflect.DeepEqual(got, want) || matched != strings.Contains(branch, "/") {
			t.Errorf("%q has %+v, %t", branch, got, matched)
		}
	}
}

func TestBranchPatterns(t *testing.T) {
	for _, test := range []struct{ pattern, matches, misses string }{
		{"main", "main", "Main main/a a/main mains"},
		{"*", "a", "a/b"},
		{"**", "a a/b/c", ""},
		{"release/*", "release/1.0", "release release/1/a"},
		{"wip/**", "wip/a wip/a/b", "wip wips/a a/wip/b"},
		{"**/fix-?", "fix-1 a/b/fix-é", "fix-12 fix-1/a"},
		{"a/**/z", "a/z a/b/c/z", "a a/z/b"},
		{"v[!0]", "v1", "v0"},
		{strings.Repeat("**/a/", 40) + "b", "", strings.Repeat("a/", 99) + "a"},
	} {
		p := mustParse(t, fmt.Sprintf("%smatch = [%q]", rule, test.pattern))
		for want, branches := range map[bool]string{true: test.matches, false: test.misses} {
			for _, branch := range strings.Fields(branches) {
				if _, matched := p.RuleFor(branch); matched != want {
					t.Errorf("%q on %q gives %t", test.pattern, branch, matched)
				}
			}
		}
		if _, matched := p.RuleFor(""); matched {
			t.Errorf("%q matches where there is no branch", test.pattern)
		}
	}
}
