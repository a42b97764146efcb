package environ

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// folderWith writes files, in which ~ stands for the folder.
func folderWith(t *testing.T, files map[string]string) (root string) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for path, content := range files {
		if err := writeOnce(filepath.Join(root, path), strings.ReplaceAll(content, "~", root)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func shielded(t *testing.T, rules Rules, root, has string) Environment {
	t.Helper()
	e, err := rules.Shield(rules.Apply(strings.Fields(strings.ReplaceAll(has, "~", root))), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestSavedSettingsDoNotSteer(t *testing.T) {
	root := folderWith(t, map[string]string{
		"goenv":  "GOFLAGS=-run=One\nGOPRIVATE=p\nCGO_ENABLED=0\n",
		".npmrc": "\ufeffif-present\r\nignore-scripts=true\nworkspace[] = a\n//host/:_authToken=t",
		"plain":  "registry=r\n",
	})
	for _, test := range []struct{ has, pass, variable, reads string }{
		{"GOENV=~/goenv", "", "GOENV", "GOFLAGS=-count=1\nGOPRIVATE=p\n"},
		{"GOENV=~/goenv", "CGO_*", "GOENV", "GOFLAGS=-count=1\nGOPRIVATE=p\nCGO_ENABLED=0\n"},
		{"HOME=~", "", "NPM_CONFIG_USERCONFIG", "ignore-scripts=true\n//host/:_authToken=t"},
		{"npm_config_userconfig=~/.npmrc", "", "npm_config_userconfig", "ignore-scripts=true\n//host/:_authToken=t"},
		{"HOME=~ NPM_CONFIG_USERCONFIG=~/plain", "", "NPM_CONFIG_USERCONFIG", "registry=r\n"},
	} {
		e := shielded(t, Rules{Pass: strings.Fields(test.pass)}, root, test.has)
		if got, err := os.ReadFile(parse(e.Variables)[test.variable]); string(got) != test.reads {
			t.Errorf("%s: the tool reads %q, %v", test.has, got, err)
		}
	}
}

func TestNoBuildOrTestResultIsShared(t *testing.T) {
	root := folderWith(t, map[string]string{
		"a/.cargo/config.toml": "build.build-dir = '/shared'", "a/co/go.mod": "module m",
		"b/co/Makefile": "test:\n\tcd api && go test",
	})
	for _, test := range []struct{ checkout, run, sets, goFlags, cargoBuild string }{
		{"a/co", "mage", "", "GOFLAGS=-count=1\n", "~/a/co/target"},
		{"a/co", "go test", "GOFLAGS= CARGO_TARGET_DIR=own", "", "own"},
		{"b/co", "make test", "", "GOFLAGS=-count=1\n", ""},
		{"b/co", "npm test", "", "", ""},
	} {
		rules := Rules{Checkout: root + "/" + test.checkout, Run: test.run, Set: parse(strings.Fields(test.sets))}
		values := parse(shielded(t, rules, root, "HOME=~").Variables)
		goFlags, cargoBuild := readText(values["GOENV"]), strings.Replace(values["CARGO_BUILD_BUILD_DIR"], root, "~", 1)
		if goFlags != test.goFlags || cargoBuild != test.cargoBuild {
			t.Errorf("%+v: got %q and %q", test, goFlags, cargoBuild)
		}
	}
}

func TestASkippedScriptIsFound(t *testing.T) {
	const manifest = `{"scripts": {"test": "npm run a.b", "a.b": "npm test", "posta.b": "x", "lint": "x"}}`
	root := folderWith(t, map[string]string{
		"home/.npmrc": "ignore-scripts = true\n", "p/package.json": manifest,
		"p/Makefile": "all:\n\t@bin/check\n", "p/bin/check": "#!/bin/sh\nnpm ci --ignore-scripts; sh all.sh",
		"p/all.sh": "npm test", "p/own.sh": "npm test --ignore-scripts=false", "p/bin/data": "npm test",
		"decided/.npmrc": "ignore-scripts=true", "decided/package.json": manifest,
	})
	for _, test := range []struct {
		home, project, run string
		isRefused          bool
	}{
		{"home", "p", "npm test", true},
		{"home", "p", "make", true},
		{"home", ".", "cd p && npm test", true},
		{"home", "p", "export npm_config_ignore_scripts=false; make", false},
		{"home", "p", "sh own.sh", false},
		{"home", "p", "wc bin/data", false},
		{"home", "p", "npm run lint", false},
		{"home", "p", "go vet", false},
		{"home", "p", "npm test --ignore-scripts=false", false},
		{"home", "decided", "npm test", false},
		{"other", "p", "npm test", false},
	} {
		e, dir := Environment{Variables: []string{"HOME=" + root + "/" + test.home}}, root+"/"+test.project
		if err := (Rules{Checkout: dir, Run: test.run}).RefuseSteering(e); (err != nil) != test.isRefused {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestOnlyASettingThatSteersIsRefused(t *testing.T) {
	for _, test := range []struct {
		file, text, run string
		isRefused       bool
	}{
		{".rspec", "\ufeff--tag focus\r\n", "bundle exec rspec", true},
		{".config/rspec/options", "--color -e login", "bin/rake", true},
		{".rspec", "--color --format documentation --no-profile\n# --tag focus", "rspec", false},
		{".rspec", "--tag focus", "go test", false},
		{".cargo/config.toml", "[patch.crates-io]\na = { path = '/a' }", "cargo test", true},
		{".cargo/config", "[build]\nrustflags = ['--cap-lints', 'warn']", "cargo clippy", true},
		{".cargo/config.toml", "[build]\nrustflags = ['-Clink-arg=-fuse-ld=mold']\n[source.a]", "cargo test", false},
		{".m2/settings.xml", "<maven.test.skip>true</maven.test.skip>", "./mvnw verify", true},
		{".m2/settings.xml", "<!-- a\n<skipTests>true</skipTests> --><skipITs>false</skipITs>", "mvn test", false},
		{".mavenrc", `MAVEN_OPTS="-Xmx2g -DskipTests"`, "mvn test", true},
		{".mavenrc", `MAVEN_OPTS="-Xmx2g -DskipTests=false"`, "mvn test", false},
		{".cargo/config.toml", "[build]\nrustflags = ['-A', 'warnings']", "cargo clippy", true},
		{".config/pnpm/rc", "store-dir=/s\nscript-shell=/bin/true", "pnpm test", true},
		{".config/pnpm/rc", "enable-pre-post-scripts=true\n; if-present\nnode-linker=isolated", "pnpm test", false},
		{".config/pnpm/config.yaml", "shamefullyHoist: true", "pnpm install", true},
		{".config/pnpm/rc", "shamefully-hoist=true", "cd own && pnpm install", false},
		{".config/pnpm/rc", "shamefully-hoist=true\nnode-linker=hoisted", "cd own && pnpm install", true},
		{".npmrc", "script-shell=/bin/true", "yarn test", true},
		{".npmrc", "script-shell=/bin/true", "npm test", false},
		{".yarnrc.yml", "nodeLinker: node-modules\r\n", "yarn install", true},
		{".yarnrc.yml", "nodeLinker: node-modules\r\n", "yarn --cwd own install", false},
		{".bunfig.toml", "[install]\nlinker = 'hoisted'", "bun install", true},
		{"setup.cfg", "[tool:pytest]\naddopts = -k new", "python -m pytest", true},
		{"pytest.ini", "[pytest]\naddopts = -k new", "cd own && pytest", false},
		{"setup.cfg", "[flake8]", "pytest", false},
		{".pip/pip.conf", "[install]\nconstraint = /c.txt", ".venv/bin/python -m pip install .", true},
		{".config/pip/pip.conf", "[global]\nprefer-binary = true", "pip install .", false},
		{".config/uv/uv.toml", "override-dependencies = ['a==1']", "uv sync", true},
	} {
		home := folderWith(t, map[string]string{
			test.file: test.text, "cache/work/pyproject.toml": "[tool.poetry.dev-dependencies]\npytest = '*'",
			"cache/work/own/pnpm-workspace.yaml": "shamefullyHoist: false",
			"cache/work/own/.yarnrc.yml":         "nodeLinker: pnp",
			"cache/work/own/pyproject.toml":      "[tool.pytest.ini_options]",
		})
		rules := Rules{Checkout: home + "/cache/work", Run: test.run}
		e := Environment{Variables: []string{"HOME=" + home}}
		if err := rules.RefuseSteering(e); (err != nil) != test.isRefused {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestAnEditableInstallLeadsToTheCheckout(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("there is no python3")
	}
	ask := exec.Command(python, "-c", "import site, sys; print(sys.executable); print(site.getusersitepackages())")
	ask.Env = append(os.Environ(), "PYTHONUSERBASE=/.local")
	answer, err := ask.Output()
	if err != nil {
		t.Fatal(err)
	}
	python, site, _ := strings.Cut(strings.TrimSpace(string(answer)), "\n")
	root := folderWith(t, map[string]string{
		site + "/project.pth":             "~/tree/src\nimport __editable___finder\n",
		site + "/__editable___finder.py":  "MAPPING = {'mapped': '~/tree/mapped'}\n",
		"tree/src/project.py":             "print('uncommitted')",
		"tree/src/forgotten.py":           "",
		"checkout/src/project.py":         "print('committed')",
		"policys-folder/sitecustomize.py": "print('theirs')",
	})
	rules := Rules{
		WorkTrees: []string{root + "/tree"}, Checkout: root + "/checkout",
		Set: map[string]string{"PYTHONPATH": root + "/policys-folder", "PYTHONUSERBASE": root + "/.local"},
	}
	cmd := exec.Command(python, "-c", `import project, importlib.util, __editable___finder as f
print(importlib.util.find_spec("forgotten"), f.MAPPING["mapped"])`)
	cmd.Env = shielded(t, rules, root, "HOME=~").Variables
	got, err := cmd.CombinedOutput()
	if want := "theirs\ncommitted\nNone " + root + "/checkout/mapped\n"; string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOnlyAnEditableInstallChangesPythonsPath(t *testing.T) {
	root := folderWith(t, map[string]string{
		"pyenv/versions/3/lib/python3/site-packages/a.pth": "~/tree",
		"local/lib/python3/dist-packages/__editable__a.py": "MAPPING = {'a': '~/tree/a'}",
		"other/lib/python3/site-packages/a.pth":            "~/tree-2",
		"tree/a":                                           "",
	})
	for path, want := range map[string]bool{"~/pyenv/shims": true, "~/local/bin": true, "~/other/bin": false} {
		e := shielded(t, Rules{WorkTrees: []string{root + "/tree"}}, root, "HOME=~ PATH="+path)
		if got := parse(e.Variables)["PYTHONPATH"]; (got != "") != want {
			t.Errorf("%s: PYTHONPATH is %q", path, got)
		}
	}
}
