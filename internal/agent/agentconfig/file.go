package agentconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/git/addition"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/objects"
)

// maxFile is the size above which a settings file is not read.
const maxFile = 4 << 20

// An Edit is a settings file with our hooks in it, not yet written.
type Edit struct {
	// Creates is set if the file is absent, and Changes if writing would change it.
	Creates, Changes bool
	// Off, if set, is the setting in the file that switches all hooks off.
	Off string

	repo          *git.Repo
	path, content string
}

// Prepare adds our hooks to a copy of the agent's settings. With check, the end
// of a turn also runs the required checks. If the file cannot be edited, the
// refusal has the lines to add by hand.
func (a Agent) Prepare(repo *git.Repo, check bool) (Edit, error) {
	if err := repo.NeedWorktree(); err != nil {
		return Edit{}, err
	}
	edit := Edit{repo: repo, path: filepath.Join(repo.Top, a.File)}
	d, before, err := load(edit.path)
	if err == nil {
		err = a.addHooks(d, check)
	}
	if err != nil {
		return edit, objects.Refuse(objects.InputUnreadable, "%s is left as it is, because %w", a.File, err).
			With(a.lines(check)).Then("mend that file and repeat the command; the lines above are what it must hold")
	}
	_, err = os.Stat(edit.path)
	edit.Creates = errors.Is(err, fs.ErrNotExist)
	edit.content = d.String()
	edit.Changes = edit.content != before
	if a.off.pointer != "" && text(d.root.Find(a.off.pointer)) == a.off.value {
		edit.Off = strings.ReplaceAll(a.off.pointer[1:], "/", ".")
	}
	if edit.Changes && !addition.Inside(repo, edit.path) {
		return edit, objects.Refuse(objects.WriteFailed,
			"%s is left as it is, because a symbolic link takes it out of the work tree", a.File).
			With(a.lines(check)).Then("add the lines above to it, and repeat the command")
	}
	return edit, nil
}

// Write saves the edit. A file that it creates is kept out of Git.
func (e Edit) Write() (err error) {
	if e.Creates {
		err = addition.Exclude(e.repo, e.path)
	}
	if err == nil && e.Changes {
		err = addition.Write(e.path, e.content, 0o644)
	}
	return writeFailed(err)
}

func writeFailed(err error) error {
	if err == nil {
		return nil
	}
	return objects.Refuse(objects.WriteFailed, "the agent's settings cannot be changed: %w", err).
		Then("make that path writable, and repeat the command")
}

// load takes an absent file for an empty one.
func load(path string) (d *document, content string, err error) {
	info, err := os.Stat(path)
	var data []byte
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = nil
	case err != nil:
	case !info.Mode().IsRegular():
		return nil, "", errors.New("it is not a plain file")
	case info.Size() > maxFile:
		return nil, "", fmt.Errorf("it is larger than %d MiB", maxFile>>20)
	default:
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, "", fmt.Errorf("it cannot be read: %w", err)
	}
	d, err = parseDocument(string(data))
	return d, string(data), err
}

// CallsUs reports whether the agent's settings in a work tree have a hook that
// calls git pncc, even if they cannot be parsed.
func (a Agent) CallsUs(top string) bool {
	_, content, _ := load(filepath.Join(top, a.File)) // What cannot be read calls nothing.
	return strings.Contains(content, a.call())
}

// A Removal is what Remove did to the settings file.
type Removal string

// The removals.
const (
	Untouched Removal = "untouched"
	Edited    Removal = "edited"
	Deleted   Removal = "deleted"
)

// Remove takes our hooks out of the agent's settings, and deletes a file that we
// made and that holds nothing else.
func (a Agent) Remove(repo *git.Repo) (Removal, error) {
	if !a.CallsUs(repo.Top) {
		return Untouched, nil
	}
	path := filepath.Join(repo.Top, a.File)
	d, _, err := load(path)
	if err == nil {
		a.removeHooks(d)
	}
	switch {
	case err != nil:
	case strings.Contains(d.String(), a.call()):
		err = errors.New("it calls git pncc in a way of its own")
	case !addition.Inside(repo, path):
		err = errors.New("a symbolic link takes it out of the work tree")
	case strings.TrimSpace(d.String()) == "{}" && addition.Excluded(repo, path) && !repo.Tracks(path):
		return Deleted, writeFailed(addition.Delete(repo, path))
	default:
		return Edited, writeFailed(addition.Write(path, d.String(), 0))
	}
	return Untouched, objects.Refuse(objects.InputUnreadable, "%s is left as it is, because %w", a.File, err).
		Then("remove each %q from it, and repeat the command", a.call())
}

// Unexclude stops keeping the agent's settings out of Git. All work trees share that rule.
func (a Agent) Unexclude(repo *git.Repo) error {
	return writeFailed(addition.Unexclude(repo, filepath.Join(repo.Top, a.File)))
}

// Installed lists the agents whose settings in a work tree call git pncc.
func Installed(top string) []Agent {
	return lists.Filter(All(), func(a Agent) bool { return a.CallsUs(top) })
}

// mainTree returns the top of the main work tree, if repo's is a linked one and there is a main one.
func mainTree(repo *git.Repo) string {
	if repo.GitDir == repo.CommonDir || filepath.Base(repo.CommonDir) != ".git" {
		return ""
	}
	return filepath.Dir(repo.CommonDir)
}

// ReadsFrom returns the top of another work tree whose settings must have the hooks, if they are to work in repo's.
func (a Agent) ReadsFrom(repo *git.Repo) string {
	if a.linked != mainSettings {
		return ""
	}
	return mainTree(repo)
}

// Recorded lists the agents that call git pncc when they are started in repo's work tree.
func Recorded(repo *git.Repo) []Agent {
	main := mainTree(repo)
	return lists.Filter(All(), func(a Agent) bool {
		switch {
		case main == "" || a.linked == ownSettings:
			return a.CallsUs(repo.Top)
		case a.linked == ownAndMain:
			return a.CallsUs(repo.Top) || a.CallsUs(main)
		}
		_, noFolder := os.Stat(filepath.Join(repo.Top, filepath.Dir(a.File)))
		return noFolder == nil && a.CallsUs(main)
	})
}
