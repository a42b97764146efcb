package scaffold

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"example.com/git-pncc/internal/policy"
)

type files map[string]string

// summarize reads back the policy for a project, as one line a check.
func summarize(t *testing.T, contents files) string {
	top := fstest.MapFS{}
	for name, content := range contents {
		top[name] = &fstest.MapFile{Data: []byte(content)}
	}
	stacks, err := detect(project{top, slices.Sorted(maps.Keys(contents))})
	if err != nil {
		return err.Error()
	}
	rules, err := policy.Parse([]byte(render(stacks)))
	if err != nil {
		t.Fatal(err)
	}
	if rules.Unversioned || len(rules.Require) != len(rules.Checks) {
		t.Errorf("unversioned is %t, and it requires %q", rules.Unversioned, rules.Require)
	}
	var lines []string
	for _, c := range rules.Checks {
		line := c.Name + ": " + c.Run
		if c.Setup != "" {
			line += fmt.Sprint(" after ", c.Setup, " ", policy.Patterns(c.SetupPaths))
		}
		if len(c.Keep) > 0 {
			line += fmt.Sprint(" keeping ", policy.Patterns(c.Keep))
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestPolicyFitsTheProject(t *testing.T) {
	const (
		tested = `{"scripts": {"test": "jest"}}`
		npmCI  = " after npm ci --no-audit --no-fund "
		pytest = "test: .venv/bin/python -m pytest after python3 -m venv .venv && .venv/bin/python -m pip install --quiet pytest"
	)
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"nothing":            {files{"README": ""}, ""},
		"make":               {files{"Makefile": "all:\r\ncheck test: all\r\n"}, "test: make test"},
		"make without tests": {files{"Makefile": "test := 1\n.PHONY: test\nunit-test:\n# test:\n"}, ""},
		"go beside make":     {files{"go.mod": "", "Makefile": "test:"}, "vet: go vet ./...\ntest: go test ./..."},
		"rust":               {files{"Cargo.toml": "", "Cargo.lock": "", ".gitignore": "/target\n"}, "test: cargo test --workspace --locked keeping [target]"},
		"go and rust":        {files{"go.mod": "", "Cargo.toml": ""}, "go-vet: go vet ./...\ngo-test: go test ./...\nrust-test: cargo test --workspace"},

		"npm's placeholder": {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		"npm with husky": {
			files{"package.json": "\ufeff" + `{"scripts": {"//": [], "test": "jest", "prepare": "husky || true"}}`, "package-lock.json": "", ".npmrc": "", ".husky/pre-commit": ""},
			"test: npm run test" + npmCI + "[package.json package-lock.json .npmrc /.husky/]",
		},
		"npm that builds on install": {
			files{"package.json": `{"scripts": {"lint": "eslint", "build": "tsc", "test": "jest", "prepare": "husky && tsc"}}`, "package-lock.json": ""},
			"lint: npm run lint" + npmCI + "[]\ntest: npm run build && npm run test" + npmCI + "[]",
		},
		"npm workspace": {
			files{
				"package.json": `{"workspaces": ["./packages/*"]}`, "package-lock.json": "", "fixture/package.json": `{"scripts": {"lint": "x"}}`,
				"packages/a/package.json": `{"scripts": {"test": "jest"}, "bin": {"a": "./[a].js", "b": "dist/b.js"}}`, "packages/a/[a].js": "",
			},
			"test: npm run test --workspaces --if-present" + npmCI + `[package.json package-lock.json /packages/a/\[a].js]`,
		},
		"npm workspace with a placeholder": {
			files{
				"package.json": `{"workspaces": {"packages": ["p/**"]}}`, "package-lock.json": "",
				"p/it's/package.json": tested, "p/b/package.json": `{"scripts": {"test": "no test specified"}}`,
			},
			`test: (cd './p/it'\''s' && npm run test)` + npmCI + "[package.json package-lock.json]",
		},
		"pnpm workspace": {
			files{"package.json": "{}", "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "", "a/package.json": tested},
			"test: pnpm --recursive run test after pnpm install --frozen-lockfile [package.json pnpm-lock.yaml pnpm-workspace.yaml]",
		},
		"yarn 1 with a local dependency": {
			files{"package.json": `{"scripts": {"test": "jest"}, "dependencies": {"a": "file:a"}}`, "yarn.lock": ""},
			"test: yarn run test after yarn install --frozen-lockfile []",
		},
		"yarn 4": {
			files{"package.json": tested, "yarn.lock": "#\n__metadata:", ".yarnrc.yml": "", ".yarn/releases/yarn.cjs": ""},
			"test: yarn run test after yarn install --immutable [package.json yarn.lock .yarnrc* /.yarn/]",
		},

		"python without tests":  {files{"requirements.txt": ""}, ""},
		"pip":                   {files{"requirements.txt": "six\n", "test_a.py": ""}, pytest + " -r requirements.txt [/requirements.txt]"},
		"pip with a local path": {files{"requirements.txt": "six\n-e lib\n", "test_a.py": ""}, pytest + " -r requirements.txt []"},
		"python package": {
			files{"pyproject.toml": "[project]\nname = 'a'\noptional-dependencies = { test = [], gpu = [] }", "t/a_test.py": ""},
			pytest + " -e .'[test]' []",
		},
		"uv": {
			files{"pyproject.toml": "", "uv.lock": `name = "pytest"`, "test_a.py": "", ".gitignore": ".venv"},
			"test: uv run --locked --exact python -m pytest keeping [.venv]",
		},
		"poetry": {
			files{"pyproject.toml": "[tool.poetry]\nname = 'a'", "poetry.lock": `name = "pytest"`, "test_a.py": ""},
			"test: poetry install --no-interaction && poetry run python -m pytest",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := summarize(t, c.files); got != c.want {
				t.Errorf("got\n%s\nnot\n%s", got, c.want)
			}
		})
	}
}

func TestBrokenManifestIsNamed(t *testing.T) {
	for _, name := range []string{"package.json", "pyproject.toml"} {
		if got := summarize(t, files{name: "{,", "test_a.py": ""}); !strings.HasPrefix(got, `INPUT_UNREADABLE: "`+name) {
			t.Errorf("a broken %s gave %q", name, got)
		}
	}
}
