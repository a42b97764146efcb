package members_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/gittest"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/members"
	"example.com/git-pncc/objects"
)

type files = gittest.Files

// describe gives "a b>a c!" for the members a, b which depends on a, and c which
// go.work omits. For a refusal it gives the cause.
func describe(t *testing.T, source *gittest.Memory, root objects.ID, each policy.Each) string {
	t.Helper()
	w, err := members.Read(source, root, each)
	if errors.Is(err, objects.MembersInvalid) {
		return "invalid: " + objects.AsRefusal(err).Cause
	}
	gittest.Must(t, err)
	var words []string
	withDeps := func(word string, deps []int) string {
		for _, dep := range deps {
			word += ">" + w.Members[dep].Folder
		}
		return word
	}
	for _, m := range w.Members {
		word := withDeps(m.Folder, m.Deps)
		if m.OutsideGoWork {
			word += "!"
		}
		words = append(words, word)
	}
	if len(w.TopDeps) > 0 {
		words = append(words, withDeps("top", w.TopDeps))
	}
	return strings.Join(words, " ")
}

// expect takes the start of a refusal's cause for all of it.
func expect(t *testing.T, about string, each policy.Each, in files, want string) {
	t.Helper()
	source := gittest.NewMemory()
	got := describe(t, source, source.Tree(in), each)
	isWantedRefusal := strings.HasPrefix(want, "invalid: ") && strings.HasPrefix(got, want)
	if got != want && !isWantedRefusal {
		t.Errorf("%.100s:\n got %.300s\nwant %s", about, got, want)
	}
}

func TestNodePatterns(t *testing.T) {
	for patterns, want := range map[string]string{
		`["p/*"]`:                              "p/a p/b",
		`{"packages": ["p/*"], "nohoist": []}`: "p/a p/b",
		`["./p/*/", ".", "/app", "../app"]`:    "app p/a p/b",
		`["p\\*"]`:                             "p/a p/b",
		`["p/**"]`:                             "p p/a p/a/test p/b p/g/c",
		`["**"]`:                               "app p p/a p/a/test p/b p/g/c",
		`["**/**/c"]`:                          "p/g/c",
		`["p/.*", "p/*/*"]`:                    "p/.hidden p/a/test p/g/c",
		`["p/**", "!**/test/**"]`:              "p p/a p/b p/g/c",
		`["!p/a", "p/*"]`:                      "p/b",
		`["p/*", "!!app", "!./p/b"]`:           "app p/a",
		`["p/**", "!p/a/**", "p/a/test"]`:      "p p/a/test p/b p/g/c",
		`["{app,p/{b,g/*}}"]`:                  "app p/b p/g/c",
		`["p/[!a]", "a?p"]`:                    "app p/b",
		`["p/!(a|x)", "@(app|y)"]`:             "app p/b",
		`["p/+(a)"]`:                           `invalid: package.json: the pattern "p/+(a)" cannot be used: of the groups`,
		`["p/[a"]`:                             `invalid: package.json: the pattern "p/[a" cannot be used: it has a malformed`,
		`["p/{1..3}"]`:                         `invalid: package.json: the pattern "p/{1..3}" cannot be used: a range`,
		`["none/*"]`:                           "invalid: package.json: no folder that its patterns match",
		`"p/*"`:                                `invalid: package.json: "workspaces" must be a list`,
		`[]`:                                   "invalid: the top has no package.json with",
		`["` + strings.Repeat("{a,b}", 60) + `"]`: "invalid: package.json: the pattern",
	} {
		in := files{"package.json": `{"workspaces": ` + patterns + `}`, "p/empty/README": ""}
		for folder := range strings.FieldsSeq("app p p/a p/a/test p/b p/g/c p/.hidden p/node_modules p/a/node_modules/x") {
			in[folder+"/package.json"] = "{}"
		}
		expect(t, patterns, policy.EachNode, in, want)
	}
}

