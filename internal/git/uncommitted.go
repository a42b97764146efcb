package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/git-pncc/objects"
)

// uncommitted is all that may set a work tree apart from its HEAD.
type uncommitted struct {
	// head is empty on an unborn branch.
	head objects.ID
	// isStaged is set if the index differs from HEAD.
	isStaged    bool
	hasConflict bool
	// written and deleted are the files that differ from the index, untracked ones too.
	written, deleted []string
	// nested lists the untracked repositories.
	nested []string
	indexFlags
}

func (u uncommitted) isNone() bool {
	return u.head != "" && !u.isStaged && len(u.written)+len(u.deleted)+len(u.unwatched)+len(u.submodules) == 0
}

// findUncommitted looks at each file once, and writes nothing to the repository.
func (r *Repo) findUncommitted(ctx context.Context) (u uncommitted, err error) {
	status := r.asUser("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=dirty").noticingEdits().environ("GIT_OPTIONAL_LOCKS=0")
	if slices.ContainsFunc(r.Config, func(s Setting) bool { return s.isAmong("filter.lfs.") }) {
		// That filter stores each file that Git asks it about.
		if err := r.beginSnapshot(); err != nil {
			return u, err
		}
		status.setting(r.snapshots.lfsStorage())
	}
	_, noSubmodules := os.Lstat(filepath.Join(r.Top, ".gitmodules"))
	var flags errgroup.Group
	flags.Go(func() (err error) {
		u.indexFlags, err = r.readIndexFlags(noSubmodules == nil)
		return err
	})
	lines, err := status.attended(ctx).fields()
	if unread := flags.Wait(); err == nil {
		err = unread
	}
	for _, line := range lines {
		if id, isHead := strings.CutPrefix(line, "# branch.oid "); isHead && objects.ID(id).Valid() {
			u.head = objects.ID(id)
		} else if line[0] != '#' {
			u.note(parseChange(line))
		}
	}
	return u, err
}

func (u *uncommitted) note(c change) {
	u.isStaged = u.isStaged || c.staged
	u.hasConflict = u.hasConflict || c.unmerged
	switch dir, isNested := strings.CutSuffix(c.path, "/"); {
	case !c.unstaged:
	case isNested:
		u.nested = append(u.nested, dir)
	case c.deleted:
		u.deleted = append(u.deleted, c.path)
	default:
		u.written = append(u.written, c.path)
	}
}
