package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/git-pncc/objects"
)

// RevList lists commits as "git rev-list" does for these arguments, newest
// first. The revisions go by stdin, so there may be any number.
func (r *Repo) RevList(revs []string, options ...string) ([]objects.ID, error) {
	out, err := r.git(append([]string{"rev-list", "--stdin"}, options...)...).input(strings.Join(revs, "\n") + "\n").output()
	return parseIDs(string(out)), err
}

// A Node is a commit in a history, without its message.
type Node struct {
	Tree    objects.ID
	Parents []objects.ID
}

// Graph returns every commit that the tips reach.
func (r *Repo) Graph(tips []objects.ID) (map[objects.ID]Node, error) {
	var request strings.Builder
	for _, tip := range tips {
		request.WriteString(string(tip) + "\n")
	}
	out, err := r.git("rev-list", "--stdin", "--no-commit-header", "--format=%H %T %P").input(request.String()).line()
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
	err := r.git("merge-base", "--is-ancestor", string(ancestor), string(descendant)).run()
	if exitedWith(err, 1) {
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
	cut := map[objects.ID]bool{}
	for _, id := range parseIDs(string(data)) {
		cut[id] = true
	}
	return cut, err
}

// Root returns the end of commit's first-parent line, or "" in a shallow
// clone. The last answer is kept in memo, so that only new commits are walked.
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
		known, root = ids[0], ids[1]
	}
	if known == commit.ID {
		return root, nil
	}
	if known != commit.Parents[0] {
		walk := r.git("rev-list", "--first-parent", "--exclude-first-parent-only", "--max-parents=0", "--ignore-missing", string(commit.ID))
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
	if file, err := os.CreateTemp(filepath.Dir(memo), "root-"); err == nil {
		_, err = file.WriteString(string(commit.ID + " " + root + "\n"))
		if errors.Join(err, file.Chmod(0o644), file.Close()) != nil || os.Rename(file.Name(), memo) != nil {
			_ = os.Remove(file.Name()) // without the memo, the next walk is only longer
		}
	}
	return root, nil
}

// A Span is the change from Base to Tip.
type Span struct{ Base, Tip objects.ID }

// Patch identifies the change of a span whose base is on its tip's first-parent
// line. It is nil for any other span, and for one that changes nothing.
func (r *Repo) Patch(span Span, tip Commit) (*objects.Patch, error) {
	commits := 1
	if len(tip.Parents) == 0 || tip.Parents[0] != span.Base {
		line, err := r.RevList([]string{string(span.Tip), "^" + string(span.Base)}, "--first-parent")
		if err != nil {
			return nil, err
		}
		commits = len(line)
		if base, ok := r.Lookup(string(span.Tip) + "~" + strconv.Itoa(commits)); !ok || base.ID != span.Base {
			return nil, nil
		}
	}
	ids, err := r.PatchIDs([]Span{span})
	if ids[span.Tip] == "" {
		return nil, err
	}
	return &objects.Patch{ID: ids[span.Tip], Commits: commits}, err
}

// PatchIDs returns the verbatim patch id of each span, by its tip, with two
// processes for all of them. A span that changes nothing has none.
func (r *Repo) PatchIDs(spans []Span) (map[objects.ID]objects.ID, error) {
	var request strings.Builder
	for _, span := range spans {
		request.WriteString(string(span.Tip + " " + span.Base + "\n"))
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// Every setting that could change the text of a diff is pinned.
	diff := r.git("diff-tree", "--stdin", "-p", "-U0", "--no-renames", "--full-index", "--diff-algorithm=myers",
		"--indent-heuristic", "--ignore-submodules=none", "--no-ext-diff", "--no-textconv").
		config("core.quotePath=true").environ("GIT_DIFF_OPTS=").input(request.String())
	diff.stdout = writer
	diffed := make(chan error, 1)
	go func() { diffed <- errors.Join(diff.run(), writer.Close()) }()
	identify := r.git("patch-id", "--verbatim")
	identify.stdin = reader
	out, err := identify.output()
	_ = reader.Close()
	if err := errors.Join(err, <-diffed); err != nil {
		return nil, err
	}
	ids := map[objects.ID]objects.ID{}
	for pairs := parseIDs(string(out)); len(pairs) >= 2; pairs = pairs[2:] {
		ids[pairs[1]] = pairs[0]
	}
	return ids, nil
}

// Fsck runs "git fsck --strict".
func (r *Repo) Fsck(ctx context.Context) error {
	fsck := r.git("fsck", "--strict", "--no-dangling", "--no-progress").attended(ctx)
	out, err := fsck.output()
	if err != nil && ctx.Err() == nil {
		return objects.Refuse(objects.ObjectCorrupt, "git fsck --strict finds damage").
			With(strings.TrimSpace(said(err) + "\n" + string(out))).Then("git fsck --strict")
	}
	return err
}