func TestNodeManifests(t *testing.T) {
	const pnpm, a = "pnpm-workspace.yaml", "p/a/package.json"
	for _, c := range []struct {
		changed files
		want    string
	}{
		{files{a: `{"dependencies": {"@x/b": "^9", "left-pad": "1"}, "devDependencies": {"c": "*"}}`}, "p/a>p/b>p/c p/b p/c"},
		{files{a: `{"peerDependencies": {"@x/b": "*", "a": "*"}, "optionalDependencies": {"c": 1}}`}, "p/a>p/b>p/c p/b p/c"},
		{files{a: `{"dependencies": {"x": "workspace:@x/b@*", "y": "npm:c"}}`}, "p/a>p/b>p/c p/b p/c"},
		{files{a: `{"dependencies": {"x": "file:../b/", "y": "workspace:../c"}}`}, "p/a>p/b>p/c p/b p/c"},
		{files{a: `{"dependencies": [], "devDependencies": null, "scripts": {"c": "x"}}`}, "p/a p/b p/c"},
		{files{a: "\ufeff\r\n{\r\n\"dependencies\": {\"c\": \"\xe9\", \"c\": \"2\"}}\r\n"}, "p/a>p/c p/b p/c"},
		{files{a: `{"name": "c"}`, "p/b/package.json": `{"dependencies": {"c": "*"}}`}, "p/a p/b>p/a>p/c p/c"},
		{files{"package.json": `{"workspaces": ["p/*"], "devDependencies": {"c": "*"}}`}, "p/a p/b p/c top>p/c"},
		{files{a: "{\n  \"name\": \"a\"\n  \"x\": 1}"}, "invalid: p/a/package.json:3:3: this is not JSON"},
		{files{a: `{"name": 7}`}, `invalid: p/a/package.json:1:10: "name" must be a string`},
		{files{a: ""}, "invalid: p/a/package.json:1:1: this is not JSON"},
		{files{a: "null"}, "invalid: p/a/package.json: it does not hold a JSON object"},
		{files{a: "[]"}, "invalid: p/a/package.json: it does not hold a JSON object"},
		{files{a: "\xff\xfe{\x00}\x00"}, "invalid: p/a/package.json: it has NUL bytes"},
		{files{a: gittest.Link + "../b/package.json"}, "invalid: p/a/package.json: it is a symbolic link"},
		{files{a: "{}" + strings.Repeat(" ", 1<<20)}, "invalid: p/a/package.json: it is larger than 1 MiB"},
		{files{a: `{"name": "a",}`}, "invalid: p/a/package.json:1:13: this is not JSON"},
		{files{a: `{/* Bun */ "name": "a",}`, "bun.lock": ""}, "p/a p/b p/c"},
		{files{a: `{"workspaces": ["*"]}`, "p/a/in/package.json": "{}"}, "p/a p/b p/c"},
		{files{a: `{"workspaces": ["*"]}`, "p/a/in/package.json": "{}", ".yarnrc.yml": ""}, "p/a p/a/in p/b p/c"},
		{files{pnpm: "\ufeffpackages:\r\n  # all\r\n  - p/*\r\n  - '!p/[bc]'\r\n  - p/c\r\n"}, "p/a"},
		{files{pnpm: "all: &all [p/b]\npackages: *all"}, "p/b"},
		{files{pnpm: "catalog: {x: 1}", "package.json": "{}"}, "invalid: the top has no package.json with"},
		{files{pnpm: "packages:\n  - p/*\n  - !p/b"}, `invalid: pnpm-workspace.yaml:3:5: "packages" must be`},
		{files{pnpm: "packages: p/*"}, `invalid: pnpm-workspace.yaml:1:11: "packages" must be`},
		{files{pnpm: "packages:\n\t- p/*"}, "invalid: pnpm-workspace.yaml:2: this is not YAML"},
		{files{"p/sub": gittest.Submodule}, `invalid: the workspace's patterns lead into the submodule "p/sub"`},
		{files{pnpm: "packages: [p/*, s/p/*]", "s": gittest.Submodule}, "invalid: the workspace's patterns lead into"},
		{files{pnpm: "packages: [p/*, '!p/sub']", "p/sub": gittest.Submodule}, "p/a p/b p/c"},
		{files{"p/a/sub": gittest.Submodule, "sub": gittest.Submodule}, "p/a p/b p/c"},
		{files{pnpm: "packages: [p/*]", "p/d/package.yaml": ""}, "invalid: p/d/package.yaml: only a package.json is read"},
	} {
		in := files{
			"package.json": `{"workspaces": ["p/*"]}`, a: "{}",
			"p/b/package.json": `{"name": "@x/b"}`, "p/c/package.json": "{}",
		}
		expect(t, fmt.Sprintf("%q", c.changed), policy.EachNode, in.With(c.changed), c.want)
	}
}

