package environ

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
)

// A fixedFile is a file of the user's that its tool cannot be told to read from elsewhere.
type fixedFile struct {
	tools list
	// paths are where the tool looks. It looks for one that is relative in each folder above the checkout.
	paths []string
	// steering matches a setting that leaves tests out, changes what they judge, or supplies a
	// dependency that the commit lacks. Its group "name", if it has one, names the setting.
	steering string
	// outranking are the project's files that win if they have the same setting.
	outranking []string
	// variable says the same as the file, so whoever lets it through accepts the file too.
	variable string
}

// anyOf matches a setting at the start of a line. The names may also be in camel case.
func anyOf(names string) string {
	names = strings.ReplaceAll(strings.Join(strings.Fields(names), "|"), "-", "[-_]?")
	return `(?im)^[ \t"]*(?P<name>` + names + `)["\s=:\[]`
}

func fixedFiles(values map[string]string) []fixedFile {
	home := values["HOME"]
	config := cmp.Or(values["XDG_CONFIG_HOME"], home+"/.config")
	pytest := strings.Fields("pytest.toml .pytest.toml pytest.ini .pytest.ini pyproject.toml tox.ini setup.cfg")
	return []fixedFile{{
		tools: "rspec rake", variable: "SPEC_OPTS",
		paths: []string{home + "/.rspec", config + "/rspec/options"},
		steering: `(^|\s)(-[teEPn]|--(tag|example|(exclude-)?pattern|default-path|only-failures|next-failure|` +
			`dry-run|(failure|error)-exit-code))`,
	}, {
		tools: "cargo", variable: "RUSTFLAGS", paths: cargoConfigs(values),
		steering: `(?m)^[\s\[]*(paths|patch|env|clippy|fmt)\b|--cap-lints|--cfg|-A\W*warnings|overflow-checks|` +
			`debug-assertions`,
	}, {
		tools: "mvn mvnw mvnd", variable: "MAVEN_OPTS",
		paths: []string{home + "/.m2/settings.xml", home + "/.mavenrc"},
		steering: `(<|-D)[\w.]*(skip\w*|[tT]estFailureIgnore|failure\.ignore)(>\s*true|=true|["'\s]|$)|` +
			`(<|-D)(test|groups|excludedGroups)[>=]`,
	}, {
		tools: "pnpm", variable: "npm_config_node_linker",
		paths: []string{
			config + "/pnpm/rc", config + "/pnpm/config.yaml",
			home + "/Library/Preferences/pnpm/rc", home + "/Library/Preferences/pnpm/config.yaml",
		},
		steering: anyOf(`if-present script-shell node-options filter global-pnpmfile public-hoist-pattern`) +
			`|(?P<name>enable-?pre-?post-?scripts)\W+false|(?P<name>shamefully-?hoist)\W+true|` +
			`(?P<name>node-?linker)\W+hoisted`,
		outranking: []string{".npmrc", "pnpm-workspace.yaml"},
	}, {
		tools: "yarn", variable: "YARN_NODE_LINKER",
		paths: []string{home + "/.yarnrc", home + "/.yarnrc.yml", ".yarnrc", ".yarnrc.yml", ".npmrc"},
		steering: anyOf(`script-shell pnp-mode pnp-fallback-mode package-extensions inject-environment-files`) +
			`|^(?P<name>nodeLinker)\W+node-modules`,
		outranking: []string{".yarnrc", ".yarnrc.yml"},
	}, {
		tools: "bun", variable: "BUN_OPTIONS", paths: []string{home + "/.bunfig.toml", config + "/.bunfig.toml"},
		steering: `(?P<name>linker)\W+hoisted`, outranking: []string{"bunfig.toml"},
	}, {
		tools: "pytest py.test", variable: "PYTEST_ADDOPTS", paths: pytest,
		steering: `(?m)^(?P<name>\[(tool[.:])?pytest(\.ini_options)?\])`, outranking: pytest,
	}, {
		tools: "pip pip3", variable: "PIP_CONSTRAINT",
		paths: []string{
			values["PIP_CONFIG_FILE"], config + "/pip/pip.conf", home + "/.pip/pip.conf",
			home + "/Library/Application Support/pip/pip.conf",
		},
		steering: anyOf("requirement constraint editable pre ignore-requires-python use-deprecated"),
	}, {
		tools: "uv", variable: "UV_OVERRIDE", paths: []string{config + "/uv/uv.toml", "uv.toml"},
		steering: anyOf("override-dependencies constraint-dependencies no-sources resolution prerelease"),
	}}
}

// located returns the absolute paths for those of a fixedFile.
func (r Rules) located(paths []string) (files []string) {
	for _, path := range paths {
		if filepath.IsAbs(path) {
			files = append(files, path)
			continue
		}
		for dir := filepath.Dir(r.Checkout); path != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			files = append(files, filepath.Join(dir, path))
		}
	}
	return files
}

