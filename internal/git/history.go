package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/git-pncc/objects"
)

// RevList lists commits as "git rev-list" does for these arguments, newest
// first. The revisions go by stdin, so there may be any number.
func (r *Repo) RevList(revs []string, options ...string) ([]objects.ID, error) {
	// Git reads stdin where it meets the option, so the other options come first.
	out, err := r.sealed(slices.Concat([]string{"rev-list"}, options, []string{"--stdin"})...).lines(revs).output()
	return parseIDs(string(out)), err
}

// A Node is a commit in a history, without its message.
type Node struct {
	Tree    objects.ID
	Parents []objects.ID
}

// Graph returns every commit that the tips reach.
func (r *Repo) Graph(tips []objects.ID) (map[objects.ID]Node, error) {
	out, err := r.sealed("rev-list", "--stdin", "--no-commit-header", "--encoding=UTF-8", "--format=%H %T %P").
		lines(Revisions(tips)).line()
	graph := map[objects.ID]Node{}
	for line := range strings.Lines(out) {
		if ids := parseIDs(line); len(ids) >= 2 {
			graph[ids[0]] = Node{ids[1], ids[2:]}
		}
	}
	return graph, err
}

func parseIDs(text string) []objects.ID {
	var ids []objects.ID
	for id := range strings.FieldsSeq(text) {
		ids = append(ids, objects.ID(id))
	}
	return ids
}

// IsAncestor reports whether descendant is ancestor or comes after it. A
// commit that this repository lacks is no ancestor.
func (r *Repo) IsAncestor(ancestor, descendant objects.ID) (bool, error) {
	if ancestor == descendant {
		return true, nil
	}
	if _, present := r.Lookup(string(ancestor)); !present {
		return false, nil
	}
	err := r.sealed("merge-base", "--is-ancestor", string(ancestor), string(descendant)).run()
	if answeredNo(err) {
		return false, nil
	}
	return err == nil, err
}

// ShallowCommits returns the commits whose parents a shallow clone lacks.
func (r *Repo) ShallowCommits() (map[objects.ID]bool, error) {
	if !r.Shallow {
		return nil, nil
	}
	data, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow"))
	return setOf(parseIDs(string(data))), err
}

// Root returns the end of commit's first-parent line, or "" in a shallow
// clone. The last answer is kept in the file memo, so that only new commits are walked.
// It is a fact about two commits, and so cannot go stale.
func (r *Repo) Root(commit Commit, memo string) (objects.ID, error) {
	if r.Shallow {
		return "", nil
	}
	if len(commit.Parents) == 0 {
		return commit.ID, nil
	}
	var known, root objects.ID
	data, _ := os.ReadFile(memo)
	if ids := parseIDs(string(data)); len(ids) == 2 && ids[0].Valid() && ids[1].Valid() {
		known = ids[0]
		root = ids[1]
	}
	if known == commit.ID {
		return root, nil
	}
	if known != commit.Parents[0] {
		walk := r.sealed("rev-list", "--first-parent", "--exclude-first-parent-only", "--max-parents=0",
			"--ignore-missing", string(commit.ID))
		if known != "" {
			walk.args = append(walk.args, "^"+string(known))
		}
		// The walk finds a root only if it never meets the known commit's line.
		found, err := walk.line()
		if err != nil {
			return "", err
		}
		root = cmp.Or(objects.ID(found), root)
	}
	// renameio would wait for the disk, which a memo is not worth.
	if file, err := os.CreateTemp(filepath.Dir(memo), "root-"); err == nil {
		_, err = file.WriteString(string(commit.ID + " " + root + "\n"))
		if errors.Join(err, file.Chmod(0o644), file.Close()) != nil || os.Rename(file.Name(), memo) != nil {
			_ = os.Remove(file.Name()) // Without the memo, the next walk is only longer.
		}
	}
	return root, nil
}

// DiskUsage returns the bytes that all that the commits reach takes on this disk.
func (r *Repo) DiskUsage(tips []objects.ID) (int64, error) {
	out, err := r.sealed("rev-list", "--objects", "--disk-usage", "--missing=allow-any", "--stdin").
		lines(Revisions(tips)).line()
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(out, 10, 64)
}

// Fsck runs "git fsck --strict".
func (r *Repo) Fsck(ctx context.Context) error {
	fsck := r.asUser("fsck", "--strict", "--no-dangling", "--no-progress").attended(ctx)
	out, err := fsck.output()
	if err != nil && ctx.Err() == nil {
		return objects.Refuse(objects.ObjectCorrupt, "git fsck --strict finds damage").
			With(strings.TrimSpace(said(err) + "\n" + string(out))).Then("git fsck --strict")
	}
	return err
}

// MergeBases lists the best common ancestors of two commits. It is empty if they
// have none, or if a shallow clone lacks them.
func (r *Repo) MergeBases(a, b objects.ID) ([]objects.ID, error) {
	out, err := r.sealed("merge-base", "--all", string(a), string(b)).output()
	if answeredNo(err) {
		return nil, nil
	}
	return parseIDs(string(out)), err
}

// Revisions selects what the tips reach and the bases do not. It leaves out empty ids.
func Revisions(tips []objects.ID, bases ...objects.ID) (revs []string) {
	for _, id := range tips {
		if id != "" {
			revs = append(revs, string(id))
		}
	}
	for _, id := range bases {
		if id != "" {
			revs = append(revs, "^"+string(id))
		}
	}
	return revs
}

// Reach reports whether the history of the tips has all of commit's.
func (r *Repo) Reach(tips []objects.ID, commit objects.ID) (bool, error) {
	beyond, err := r.RevList(Revisions([]objects.ID{commit}, tips...), "--max-count=1")
	return len(beyond) == 0 && err == nil, err
}
