package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/gittest"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/objects"
)

type files = gittest.Files

func planOf(t *testing.T, source *gittest.Memory, rules string, in files) *plan.Plan {
	t.Helper()
	parsed, err := policy.Parse([]byte("version = 2\n" + rules))
	gittest.Must(t, err)
	return plan.New(source, parsed, git.Commit{Commit: objects.Commit{Tree: source.Tree(in)}})
}

func names(checks []*plan.Check) string {
	var all []string
	for _, check := range checks {
		all = append(all, check.Name)
	}
	return strings.Join(all, " ")
}

// shop has app, which depends on a cycle of x and y. Of those, y depends on core.
func shop() files {
	return files{
		"package.json":      `{"workspaces": ["*"]}`,
		"app/package.json":  `{"dependencies": {"x": "*"}}`,
		"x/package.json":    `{"dependencies": {"y": "*"}}`,
		"y/package.json":    `{"dependencies": {"x": "*", "core": "*"}}`,
		"core/package.json": `{}`,
	}
}

const pipeline = `
[check]
build = {each = "node", run = "x", needs = ["^build"], outputs = ["dist"]}
lint = {each = "node", run = "x", needs = ["build"]}
test = {each = "node", run = "x", needs = ["lint", "format"]}
format = {run = "x"}
e2e = {run = "x", needs = ["build"]}
one = {run = "x", needs = ["build:core"]}
folders = {each = "/[xy]/", run = "x", needs = ["lint"]}
`

func TestNeeds(t *testing.T) {
	p := planOf(t, gittest.NewMemory(), pipeline, shop())
	for name, want := range map[string][2]string{
		"build:app":  {"build:x", "build:x"},
		"build:x":    {"", ""},
		"build:y":    {"build:core", "build:core"},
		"test:y":     {"lint:y format", "build:core build:y"},
		"one":        {"build:core", "build:core"},
		"e2e":        {"build:app build:core build:x build:y", "build:x build:app build:core build:y"},
		"folders:x":  {"lint:app lint:core lint:x lint:y", "build:x build:app build:core build:y"},
		"format":     {"", ""},
		"build:core": {"", ""},
	} {
		checks, err := p.Checks(name)
		gittest.Must(t, err)
		if got := [2]string{names(checks[0].Needs), names(checks[0].Suppliers())}; got != want {
			t.Errorf("%s has the needs and the suppliers %q, want %q", name, got, want)
		}
	}
}

func TestAKeyCoversTheNeedsWhoseOutputsItGets(t *testing.T) {
	keys := func(rules string) map[string]objects.Key {
		all := map[string]objects.Key{}
		for _, check := range planOf(t, gittest.NewMemory(), rules, shop()).All() {
			all[check.Name] = check.KeyOn("linux/arm")
		}
		return all
	}
	before := keys(pipeline)
	for edit, want := range map[[2]string]string{
		{`outputs = ["dist"]`, `outputs = ["out"]`}:                              "build e2e folders lint one test",
		{`outputs = ["dist"]`, `outputs = ["/dist/", "dist"]`}:                   "",
		{`outputs = [`, `platforms = ["linux/arm"], outputs = [`}:                "build",
		{`lint = {each = "node", run = "x"`, `lint = {each = "node", run = "y"`}: "lint",
		{`format = {run = "x"`, `format = {run = "y"`}:                           "format",
		{`["lint", "format"]`, `["lint"]`}:                                       "",
	} {
		changed := map[string]bool{}
		for name, key := range keys(strings.Replace(pipeline, edit[0], edit[1], 1)) {
			if defined, _, _ := strings.Cut(name, ":"); key != before[name] {
				changed[defined] = true
			}
		}
		if got := strings.Join(slices.Sorted(maps.Keys(changed)), " "); got != want {
			t.Errorf("%s changes the keys of %q, want %q", edit[1], got, want)
		}
	}
}