func TestGo(t *testing.T) {
	const importsB = "package a\nimport (\n\"fmt\"\nx \"m/b/deep\"\n)\nfunc {"
	for _, c := range []struct {
		changed files
		want    string
	}{
		{nil, ". a b"},
		{files{"a/go.mod": "\ufeffmodule m/a\r\n\r\nrequire (\r\n\tm/b v0.0.0 // indirect\r\n\tm v1.0.0\r\n)\r\n"}, ". a>.>b b"},
		{files{"a/go.mod": "module m/a\nrequire other v1.0.0\nreplace other => ../b\nreplace unused => ../"}, ". a>b b"},
		{files{"a/a.go": importsB}, ". a b"},
		{files{"a/a.go": importsB, "go.work": "use (\n.\n./a\n./b\n)"}, ". a>b b"},
		{files{"a/a.go": importsB, "go.work": "use ./a\nuse ./b/"}, ".! a>b b"},
		{files{"a/testdata/x.go": importsB, "go.work": "use ./a\nuse ./b"}, ".! a b"},
		{files{"a/a.go": importsB, "go.work": "use .\nuse ./a"}, ". a b!"},
		{files{"go.work": "use .", "b/go.work": "use ."}, ". a! b"},
		{files{"c/go.mod": "{{template}}", "c/_x.go": "", "c/testdata/x.go": "", "c/d/go.mod": "module d", "c/d/e/x.go": ""}, ". a b c/d"},
		{files{"c/go.mod": "module c", "c/tools.go": "// Tools.\n\n//go:build tools\r\n\npackage tools"}, ". a b"},
		{files{"c/go.mod": "module c", "c/a.go": "//go:build ignore\n", "c/b_test.go": "//go:build slow\n"}, ". a b c"},
		{files{"_c/go.mod": "", "_c/x.go": "", ".c/go.mod": "", ".c/x.go": "", "a/vendor/v/go.mod": "", "a/vendor/v/x.go": ""}, ". a b"},
		{files{"s": gittest.Submodule}, ". a b"},
		{files{"s": gittest.Submodule, "go.work": "use .\nuse ./s\nuse ./s/x\nuse ./s/_y"}, ". a! b! s s/x top>s>s/x"},
		{files{"s": gittest.Submodule, "a/go.mod": "module m/a\nreplace x => ../s/x"}, ". a b s/x top>s/x"},
		{files{"s": gittest.Submodule, "a/go.mod": "module m/a\nreplace x => ../sy"}, ". a b"},
		{files{"a/go.mod": "module m/a\n\nrequire m/b\n"}, "invalid: a/go.mod:3:1: usage: require"},
		{files{"a/go.mod": "// A.\rmodule m/a\r"}, "invalid: a/go.mod: its lines end in CR alone"},
		{files{"go.work": "\nuse (\n"}, "invalid: go.work:3:1: "},
	} {
		in := files{"go.mod": "module m", "m.go": "", "a/go.mod": "module m/a", "a/a.go": "", "b/go.mod": "module m/b", "b/deep/b.go": ""}
		expect(t, fmt.Sprintf("%q", c.changed), policy.EachGo, in.With(c.changed), c.want)
	}
	expect(t, "a later Go", policy.EachGo, files{"go.mod": "module m\nnovelty x", "m.go": ""}, ".")
	expect(t, "only a submodule", policy.EachGo, files{"go.work": "use ./s", "s": gittest.Submodule}, "s top>s")
	expect(t, "no package", policy.EachGo, files{"go.mod": "module m"}, "invalid: no folder has a go.mod and a package")
}

