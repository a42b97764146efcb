package hooks

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// shimMarker starts the shim of every release, so that each can replace or remove
// another's. It must never change.
const shimMarker = `#!/bin/sh
# Written by "git pncc hooks install".`

// A hook that was there before moves to a directory beside the hooks', where it
// keeps its name and its depth and has a link to each sibling. So whatever it
// derives from its own path, in any language, still leads to the same files.
const shim = shimMarker + ` "git pncc hooks uninstall" removes it.
hooks=$(CDPATH= cd -P -- "${0%/*}" && pwd) || exit
kept=$hooks.pncc-HOOK
input=
` + linkSiblings + `	input=$(cat && echo .) || exit
	[ ! -x "$kept/HOOK" ] || printf %s "${input%.}" | "$kept/HOOK" "$@" || exit
fi

if ! command -v git-pncc >/dev/null; then
	printf 'pncc: git-pncc is not on PATH. Install it, or delete %s\n' "$hooks/${0##*/}" >&2
	[ ! -d "$kept" ] || printf 'pncc: and move %s back in its place\n' "$kept/HOOK" >&2
	exit 1
fi
[ -n "$input" ] || exec git-pncc hooks run HOOK -- "$@"
printf %s "${input%.}" | git-pncc hooks run HOOK -- "$@"
`

// linkSiblings opens the part of a shim that runs the kept hook.
const linkSiblings = `
# The hook that was here before runs first, among links to its old siblings.
if [ -d "$kept" ]; then
	for file in "$hooks"/* "$hooks"/.[!.]*; do
		name=${file##*/}
		[ "$name" = HOOK ] || [ ! -e "$file" ] || [ -e "$kept/$name" ] ||
			ln -s "../${hooks##*/}/$name" "$kept/$name" 2>/dev/null
	done
`

func (h Hook) shim() string {
	if h.captures() {
		return strings.NewReplacer("HOOK", string(h), "STOP", h.stop()).Replace(captureShim)
	}
	return strings.ReplaceAll(shim, "HOOK", string(h))
}

func (h Hook) isShim(script string) bool {
	return strings.HasPrefix(script, shimMarker) && h.calledBy(script)
}

// saveOtherShim copies a shim that is not this release's to a name that Git does
// not run, since the difference may be the user's own edit.
func (s Status) saveOtherShim() error {
	if s.shim == "" || s.shim == s.Hook.shim() {
		return nil
	}
	return os.WriteFile(freeName(s.Path), []byte(s.shim), 0o666)
}

func (s Status) keptDir() string { return filepath.Dir(s.Path) + ".pncc-" + string(s.Hook) }

func (s Status) keptPath() string { return filepath.Join(s.keptDir(), string(s.Hook)) }

// ignoreAll hides the kept hook's directory, in case it is in the work tree.
const ignoreAll = ".gitignore"

// Install makes a hook apply the gate, and keeps the one that was there running.
// It refuses a hook that another manages, and replaces another release's shim. It
// can be repeated.
func Install(repo *git.Repo, hook Hook) (Status, error) {
	s, err := Inspect(repo, hook)
	switch {
	case err != nil:
		return s, err
	case s.isCurrent():
		return s, nil
	case s.State == managed:
		return s, s.Advice()
	}
	if err := s.writeShim(); err != nil {
		return s, writeFailed(hook, err)
	}
	return Inspect(repo, hook)
}

// isCurrent reports whether the hook calls us, and not through an outdated shim.
func (s Status) isCurrent() bool {
	return s.State == Installed && (s.shim == "" || s.shim == s.Hook.shim())
}

func writeFailed(hook Hook, err error) error {
	return objects.Refuse(objects.WriteFailed, "the %s hook cannot be changed: %w", hook, err).
		Then("make that path writable, or point core.hooksPath at a directory that is")
}

// writeShim moves nothing until the shim is whole.
func (s Status) writeShim() error {
	dir := filepath.Dir(s.Path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(s.Path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o755))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // There is nothing to clean up, unless a step failed.
	if _, err := file.WriteString(s.Hook.shim()); err != nil {
		return err
	}
	if err := file.Sync(); err != nil { // A full disk may show only now.
		return err
	}
	if err := s.saveOtherShim(); err != nil {
		return err
	}
	if s.State == foreign {
		if err := s.keep(); err != nil {
			return err
		}
	}
	return file.CloseAtomicallyReplace()
}

func (s Status) keep() error {
	if err := os.MkdirAll(s.keptDir(), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.keptDir(), ignoreAll), []byte("*\n"), 0o666); err != nil {
		return err
	}
	// A tool has written its hook over our shim. That one counts now, and the
	// one that we kept earlier is set aside.
	if s.Kept != "" {
		if err := os.Rename(s.Kept, freeName(s.Kept)); err != nil {
			return err
		}
	}
	return os.Rename(s.Path, s.keptPath())
}

// freeName returns path, with a number after it if it is taken.
func freeName(path string) string {
	name := path
	for n := 1; exists(name); n++ {
		name = path + ".old-" + strconv.Itoa(n)
	}
	return name
}

// Uninstall removes our shim and puts back the hook that was there before. It
// touches no other hook, so a script of the user's that calls us stays Installed.
// It can be repeated.
func Uninstall(repo *git.Repo, hook Hook) (Status, error) {
	s, err := Inspect(repo, hook)
	if err != nil || s.State == Installed && s.Config == s.Path {
		return s, err
	}
	err = s.saveOtherShim()
	if err == nil && s.shim != "" {
		err = os.Remove(s.Path)
	}
	if err == nil && exists(s.keptDir()) {
		err = s.restore()
	}
	if err != nil {
		return s, writeFailed(hook, err)
	}
	return Inspect(repo, hook)
}

// restore moves back the kept hook, and any file that it has made beside itself.
func (s Status) restore() error {
	entries, err := os.ReadDir(s.keptDir())
	if err != nil {
		return err
	}
	dir := filepath.Dir(s.Path)
	for _, entry := range entries {
		path := filepath.Join(s.keptDir(), entry.Name())
		target, _ := os.Readlink(path)
		isSiblingLink := target == filepath.Join("..", filepath.Base(dir), entry.Name())
		if entry.Name() == ignoreAll || isSiblingLink {
			err = os.Remove(path)
		} else if path == s.Kept {
			err = os.Rename(path, freeName(s.Path))
		} else {
			err = os.Rename(path, freeName(filepath.Join(dir, entry.Name())))
		}
		if err != nil {
			return err
		}
	}
	return os.Remove(s.keptDir())
}
