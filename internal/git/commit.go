package git

import (
	"cmp"
	"context"

	"example.com/git-pncc/objects"
)

// CommitOptions describes a commit of the whole work tree.
type CommitOptions struct {
	Message string
	Amend   bool
	// Author stands in where Git has no identity configured.
	Author objects.Identity
	// Env is added for the hooks.
	Env []string
}

// CommitAll commits the work tree as it is, with the user's hooks and signing.
// No signal is passed on: the work is done, and only the commit is missing.
func (r *Repo) CommitAll(options CommitOptions) error {
	ctx := context.Background()
	if err := r.asUser("add", "--all", "--sparse").noticingEdits().durable().run(); err != nil {
		return err
	}
	commit := r.asUser("commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--no-verbose", "--file=-").
		attended(ctx).detachedWithoutTerminal().durable().config("i18n.commitEncoding=UTF-8", "maintenance.auto=false").
		environ(options.Env...).input(options.Message)
	if options.Amend {
		commit.args = append(commit.args, "--amend")
	}
	if r.Config.Get("user.email") == "" {
		commit.config("user.email=" + options.Author.ID)
	}
	if r.Config.Get("user.name") == "" {
		commit.config("user.name=" + cmp.Or(options.Author.Name, options.Author.ID))
	}
	return commit.run()
}

// SyncBranch makes the directory entry of a branch durable, or of a detached
// HEAD if branch is empty.
func (r *Repo) SyncBranch(branch string) error { return r.syncRefs(cmp.Or(branch, "HEAD")) }
