package git

import (
	"errors"
	"os"
	"path/filepath"

	"example.com/git-pncc/objects"
)

// linkedDir is a second Git directory for an isolated repository's work tree, within its first.
const linkedDir = "pncc-linked"

const copiedHead = "head"

// AsLinkedTree returns r, unless r is isolated. Then it closes r, and returns the same files,
// index and commit as a linked work tree of r's source, whose refs and config it so has.
// Nothing may move that tree's HEAD, since r's would stay behind.
func (r *Repo) AsLinkedTree() (*Repo, error) {
	if !r.isIsolated() || r.Top == "" {
		return r, nil
	}
	defer r.Close()
	dir := filepath.Join(r.GitDir, linkedDir)
	if err := r.makeLinkedDir(dir); err != nil {
		return nil, fileFailed("the repository that this temporary one was made from cannot be opened", err)
	}
	linked, err := open(r.path(r.Prefix), append(Environ(), "GIT_DIR="+dir, "GIT_WORK_TREE="+r.Top))
	if err != nil {
		return nil, err
	}
	if err := linked.catchUpWith(r); err != nil {
		linked.Close()
		return nil, err
	}
	return linked, nil
}

// StandsIn reports whether r is what AsLinkedTree has made of an isolated repository.
func (r *Repo) StandsIn() bool { return filepath.Base(r.GitDir) == linkedDir }

// makeLinkedDir makes dir in one step, since several processes may try at once.
func (r *Repo) makeLinkedDir(dir string) error {
	if exists(dir) {
		return nil
	}
	draft, err := os.MkdirTemp(r.GitDir, linkedDir)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	source, err := filepath.Rel(draft, r.SourceDir())
	err = errors.Join(err,
		os.WriteFile(filepath.Join(draft, "commondir"), []byte(source+"\n"), 0o666),
		os.WriteFile(filepath.Join(draft, "HEAD"), []byte("ref: refs/heads/pncc-none\n"), 0o666),
		os.Mkdir(filepath.Join(draft, "reftable"), 0o777),
		linkRelative(filepath.Join(r.GitDir, "index"), filepath.Join(draft, "index")),
		r.lendFilterState(draft),
	)
	if err != nil {
		return err
	}
	if err := os.Rename(draft, dir); !exists(dir) {
		return err
	}
	return nil
}

// catchUpWith copies the objects that an isolated repository's HEAD, branches, tags and
// index need. Were they only borrowed, a ref that is made here could outlive them.
func (r *Repo) catchUpWith(tree *Repo) error {
	changes, err := tree.RefChanges()
	if err != nil {
		return err
	}
	head, _ := tree.Head() // A branch that is unborn has nothing to copy.
	tips := []objects.ID{head.ID}
	for _, change := range changes {
		if isLent(change.Name) && covers([]string{"refs"}, change.Name) {
			tips = append(tips, change.New)
		}
	}
	pack := tree.packOwn(Revisions(tips, tree.startedAt()))
	pack.args = append(pack.args, "--indexed-objects")
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" { // We are a hook, and this is the commit in the making.
		pack.environ("GIT_INDEX_FILE=" + index)
	}
	if err := r.unpackFrom(pack); err != nil || head.ID == r.Objects.Resolve("HEAD") || head.ID == "" {
		return err
	}
	return r.asUser("update-ref", "--no-deref", "HEAD", string(head.ID)).withoutHooks().durable().run()
}

// startedAt returns the commit that an isolated repository began at.
func (r *Repo) startedAt() objects.ID {
	id, _ := os.ReadFile(r.copied(copiedHead)) // Without it, more history is walked.
	return objects.ID(id)
}
