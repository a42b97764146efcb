package environ

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A settingsFile is where a tool saves, as lines of NAME=VALUE, what variables could
// also tell it. Withholding the variables would be of little use if the file spoke for them.
type settingsFile struct {
	tools list
	// variable names the file, in capitals or not. usual is its place otherwise.
	variable string
	usual    func(values map[string]string) string
	// steering are the settings that say what the tool is to do. None of them
	// protects the user, as npm's ignore-scripts does.
	steering list
	// prefix makes a setting's name that of its variable.
	prefix string
	// ours are lines that a copy starts with. needsOurs asks for a copy for their sake alone.
	ours      string
	needsOurs bool
}

func (r Rules) goSettings() settingsFile {
	f := settingsFile{
		tools: "go", variable: "GOENV",
		usual: func(values map[string]string) string {
			if runtime.GOOS == "darwin" {
				return filepath.Join(values["HOME"], "Library/Application Support/go/env")
			}
			return filepath.Join(cmp.Or(values["XDG_CONFIG_HOME"], filepath.Join(values["HOME"], ".config")), "go/env")
		},
		steering: "GOFLAGS GOOS GOARCH GOWORK GOEXPERIMENT GODEBUG GO111MODULE GOFIPS140 CGO_ENABLED",
	}
	// Go's test cache misses what a test's subprocess reads. A policy that sets GOFLAGS has decided for itself.
	if _, isSet := r.Set["GOFLAGS"]; !isSet {
		f.ours, f.needsOurs = "GOFLAGS=-count=1\n", r.mayTestGo()
	}
	return f
}

func npmSettings() settingsFile {
	return settingsFile{
		tools: "npm npx pnpm", variable: "NPM_CONFIG_USERCONFIG", prefix: "npm_config_",
		usual: func(values map[string]string) string { return filepath.Join(values["HOME"], ".npmrc") },
		steering: `if-present script-shell node-options workspace workspaces include-workspace-root dry-run force
			legacy-peer-deps enable-pre-post-scripts package-lock filter global-pnpmfile node-linker shamefully-hoist
			public-hoist-pattern`,
	}
}

// spellings lists the variables that name the file.
func (f settingsFile) spellings(values map[string]string) (names []string) {
	for _, name := range []string{strings.ToLower(f.variable), f.variable} {
		if values[name] != "" {
			names = append(names, name)
		}
	}
	return names
}

// read returns no text for a file that the tool cannot read either.
func (f settingsFile) read(values map[string]string) (path, text string) {
	path = f.usual(values)
	if names := f.spellings(values); len(names) > 0 {
		path = values[names[0]]
	}
	if !filepath.IsAbs(path) {
		return path, ""
	}
	return path, readText(path)
}

// setting reads a line of a settings file. A name that stands alone is true.
func setting(line string) (name, value string) {
	name, value, hasValue := strings.Cut(line, "=")
	if !hasValue {
		value = "true"
	}
	return strings.TrimSuffix(strings.TrimSpace(name), "[]"), strings.Trim(value, " \t\r\n\"'")
}

// Unsaved names the settings in one of the user's files that a check does not get.
type Unsaved struct {
	File     string
	Settings []string
	tools    list
}

// Concerns reports whether a script names a tool that reads the file.
func (u Unsaved) Concerns(script string) bool { return slices.ContainsFunc(words(script), u.tools.has) }

// hideSettings points the tool at a copy of its file, in dir, without the steering settings.
func (r Rules) hideSettings(f settingsFile, values map[string]string, dir string) (Unsaved, error) {
	if len(f.spellings(r.Set)) > 0 {
		return Unsaved{}, nil
	}
	path, text := f.read(values)
	unsaved := Unsaved{File: path, tools: f.tools}
	var kept strings.Builder
	for line := range strings.Lines(text) {
		name, _ := setting(line)
		switch variable := f.prefix + strings.ReplaceAll(name, "-", "_"); {
		case !f.steering.has(name) || matchesAny(r.Pass, variable):
			kept.WriteString(line)
		case !r.Gives(variable): // What the policy sets, the check does not miss.
			unsaved.Settings = append(unsaved.Settings, name)
		}
	}
	if kept.String() == text && !f.needsOurs {
		return Unsaved{}, nil
	}
	copied := filepath.Join(dir, f.variable)
	for _, name := range append(f.spellings(values), f.variable) {
		values[name] = copied
	}
	return unsaved, writeOnce(copied, f.ours+kept.String())
}

// writeOnce leaves a file that is there, so that run finds what setup has saved in it.
// The file may hold a registry's token.
func writeOnce(path, text string) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// Shield changes e so that what the user has saved or installed on this machine does not
// decide the check's result. The files that this takes go into dir.
func (r Rules) Shield(e Environment, dir string) (Environment, error) {
	values := parse(e.Variables)
	for _, file := range []settingsFile{r.goSettings(), npmSettings()} {
		unsaved, err := r.hideSettings(file, values, dir)
		if err != nil {
			return e, err
		}
		if len(unsaved.Settings) > 0 {
			e.Unsaved = append(e.Unsaved, unsaved)
		}
	}
	r.keepCargoApart(values)
	err := r.redirectPython(values, dir)
	e.Variables = format(values)
	return e, err
}