// refuseFixedFiles refuses a script that calls a tool whose file has a steering setting.
func (r Rules) refuseFixedFiles(values map[string]string, reached reach) error {
	for _, f := range fixedFiles(values) {
		if !reached.calls(f.tools) || matchesAny(r.Pass, f.variable) {
			continue
		}
		for _, file := range r.located(f.paths) {
			for _, setting := range f.steeringIn(readText(file)) {
				if !f.isOutranked(setting, reached.folders) {
					const cause = "%s has %q, which could pass a commit that fails for others"
					return objects.Refuse(objects.ToolMismatch, cause, file, setting).
						Then("take it out, or move it into the project; to accept it: "+
							"git config --add pncc.pass-env %s", f.variable)
				}
			}
		}
	}
	return nil
}

// RefuseSteeredSetup is RefuseSteering for a setup. It must come first, since what that installs is kept.
func (r Rules) RefuseSteeredSetup(e Environment, setup string) error {
	return r.refuseFixedFiles(parse(e.Variables), reachOf(setup, r.Checkout, r.Checkout))
}

// RefuseSteering refuses a run whose result would depend on a setting of the user's that Shield cannot hide.
func (r Rules) RefuseSteering(e Environment) error {
	values, reached := parse(e.Variables), r.reach()
	if err := r.refuseFixedFiles(values, reached); err != nil {
		return err
	}
	script := reached.skippedScript()
	if script == "" || strings.Contains(r.Run, ignoreScripts) {
		return nil
	}
	if file := ignoresScripts(values, r.Checkout, r.dir()); file != "" {
		const cause = "npm would leave out the script %q, because %s has ignore-scripts"
		return objects.Refuse(objects.ToolMismatch, cause, script, file).
			Then(`in %s, start the check's run with "export %s;", which leaves setup your setting`,
				policy.File, runsScripts)
	}
	return nil
}

func (f fixedFile) steeringIn(text string) (settings []string) {
	if text == "" {
		return nil
	}
	text = regexp.MustCompile(`(?m)^\s*[#;].*|(?s:<!--.*?-->)`).ReplaceAllString(text, "")
	steering := regexp.MustCompile(f.steering)
	for _, match := range steering.FindAllStringSubmatchIndex(text, -1) {
		name := string(steering.ExpandString(nil, "$name", text, match))
		settings = append(settings, cmp.Or(name, strings.Trim(text[match[0]:match[1]], " \t\r\n\"'[")))
	}
	return settings
}

// isOutranked reports whether a file of the project's in one of the folders has the setting, with any value.
func (f fixedFile) isOutranked(setting string, folders []string) bool {
	// A name may be in camel case, and a section under "tool".
	spelling := strings.NewReplacer("-", "", "[tool.", "[", "[tool:", "[", ".ini_options", "")
	plain := func(text string) string { return spelling.Replace(strings.ToLower(text)) }
	for _, name := range f.outranking {
		for _, folder := range folders {
			if strings.Contains("\n"+plain(readText(filepath.Join(folder, name))), "\n"+plain(setting)) {
				return true
			}
		}
	}
	return false
}

const (
	ignoreScripts = "ignore-scripts"
	runsScripts   = "npm_config_ignore_scripts=false"
)

// ignoresScripts returns the user's file, if npm takes ignore-scripts from there. That
// setting also keeps a dependency's code from running, so it is not ours to turn off.
func ignoresScripts(values map[string]string, top, dir string) (file string) {
	if values["npm_config_ignore_scripts"] != "" || values["NPM_CONFIG_IGNORE_SCRIPTS"] != "" {
		return ""
	}
	file, text := npmSettings().read(values)
	if valueIn(text, ignoreScripts) != "true" {
		return ""
	}
	if projects := readText(top+"/.npmrc") + "\n" + readText(dir+"/.npmrc"); valueIn(projects, ignoreScripts) != "" {
		return ""
	}
	return file
}

func valueIn(settings, wanted string) (last string) {
	for line := range strings.Lines(settings) {
		if name, value := setting(line); name == wanted {
			last = value
		}
	}
	return last
}

// skippedScript names a pre or post script that npm leaves out under ignore-scripts.
func (r reach) skippedScript() string {
	overrides := slices.Contains(r.words, runsScripts) || slices.Contains(r.words, "--ignore-scripts=false")
	if overrides || !r.calls("npm") {
		return ""
	}
	for _, name := range r.words {
		for _, hook := range []string{"pre" + name, "post" + name} {
			// To leave out those of an install is what the setting is for.
			if name != "install" && r.scripts[name].Exists() && r.scripts[hook].Exists() {
				return hook
			}
		}
	}
	return ""
}