func TestGoManifestsAreThoseThatAnotherModuleReads(t *testing.T) {
	source := gittest.NewMemory()
	in := files{"a/go.mod": "module m/a", "a/a.go": "", "b/go.mod": "module m/b", "b/b.go": ""}
	for _, c := range []struct {
		changed files
		want    string
	}{
		{nil, "[]"},
		{files{"a/go.mod": "module m/a\nreplace m/b => ../b\nreplace x => y v1.0.0"}, "[b/go.mod b/go.sum]"},
		{files{"go.work": "use ./a\nreplace x => ./c"}, "[a/go.mod a/go.sum c/go.mod c/go.sum]"},
	} {
		w, err := members.Read(source, source.Tree(in.With(c.changed)), policy.EachGo)
		gittest.Must(t, err)
		if got := fmt.Sprint(w.Manifests); got != c.want {
			t.Errorf("%q: got %s, want %s", c.changed, got, c.want)
		}
	}
}

func TestFolders(t *testing.T) {
	in := files{"s/a/x": "", "s/b/s/c/x": "", "s/file": "", "s/link": gittest.Link + "a", "s/sub": gittest.Submodule}
	for pattern, want := range map[policy.Each]string{
		"/s/*/":   "s/a s/b s/sub",
		"s/[ab]":  "s/a s/b",
		"**/s/*/": "s/a s/b s/b/s/c s/sub",
		"s/":      "s s/b/s",
		"/t/*/":   `invalid: no folder matches "/t/*/"`,
	} {
		expect(t, string(pattern), pattern, in, want)
	}
}

func TestLimits(t *testing.T) {
	source := gittest.NewMemory()
	// workspace has that many members, all with the same manifest.
	workspace := func(count int, manifest string) objects.ID {
		member := source.Tree(files{"package.json": manifest, "go.mod": "module m", "m.go": ""})
		top := source.Tree(files{"package.json": `{"workspaces": ["**"]}`})
		entries, err := source.Trees([]objects.ID{top})
		gittest.Must(t, err)
		for i := range count {
			entries[0] = append(entries[0], gittest.Folder(fmt.Sprint("m", i), member))
		}
		return source.Put(entries[0])
	}
	// The bomb has a thousand million folders, and takes a few kilobytes.
	bomb := source.Tree(files{"x": ""})
	for range 9 {
		var entries objects.Tree
		for i := range 10 {
			entries = append(entries, gittest.Folder(fmt.Sprint(i), bomb))
		}
		bomb = source.Put(entries)
	}
	for _, c := range []struct {
		root objects.ID
		each policy.Each
		want string
	}{
		{workspace(20_000, "{}"), policy.EachNode, "m0 m1 m10 "},
		{workspace(20_001, "{}"), policy.EachNode, "invalid: there are more than 20000 members"},
		{workspace(20_001, "{}"), policy.EachGo, "invalid: there are more than 20000 members"},
		{workspace(20_001, "{}"), "/*/", "invalid: there are more than 20000 members"},
		{workspace(65, "{}"+strings.Repeat(" ", 1<<20-2)), policy.EachNode, "invalid: the manifests are larger than 64 MiB"},
		{workspace(1001, `{"name": "x", "dependencies": {"x": "*"}}`), policy.EachNode, "invalid: the members name each other more"},
		{source.Put(objects.Tree{gittest.Folder(strings.Repeat("x", 8<<20), bomb)}), "/none/", "invalid: there are too many folders"},
		{bomb, policy.EachGo, "invalid: there are too many folders"},
	} {
		if got := describe(t, source, c.root, c.each); !strings.HasPrefix(got, c.want) {
			t.Errorf("each = %q:\n got %.100s\nwant %s", c.each, got, c.want)
		}
	}
}

// FuzzManifests wants members or a refusal from any manifest.
func FuzzManifests(f *testing.F) {
	f.Add(`{"workspaces": ["{a,b}/**", "!(x)"], "dependencies": {"a": "file:a"}}`)
	f.Add("packages:\n  - a\n")
	f.Add("module a\nrequire b v1.0.0\nreplace b => ../a\n")
	f.Add("use ./a\n")
	f.Fuzz(func(t *testing.T, manifest string) {
		source := gittest.NewMemory()
		base := files{"package.json": `{"workspaces": ["a"]}`, "a/package.json": "{}", "a/go.mod": "module a", "a/a.go": "", "bun.lock": ""}
		for name := range strings.FieldsSeq("package.json a/package.json pnpm-workspace.yaml a/go.mod go.work") {
			root := source.Tree(base.With(files{name: manifest}))
			describe(t, source, root, policy.EachNode)
			describe(t, source, root, policy.EachGo)
		}
	})
}
