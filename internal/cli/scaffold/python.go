package scaffold

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// pyproject is what matters here of a pyproject.toml.
type pyproject struct {
	Project struct {
		Name   string
		Extras map[string][]string `toml:"optional-dependencies"`
	}
	Tool struct {
		Poetry *struct{}
	}
}

// testExtras names the optional dependencies that tests usually need.
func (p pyproject) testExtras() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Project.Extras)), func(name string) bool {
		return !slices.Contains([]string{"dev", "test", "testing", "tests"}, name)
	})
}

// pythonStack uses pytest, which also runs the tests of unittest.
func pythonStack(p project) (stack, error) {
	requirements := slices.DeleteFunc([]string{
		"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt",
		"requirements-test.txt", "requirements_test.txt", "test-requirements.txt",
	}, func(file string) bool { return !p.has(file) })
	isPython := len(requirements) > 0 || p.first("pyproject.toml", "setup.py", "pytest.ini") != ""
	if !isPython || len(p.named("test_*.py"))+len(p.named("*_test.py")) == 0 {
		return stack{}, nil
	}
	var manifest pyproject
	if err := toml.Unmarshal([]byte(p.read("pyproject.toml")), &manifest); err != nil {
		return stack{}, unreadable("pyproject.toml", err)
	}
	switch {
	case p.has("uv.lock"):
		return uvStack(p, manifest), nil
	case p.has("poetry.lock") || manifest.Tool.Poetry != nil:
		return poetryStack(p, manifest), nil
	}
	return pipStack(p, manifest, requirements), nil
}

const lockedPytest = `name = "pytest"`

// uvStack needs no setup, since "uv run" makes .venv exactly what the lock file says.
func uvStack(p project, manifest pyproject) stack {
	run := "uv run --locked --exact"
	for _, extra := range manifest.testExtras() {
		run += " --extra " + extra
	}
	if !strings.Contains(p.read("uv.lock"), lockedPytest) {
		run += " --with pytest"
	}
	return stack{name: "python", checks: []check{{"test", run + " python -m pytest"}}, keep: p.keepable(".venv")}
}

// poetryStack needs no setup, since Poetry keeps an environment for each folder.
func poetryStack(p project, manifest pyproject) stack {
	install := "poetry install --no-interaction"
	for _, extra := range manifest.testExtras() {
		install += " --extras " + extra
	}
	if !strings.Contains(p.read("poetry.lock"), lockedPytest) {
		install += " && poetry run python -m pip install --quiet pytest"
	}
	return stack{name: "python", checks: []check{{"test", install + " && poetry run python -m pytest"}}}
}

func pipStack(p project, manifest pyproject, requirements []string) stack {
	s := stack{
		name:    "python",
		checks:  []check{{"test", ".venv/bin/python -m pytest"}},
		setup:   "python3 -m venv .venv && .venv/bin/python -m pip install --quiet pytest",
		runtime: "python3 --version",
	}
	// Such a line names a file or a folder of the project.
	local := regexp.MustCompile(`(?m)^\s*(-[cefr]|--(constraint|editable|find-links|requirement)|\.|\w[\w.-]*/)|file:`)
	readsSources := false
	for _, file := range requirements {
		s.setup += " -r " + file
		s.setupPaths = append(s.setupPaths, "/"+file)
		readsSources = readsSources || local.MatchString(p.read(file))
	}
	if manifest.Project.Name != "" || p.has("setup.py") {
		readsSources = true
		s.setup += " -e ."
		if extras := manifest.testExtras(); len(extras) > 0 {
			s.setup += "'[" + strings.Join(extras, ",") + "]'"
		}
	}
	if readsSources {
		s.setupPaths = nil
	} else if p.has(".python-version") {
		s.setupPaths = append(s.setupPaths, "/.python-version")
	}
	return s
}
