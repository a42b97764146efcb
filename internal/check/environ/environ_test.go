package environ

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/git-pncc/internal/policy"
)

// machine makes a folder with a work tree and some Python environments.
func machine(t *testing.T) (root string) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for path, content := range map[string]string{
		"tree/scripts/tool":     "",
		"tree/.venv/pyvenv.cfg": "",
		"tree/linked/.git":      "",
		"venv/pyvenv.cfg":       "",
		"conda/lib/python3.12/site-packages/project.pth": root + "/tree/src",
		"tools/lib/python3.12/site-packages/other.pth":   "/elsewhere",
	} {
		path = filepath.Join(root, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("tree/scripts", root+"/link"); err != nil {
		t.Fatal(err)
	}
	return root
}

func TestWhatACheckGets(t *testing.T) {
	root := machine(t)
	words := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, "~", root)) }
	for _, test := range []struct{ has, pass, gets, passed, withheld string }{
		{has: "HOME=/h https_proxy=p npm_config_registry=r", gets: "HOME=/h https_proxy=p npm_config_registry=r"},
		{has: "DOCKER_HOST=d NIX_LDFLAGS=n NPM_TOKEN=t", gets: "DOCKER_HOST=d NIX_LDFLAGS=n NPM_TOKEN=t"},
		{has: "GOFLAGS=x MAKEFLAGS=x NODE_OPTIONS=x", withheld: "GOFLAGS MAKEFLAGS NODE_OPTIONS"},
		{has: "CARGO_TARGET_DIR=x PYTEST_ADDOPTS=x", withheld: "CARGO_TARGET_DIR PYTEST_ADDOPTS"},
		{has: "BASH_ENV=x BASH_FUNC_go%%=x SHELLOPTS=x", withheld: "BASH_ENV SHELLOPTS"},
		{has: "CI=false TZ=CET LC_ALL=C EDITOR=vi EMPTY= PNCC_SIGN=1 npm_config_if_present=true"},
		{has: "DB=1 HOME=/h", pass: "DB HOME", gets: "DB=1 HOME=/h", passed: "DB"},
		{has: "AWS_A=2 AWS=3", pass: "AWS_*", gets: "AWS_A=2", passed: "AWS_A", withheld: "AWS"},
		{has: "GOPATH=~/tree/.go TMPDIR=~/link/tmp", withheld: "GOPATH TMPDIR"},
		{has: "PYTHONPATH=~/tree/src", withheld: "PYTHONPATH"},
		{has: "PYTHONPATH=~/tree/src:/lib", pass: "PYTHONPATH", gets: "PYTHONPATH=/co/src:/lib", passed: "PYTHONPATH"},
		{has: "PYTHONPATH=/nix/store/a:~/tree:/nix/store/../x", gets: "PYTHONPATH=/nix/store/a"},
		{has: "PATH=~/tree/.bin:~/link:~/tree-2:/bin", gets: "PATH=/co/.bin:/co/scripts:~/tree-2:/bin"},
		{has: "PATH=~/tree/linked/bin LD_LIBRARY_PATH=~/tree/build", gets: "LD_LIBRARY_PATH=/co/build PATH=/co/bin"},
		{has: "PATH=~/venv/bin/:~/tree/.venv/bin:/old/bin:/bin VIRTUAL_ENV=/old", gets: "PATH=/bin"},
		{has: "PATH=~/conda/bin:/bin CONDA_PREFIX=~/conda", gets: "PATH=/bin"},
		{has: "PATH=~/tools/bin:/bin CONDA_PREFIX=~/tools", gets: "PATH=~/tools/bin:/bin"},
		{has: "PYENV_VERSION=3.12", gets: "PYENV_VERSION=3.12"},
		{has: "PYENV_VERSION=mine VIRTUAL_ENV=/mine", withheld: "PYENV_VERSION"},
	} {
		rules := Rules{Pass: words(test.pass), WorkTrees: words("~/tree ~/tree/linked"), Checkout: "/co"}
		e := rules.Apply(words(test.has))
		want := Union(words(test.gets), Rules{}.Apply(nil).Variables)
		if !slices.Equal(e.Variables, want) {
			t.Errorf("%s: gets %q, want %q", test.has, e.Variables, want)
		}
		if !slices.Equal(e.Passed, words(test.passed)) || !slices.Equal(e.Withheld, words(test.withheld)) {
			t.Errorf("%s: %q are passed and %q withheld", test.has, e.Passed, e.Withheld)
		}
	}
}

func TestThePolicyOutranksTheCaller(t *testing.T) {
	rules := Rules{Set: map[string]string{"CI": "", "LANG": "C", "DB": "ours"}, Pass: []string{"*"}}
	e := rules.Apply([]string{"DB=theirs", "TZ=CET"})
	if want := []string{"CI=", "DB=ours", "LANG=C", "TZ=UTC"}; !slices.Equal(e.Variables, want) || e.Passed != nil {
		t.Errorf("got %+v", e)
	}
}

func TestOnlyAPlainNameIsRequired(t *testing.T) {
	t.Setenv("SET", "1")
	t.Setenv("EMPTY", "")
	check := policy.Check{PassEnv: strings.Fields("SET EMPTY ABSENT ABSENT_* OWN"), Env: map[string]string{"OWN": "1"}}
	if got := Missing(check); !slices.Equal(got, []string{"EMPTY", "ABSENT"}) {
		t.Errorf("got %q", got)
	}
}

func TestAMentionIsAWholeWord(t *testing.T) {
	search := NewSearch(nil, []string{"DB", "DB_URL", "TOKEN"})
	got := search.InText([]byte("MY_DB DB_URLS env.DB_URL is not set; $TOKEN"))
	if !slices.Equal(got, []string{"DB_URL", "TOKEN"}) {
		t.Errorf("got %q", got)
	}
}

func TestAHintKeepsWhatIsPassedAndSetsWhatSteers(t *testing.T) {
	got := HintFor(policy.Check{Name: "test", PassEnv: []string{"AWS_*"}}, []string{"DB", "GOFLAGS"}).Next
	if want := `write pass_env = ["AWS_*", "DB"] and add env = { GOFLAGS = "VALUE" }`; !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}

func TestTheManualPrintsTheBuiltInList(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/check-environment.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(manual), "## The built-in list")
	var printed []string
	for line := range strings.Lines(section) {
		if cells := strings.Split(line, "`"); strings.HasPrefix(line, "|") && len(cells) > 1 {
			printed = append(printed, strings.Fields(cells[1])...)
		}
	}
	if want := strings.Fields(string(builtIn)); !slices.Equal(printed, want) {
		t.Errorf("the manual has\n%s\nand the program\n%s", printed, want)
	}
}
