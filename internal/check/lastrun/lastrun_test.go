package lastrun

import (
	"fmt"
	"strings"
	"testing"

	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/objects"
)

// store is a repository's trees.
type store map[objects.ID]objects.Tree

func (s store) Trees(ids []objects.ID) (trees []objects.Tree, err error) {
	for _, id := range ids {
		if s[id] == nil {
			return nil, fmt.Errorf("%s is gone", id)
		}
		trees = append(trees, s[id])
	}
	return trees, nil
}

// add stores the tree of files such as "dir/name=content".
func (s store) add(files ...string) objects.Object {
	var tree objects.Tree
	folders := map[string][]string{}
	for _, file := range files {
		if dir, rest, isInner := strings.Cut(file, "/"); isInner {
			folders[dir] = append(folders[dir], rest)
		} else {
			name, content, _ := strings.Cut(file, "=")
			tree = append(tree, objects.SHA1.Blob([]byte(content)).Entry(name))
		}
	}
	for dir, inner := range folders {
		tree = append(tree, s.add(inner...).Entry(dir))
	}
	object := objects.SHA1.Tree(tree)
	s[object.ID], _ = object.Tree()
	return object
}

func TestChangesAreKnownAfterASnapshotHasGone(t *testing.T) {
	const head, snapshot = "a=1 src/b=1 lib/c=1", "a=1 src/b=2 lib/c=1"
	for _, test := range []struct {
		files     string
		semantics objects.Semantics
		want      string
	}{
		{files: snapshot},
		{files: head, want: "src/b"},
		{files: "a=1 src/b=2 lib/c=2 new/d=1 new/e=1", want: "lib/c, new/"},
		{files: "w=1 x=1", want: "a, lib/, src/, w, x"},
		{files: head, semantics: objects.Semantics{Command: "other"}, want: "its definition, src/b"},
		{files: snapshot, semantics: objects.Semantics{Needs: "other"}, want: "a check that it needs"},
	} {
		then, now := store{}, store{}
		kept := then.add(strings.Fields(head)...).ID
		now.add(strings.Fields(head)...)
		files := fileset.Selection{Tree: then.add(strings.Fields(snapshot)...).ID}
		earlier, err := New(then, objects.Semantics{}, files, kept)
		if err != nil || len(earlier.Files.Made) != 2 {
			t.Fatalf("%d folders are copied: %v", len(earlier.Files.Made), err)
		}
		run := Run{test.semantics, fileset.Selection{Tree: now.add(strings.Fields(test.files)...).ID}}
		if changes, err := run.ChangesSince(now, earlier); err != nil || strings.Join(changes, ", ") != test.want {
			t.Errorf("%s: got %q, %v", test.files, changes, err)
		}
	}
}
