// Package hooks installs the Git hooks that apply the gate, and is what each of
// them does: pre-push in a clone, and pre-receive on a server. It also installs
// the hooks that capture an interactive agent's lines.
//
// Of the top-level packages it imports objects, refs, verify and replay.
package hooks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// A Hook is one of Git's hooks, by Git's name for it.
type Hook string

// The hooks that apply the gate.
const (
	PrePush    Hook = "pre-push"
	PreReceive Hook = "pre-receive"
)

// command is how a hook calls us, before its arguments.
func (h Hook) command() string { return "git pncc hooks run " + string(h) }

// line is the call for a shell script that Git gives the hook's arguments.
func (h Hook) line() string {
	if h.captures() {
		// As a script's last line it keeps the status of the line before, and it
		// does nothing for a teammate who has no git-pncc.
		return `(status=$?; git-pncc hooks run ` + string(h) + ` -- "$@" 2>/dev/null || true; exit $status)`
	}
	return h.command() + ` "$@" || exit`
}

// A State says whether a hook applies the gate, and if not, what is in its place.
type State string

// The states of a hook.
const (
	// Installed means that the hook calls us.
	Installed State = "installed"
	// absent means that there is no hook, or only ours and not executable.
	absent State = "absent"
	// foreign means that there is another hook, which Install would keep running.
	foreign State = "foreign"
	// managed means that the hook is not ours to write: its Manager's config
	// lacks the entry, or the manager has not installed its hooks in this clone.
	managed State = "managed"
)

// A Manager is whoever writes a hook, if Install does not.
type Manager string

// The managers.
const (
	husky    Manager = "husky"
	lefthook Manager = "lefthook"
	// user keeps a script that is committed, serves as other hooks too, or
	// already calls us.
	user Manager = "user"
)

// A Status describes one hook of a repository.
type Status struct {
	Hook  Hook
	State State
	// Path is the file that Git runs, or the one that the pre-commit framework runs for it.
	Path string
	// Kept is the hook that was there before ours and now runs first, if any.
	Kept string
	// Manager, if there is one, calls us once its Config file holds our entry.
	Manager Manager
	Config  string
	// Configured is set if it does, whether or not the manager has installed its hooks.
	Configured bool

	// entry is what Config must hold. It may be several lines.
	entry string
	// script, if set, is the file that entry names and that must call us.
	script string
	// shim is the content of Path, if that is a shim of any release.
	shim string
}

// Inspect describes a hook, and changes nothing.
func Inspect(repo *git.Repo, hook Hook) (Status, error) {
	dir, err := repo.HooksDir(hook == PreReceive)
	if err != nil {
		return Status{}, err
	}
	s := Status{Hook: hook, State: absent, Path: filepath.Join(dir, string(hook))}
	if isPreCommit(s.Path) && executable(s.Path) {
		s.Path += preCommitSuffix
	}
	script, err := os.ReadFile(s.Path)
	if errors.Is(err, fs.ErrPermission) {
		return s, objects.Refuse(objects.InputUnreadable, "the hook cannot be read: %w", err).Then("make it readable")
	}
	if exists(s.keptPath()) {
		s.Kept = s.keptPath()
	}
	ours := hook.isShim(string(script))
	if ours {
		s.shim = string(script)
	} else {
		s.findManager(repo, string(script))
		s.Configured = s.Manager != "" && s.hasEntry()
	}
	switch {
	case (ours || s.Configured) && executable(s.Path):
		s.State = Installed
	case s.Manager != "":
		s.State = managed
	case !ours && exists(s.Path):
		s.State = foreign
	}
	return s, nil
}

// Advice says what it takes to install the hook. It is nil if it is installed.
func (s Status) Advice() *objects.Refusal {
	install := "git pncc hooks install"
	if s.Hook == PreReceive {
		install += " --server"
	}
	switch {
	case s.State == Installed:
		return nil
	case s.Hook.captures() && s.Manager == "":
		return objects.Refuse(objects.WrongState,
			"the %s hook does not call git pncc, so agents' lines are not recorded", s.Hook).
			Then("repeat git pncc init --agent NAME")
	case s.State == absent:
		return objects.Refuse(objects.WrongState, "no %s hook applies the gate", s.Hook).Then("%s", install)
	case s.State == foreign:
		return objects.Refuse(objects.WrongState, "the hook %q does not apply the gate", s.Path).
			Then("%s, which keeps it running", install)
	case s.Manager == user && s.Configured:
		return objects.Refuse(objects.WrongState, "the hook %q is not executable, so Git ignores it", s.Path).
			Then("chmod +x it")
	case s.Manager == user:
		return objects.Refuse(objects.WrongState,
			"the hook %q is committed or serves as other hooks too, so it is left as it is", s.Path).
			With(s.entry).Then("add the line above to it, where it has not yet read its stdin")
	case s.Configured:
		return objects.Refuse(objects.WrongState,
			"%q calls git pncc, but %s has not installed its hooks in this clone", s.Config, s.Manager).
			Then("%s", s.Manager.installer())
	}
	steps := fmt.Sprintf("add the above to %q", s.Config)
	if s.script != "" {
		steps += fmt.Sprintf(", put the line '%s' in %q", s.Hook.line(), s.script)
	}
	return objects.Refuse(objects.WrongState, "%s manages the hooks here, and would overwrite ours", s.Manager).
		With(s.entry).Then("%s, then run %s", steps, s.Manager.installer())
}

func (s Status) hasEntry() bool {
	config, _ := os.ReadFile(s.Config) // An absent one calls nothing.
	if s.script == "" {
		return s.Hook.calledBy(string(config))
	}
	script, _ := os.ReadFile(s.script)
	return mentions(string(config), filepath.Base(s.script)) && s.Hook.calledBy(string(script))
}

func (h Hook) calledBy(script string) bool {
	return mentions(script, strings.TrimPrefix(h.command(), "git "))
}

// mentions reports whether a script or a config has the words outside a comment.
func mentions(content, words string) bool {
	for line := range strings.Lines(content) {
		before, _, found := strings.Cut(line, words)
		if found && !strings.HasPrefix(strings.TrimSpace(before), "#") {
			return true
		}
	}
	return false
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o111 != 0
}
