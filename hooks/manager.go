package hooks

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
)

// findManager fills in who owns a hook that is not our shim, if anyone does.
func (s *Status) findManager(repo *git.Repo, script string) {
	line := s.Hook.line()
	if s.Hook.calledBy(script) {
		s.Manager, s.Config, s.entry = user, s.Path, line
		return
	}
	if s.Hook == PrePush && repo.Top != "" {
		if dir := huskyDir(repo, filepath.Dir(s.Path)); dir != "" {
			s.Manager, s.Config, s.entry = husky, filepath.Join(dir, string(s.Hook)), line
			return
		}
		if config := lefthookConfig(repo.Top, script); config != "" {
			s.Manager, s.Config, s.entry = lefthook, config, lefthookLines(config)
			s.script = filepath.Join(repo.Top, lefthookScript)
			return
		}
	}
	if exists(s.Path) && (repo.Tracks(s.Path) || isLinkedTo(s.Path)) {
		s.Manager, s.Config, s.entry = user, s.Path, line
	}
}

func (m Manager) installer() string {
	if m == husky {
		return "npx husky"
	}
	return "lefthook install"
}

// huskyDir returns the directory of the user's husky scripts, or "". Git's hooks
// are in it or, since husky 9, in its "_". Before husky has run in a clone, only
// the committed directory shows that it is going to move core.hooksPath.
func huskyDir(repo *git.Repo, hooks string) string {
	for _, dir := range []string{hooks, filepath.Dir(hooks)} {
		if exists(filepath.Join(dir, "_", "husky.sh")) || exists(filepath.Join(dir, "_", "h")) {
			return dir
		}
	}
	if dir := filepath.Join(repo.Top, ".husky"); exists(dir) && (repo.Config.Get("core.hookspath") == "" || strings.HasPrefix(hooks, dir)) {
		return dir
	}
	return ""
}

// lefthookConfig returns lefthook's config file, or "". Of several it picks the
// one that calls us.
func lefthookConfig(top, script string) string {
	var found []string
	for _, name := range []string{"lefthook", ".lefthook", ".config/lefthook", "lefthook-local", ".lefthook-local", ".config/lefthook-local"} {
		for _, extension := range []string{".yml", ".yaml", ".toml", ".json", ".jsonc"} {
			path := filepath.Join(top, name+extension)
			if config, err := os.ReadFile(path); err == nil && mentions(string(config), lefthookScriptName) {
				return path
			} else if err == nil {
				found = append(found, path)
			}
		}
	}
	if len(found) > 0 {
		return found[0]
	} else if strings.Contains(script, "call_lefthook") {
		return filepath.Join(top, "lefthook.yml")
	}
	return ""
}

// lefthookScript is what calls us under lefthook. An entry under "commands" will
// not do: lefthook skips those if the checked-out branch has nothing to push,
// whatever is being pushed, and splits a URL at its spaces.
const (
	lefthookScriptName = "pncc.sh"
	lefthookScript     = ".lefthook/pre-push/" + lefthookScriptName
)

// lefthookLines is our entry, in the syntax of the config file.
func lefthookLines(config string) string {
	switch filepath.Ext(config) {
	case ".toml":
		return `[pre-push.scripts."` + lefthookScriptName + "\"]\nrunner = \"sh\"\nuse_stdin = true"
	case ".json", ".jsonc":
		return `"pre-push": {"scripts": {"` + lefthookScriptName + `": {"runner": "sh", "use_stdin": true}}}`
	}
	return "pre-push:\n  scripts:\n    " + lefthookScriptName + ":\n      runner: sh\n      use_stdin: true"
}

// isLinkedTo reports whether another hook is a symbolic link to this one, and
// so would become our shim too.
func isLinkedTo(hook string) bool {
	dir := filepath.Dir(hook)
	entries, _ := os.ReadDir(dir) // what cannot be listed cannot be written either
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		target, err := os.Readlink(filepath.Join(dir, entry.Name()))
		return err == nil && (filepath.Clean(target) == hook || filepath.Join(dir, target) == hook)
	})
}
