// Package members finds the members of a workspace, and which depends on which.
// It reads only a commit's own files and runs no tool, so a server finds the same
// members as a laptop. Anyone may have pushed those files, so all of it has limits.
package members

import (
	"iter"
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/sys/graph"
	"example.com/git-pncc/objects"
)

// A Source reads a project's objects, many at a time. A *git.Repo is one.
type Source interface {
	TreesUpTo(ids []objects.ID, limit int) ([]objects.Tree, error)
	Blobs(ids []objects.ID, limit int) iter.Seq2[int, git.Got]
}

// A Workspace is the members that one value of each finds in a tree. Its lists
// refer to a member by its index.
type Workspace struct {
	// Members are sorted by folder.
	Members []Member
	// Groups has each member once. Members that depend on each other in a cycle
	// share a group, and a group comes after all that it depends on.
	Groups [][]int
	// TopDeps are the members that all see. The top's package.json depends on them, or they lie in a submodule.
	TopDeps []int
	// Manifests are the paths of the files that describe the members to their tool.
	// Some may not exist.
	Manifests []string
}

// A Member is a package, a module or a plain folder.
type Member struct {
	// Folder is its path from the top, or "." for the top itself.
	Folder string
	// Name is what others call it, and Manifest is the path of the file in which it
	// declares what it depends on. A plain folder has neither.
	Name, Manifest string
	// Deps are the other members that it depends on directly, in order.
	Deps []int
	// Group is its place among the workspace's Groups.
	Group int
	// OutsideGoWork is set for a Go module that the go.work above it omits.
	OutsideGoWork bool
	// Submodule is the path of the one that a Go module lies in. A server cannot read
	// there, so the module may depend on any other, and any other on it.
	Submodule string
}

// Read finds the members in the tree root. If the tree is at fault, the error is
// MEMBERS_INVALID, and starts with the place where there is one.
func Read(source Source, root objects.ID, each policy.Each) (*Workspace, error) {
	r := &reader{source: source}
	var w *Workspace
	var err error
	switch each {
	case policy.EachNode:
		w, err = r.nodeWorkspace(root)
	case policy.EachGo:
		w, err = r.goWorkspace(root)
	default:
		w, err = r.folders(root, string(each))
	}
	if err != nil {
		return nil, err
	}
	w.Groups = graph.Components(len(w.Members), func(i int) []int { return w.Members[i].Deps })
	for group, inGroup := range w.Groups {
		slices.Sort(inGroup)
		for _, i := range inGroup {
			w.Members[i].Group = group
		}
	}
	return w, nil
}

// IsOnePackage reports whether the whole project is a single module, which its tool takes as it is.
func (w *Workspace) IsOnePackage() bool {
	return len(w.Members) == 1 && w.Members[0].Folder == "." && !w.Members[0].OutsideGoWork
}

// Seen reports for each member whether the checks of one member see its files:
// they do if that one or the top depends on it, directly or not.
func (w *Workspace) Seen(member int) []bool {
	seen := make([]bool, len(w.Members))
	for queue := append([]int{member}, w.TopDeps...); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next] = true
			queue = append(queue, w.Members[next].Deps...)
		}
	}
	return seen
}

func invalid(format string, args ...any) *objects.Refusal {
	return objects.Refuse(objects.MembersInvalid, format, args...)
}