func TestChecksThatCannotHaveAKey(t *testing.T) {
	const test = "[check.test]\neach = 'node'\nrun = 'x'\n"
	const invalid = `MEMBERS_INVALID: .pncc.toml:3:8: for the check "test" in the uncommitted files: `
	for _, c := range []struct {
		rules   string
		changed files
		want    string
	}{
		{test + "paths = ['!/[xy]/', '!/app']", nil, "test:core"},
		{test + "paths = ['!/*/']", nil, "test " + invalid + "its paths leave every member out"},
		{test + "paths = ['/core/', '!/[xy]/']", nil, `test:app POLICY_INVALID: .pncc.toml:5:10: the check "test:app" has no files`},
		{test, files{"x/package.json": "{"}, "test " + invalid + "x/package.json:1:2: this is not JSON"},
		{test + "[check.'test:x']\nrun = 'x'", nil, "test " + invalid + `the name "test:x" clashes with the check "test:x"`},
		{test + "[check.'test:a']\neach = 'node'\nrun = 'x'", files{"a:b/package.json": "{}"}, "test " + invalid + `the name "test:a:b" clashes`},
		{test + "[check.'test:e2e']\neach = 'node'\nrun = 'x'", nil, "test:app test:core test:x test:y"},
		{test, files{"a\x1b/package.json": "{}"}, "test " + invalid + "a member's name holds a control character"},
		{test, files{"a\xff/package.json": "{}"}, "test " + invalid + "a member's name is not UTF-8"},
		{"[check.test]\nrun = 'x'\nneeds = ['go']\n[check.go]\neach = 'go'\nrun = 'x'", nil, "test"},
		{"[check.test]\nrun = 'x'\nneeds = ['go']\n[check.go]\neach = 'go'\nrun = 'x'\noutputs = ['o']", nil, "test MEMBERS_INVALID"},
	} {
		checks, err := planOf(t, gittest.NewMemory(), c.rules, shop().With(c.changed)).Checks("test")
		gittest.Must(t, err)
		got := names(checks)
		if first := checks[0]; first.Err != nil && first.IsInvalid() && first.Key() == "" {
			got = fmt.Sprint(first.Name, " ", first.Err)
		}
		if !strings.HasPrefix(got, c.want) || checks[0].Err == nil && got != c.want {
			t.Errorf("%q %q:\n got %s\nwant %s", c.rules, c.changed, got, c.want)
		}
	}
}

func TestAFaultOfManyChecksIsSaidOnce(t *testing.T) {
	rules := "[defaults]\npaths = ['/package.json']\n[check]\n" +
		"build = {each = 'node', run = 'x', outputs = ['o']}\nall = {run = 'x', needs = ['build']}"
	faults := plan.Faults(planOf(t, gittest.NewMemory(), rules, shop()).All())
	if len(faults) != 1 || !strings.Contains(faults[0].Error(), `"build:app" has no files`) {
		t.Errorf("got %v", faults)
	}
}

func TestAMembersCheckStartsInItsFolder(t *testing.T) {
	in := files{"go.work": "use .", "go.mod": "module m", "m.go": "", "a/go.mod": "module a", "a/a.go": ""}
	checks := planOf(t, gittest.NewMemory(), "check.t = {each = 'go', run = 'x', keep = ['k'], outputs = ['o']}", in).All()
	var got []string
	for _, c := range checks {
		got = append(got, fmt.Sprint(c.Name, " ", c.Folder, policy.Patterns(c.Keep), policy.Patterns(c.Outputs), c.RunEnv))
	}
	if want := []string{"t:. .[k] [o] []", "t:a a[a/k] [a/o] [GOWORK=off]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheAdviceNamesAMemberThatTheOutputMentions(t *testing.T) {
	in := shop().With(files{"app/package.json": `{"name": "@shop/app"}`, "core/package.json": `{"name": "core"}`})
	checks, err := planOf(t, gittest.NewMemory(), pipeline, in).Checks("test:core")
	gittest.Must(t, err)
	for output, want := range map[string]string{
		"Error: Cannot find module '@shop/app/lib/a.js'": `does not see "app"`,
		`error TS2307: Cannot find module "x".`:          `does not see "x"`,
		"cat: ../y/data.txt: No such file":               `does not see "y"`,
		"x is not y, in 'core' at core/index.js":         "sees only the members that it depends on",
	} {
		if got := checks[0].Unseen([]byte(output)); !strings.HasPrefix(got, want) || !strings.HasSuffix(got, `"core/package.json"`) {
			t.Errorf("%s\n got %s\nwant %s", output, got, want)
		}
	}
}

func TestAllKeysTogetherReadEachManifestOnceAndNoSources(t *testing.T) {
	source := gittest.NewMemory()
	in := shop().With(files{"app/src/deep/a.js": "a"})
	planOf(t, source, pipeline, in).All()
	if reads := source.Reads[objects.SHA1.Blob([]byte(in["y/package.json"])).ID]; reads != 1 {
		t.Errorf("a manifest is read %d times", reads)
	}
	if reads := source.Reads[source.Tree(files{"deep/a.js": "a"})]; reads != 0 {
		t.Errorf("a member's sources are read %d times", reads)
	}
}
