package checkout

import (
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// headTime dates the commits that are made up, since no time is in a check's key.
// It is in 2000 because builds that stamp archives with it fail before 1980.
const headTime = 946684800

// requireHistory refuses a commit, if there is one, of whose history a shallow clone lacks a part.
func requireHistory(repo *git.Repo, commit objects.ID) error {
	if commit == "" {
		return nil
	}
	isWhole, err := repo.HasWholeHistory(commit)
	if err != nil || isWhole {
		return err
	}
	return objects.Refuse(objects.ShallowHistory, "the check has history = true, and this clone is shallow").
		Then("git fetch --unshallow --tags")
}

// history is what a part's .git shows.
func (p part) history(branches []string) (git.History, error) {
	switch {
	case p.path != "":
		return git.History{Head: p.commit.ID, Shallow: true}, nil
	case p.commit.ID == "":
		return p.madeUpHistory(branches), nil
	}
	// A tag of the commit itself may come after its pass, and is not in the key.
	tags, err := p.git.Source.TagsBefore(p.commit)
	return git.History{Head: p.commit.ID, Refs: tags, Own: p.made}, err
}

// madeUpHistory is one in which every file differs from the default branch's,
// so that a tool which tests only what has changed tests all.
func (p part) madeUpHistory(branches []string) git.History {
	format := p.git.Source.Format
	b := blanker{format: format, empty: format.Blob(nil), trees: map[objects.ID]objects.Object{}}
	parent := format.Commit(objects.Commit{
		Tree: b.store(b.entries(p.folder)), Time: headTime, Message: "The files of a check, all empty",
	})
	head := format.Commit(objects.Commit{
		Tree: p.folder.Tree, Parents: []objects.ID{parent.ID}, Time: headTime, Message: "The files of a check",
	})
	for _, tree := range p.made {
		b.trees[tree.ID] = tree
	}
	history := git.History{Head: head.ID, Refs: git.Refs{}, Default: "main"}
	history.Own = slices.AppendSeq([]objects.Object{head, parent, b.empty}, maps.Values(b.trees))

	if len(branches) == 1 {
		history.Default = branches[0]
	}
	for _, name := range slices.Concat(branches, []string{"main", "master"}) {
		history.Refs[git.BranchPrefix+name] = parent.ID
		history.Refs[git.OriginPrefix+name] = parent.ID
	}
	return history
}

// A blanker makes trees whose files are all empty.
type blanker struct {
	format objects.Format
	empty  objects.Object
	trees  map[objects.ID]objects.Object
}

// entries leaves out links, submodules and empty files, which then count as added.
func (b blanker) entries(f *folder) objects.Tree {
	tree := make(objects.Tree, 0, len(f.entries))
	for i := range f.entries {
		switch e := &f.entries[i]; {
		case e.Mode == filemode.Dir:
			if inner := b.entries(e.Folder); len(inner) > 0 {
				tree = append(tree, objects.Entry{Mode: e.Mode, Name: e.Name, ID: b.store(inner)})
			}
		case e.Mode.IsFile() && e.Mode != filemode.Symlink && e.ID != b.empty.ID:
			tree = append(tree, objects.Entry{Mode: e.Mode, Name: e.Name, ID: b.empty.ID})
		}
	}
	return tree
}

func (b blanker) store(entries objects.Tree) objects.ID {
	tree := b.format.Tree(entries)
	b.trees[tree.ID] = tree
	return tree.ID
}
