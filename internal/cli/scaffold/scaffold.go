// Package scaffold owns the files that "git pncc init" puts in a work tree: a
// first policy that fits the project, and a person's line in the signers file.
// It makes files and adds to them, and never replaces what is there.
package scaffold

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"example.com/git-pncc/internal/cli/scaffold/detect"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// A Policy is the .pncc.toml of a work tree.
type Policy struct {
	*policy.Policy
	// Written is set if there was none before.
	Written bool
}

// EnsurePolicy reads the work tree's policy, and first writes one if there is none.
func EnsurePolicy(repo *git.Repo, sink notice.Sink) (Policy, error) {
	top, err := openTop(repo)
	if err != nil {
		return Policy{}, err
	}
	defer top.Close()
	content, err := top.ReadFile(policy.File)
	absent := errors.Is(err, fs.ErrNotExist)
	if absent {
		content, err = writePolicy(repo, top, sink)
	} else if err != nil {
		err = unreadable(policy.File, err)
	}
	if err != nil {
		return Policy{}, err
	}
	rules, err := policy.Parse(content)
	return Policy{rules, absent}, err
}

func writePolicy(repo *git.Repo, top *os.Root, sink notice.Sink) ([]byte, error) {
	if err := checkNotDeleted(repo, policy.File); err != nil {
		return nil, err
	}
	files, err := repo.ListFiles()
	if err != nil {
		return nil, err
	}
	proposal, err := detect.Policy(top.FS(), files)
	if err != nil {
		return nil, err
	}
	for _, warning := range proposal.Warnings {
		sink.Warnf("%s", warning)
	}
	return []byte(proposal.Text), writeFile(top, policy.File, os.O_CREATE|os.O_EXCL, proposal.Text)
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
		Then("git restore --source=HEAD --staged --worktree -- %s; to start anew, commit its removal first",
			text.Shell(":/"+name))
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
		return objects.Refuse(objects.WriteFailed, "%q cannot be written: %w", name, err).
			Then("make it a plain file that you may write, and repeat the command")
	}
	return nil
}

func unreadable(name string, err error) error {
	return objects.Refuse(objects.InputUnreadable, "%q cannot be read: %w", name, err).
		Then("mend that file, and repeat the command")
}
