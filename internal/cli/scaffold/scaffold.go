// Package scaffold owns the files that "git pncc init" puts in a work tree: a
// first policy that fits the project, and a person's line in the signers file.
// It makes files and adds to them, and never replaces what is there.
package scaffold

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// A Policy is the .pncc.toml of a work tree.
type Policy struct {
	*policy.Policy
	// Written is set if there was none before.
	Written bool
}

// EnsurePolicy reads the work tree's policy, and first writes a policy
// if there is none.
func EnsurePolicy(repo *git.Repo) (Policy, error) {
	top, err := openTop(repo)
	if err != nil {
		return Policy{}, err
	}
	defer top.Close()
	content, err := top.ReadFile(policy.File)
	absent := errors.Is(err, fs.ErrNotExist)
	if absent {
		content, err = writePolicy(repo, top)
	} else if err != nil {
		err = unreadable(policy.File, err)
	}
	if err != nil {
		return Policy{}, err
	}
	rules, err := policy.Parse(content)
	return Policy{rules, absent}, err
}

func writePolicy(repo *git.Repo, top *os.Root) ([]byte, error) {
	if err := checkNotDeleted(repo, policy.File); err != nil {
		return nil, err
	}
	files, err := repo.ListFiles()
	if err != nil {
		return nil, err
	}
	stacks, err := detect(project{top.FS(), files})
	if err != nil {
		return nil, err
	}
	content := render(stacks)
	return []byte(content), writeFile(top, policy.File, os.O_CREATE|os.O_EXCL, content)
}

// openTop opens the work tree, so that no symbolic link leads out of it.
func openTop(repo *git.Repo) (*os.Root, error) {
	if err := repo.NeedWorktree(); err != nil {
		return nil, err
	}
	return os.OpenRoot(repo.Top)
}

// checkNotDeleted refuses an absent file that HEAD has, since a new one would
// replace it in the next commit.
func checkNotDeleted(repo *git.Repo, name string) error {
	if _, committed := repo.Lookup("HEAD:" + name); !committed {
		return nil
	}
	return objects.Refuse(objects.WrongState, "%q is committed, but is not in the work tree", name).
		Then("git restore --source=HEAD --staged --worktree -- %s; to start anew, commit its removal first", text.Shell(":/"+name))
}

func writeFile(top *os.Root, name string, flags int, content string) error {
	err := top.MkdirAll(path.Dir(name), 0o777)
	var file *os.File
	if err == nil {
		file, err = top.OpenFile(name, os.O_WRONLY|flags, 0o666)
	}
	if err == nil {
		_, err = file.WriteString(content)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return objects.Refuse(objects.WriteFailed, "%q cannot be written: %w", name, err).Then("make it a plain file that you may write, and repeat the command")
	}
	return nil
}

func unreadable(name string, err error) error {
	return objects.Refuse(objects.InputUnreadable, "%q cannot be read: %w", name, err).Then("mend that file, and repeat the command")
}

// A project is the files that a commit of the work tree would hold. An ignored
// lock file is not among them, because no check would find it.
type project struct {
	top   fs.FS
	files []string
}

func (p project) has(file string) bool { return slices.Contains(p.files, file) }

// first returns the first of the files that the project has, or "".
func (p project) first(files ...string) string {
	if i := slices.IndexFunc(files, p.has); i >= 0 {
		return files[i]
	}
	return ""
}

// named returns the files, in any folder, whose name matches the pattern.
func (p project) named(pattern string) []string {
	return slices.DeleteFunc(slices.Clone(p.files), func(file string) bool {
		matches, _ := path.Match(pattern, path.Base(file))
		return !matches || strings.Contains("/"+file, "/node_modules/")
	})
}

// read returns "" for a file that the project lacks.
func (p project) read(file string) string {
	if !p.has(file) {
		return ""
	}
	content, _ := fs.ReadFile(p.top, file) // What cannot be read suggests no check.
	return strings.TrimPrefix(string(content), "\ufeff")
}

func (p project) hasFolder(folder string) bool {
	return slices.ContainsFunc(p.files, func(file string) bool { return strings.HasPrefix(file, folder+"/") })
}
