package checkout

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/objects"
)

// maxIgnoreFile bounds what is read of a .gitignore.
const maxIgnoreFile = 16 << 20

// RequireIgnored refuses the paths of a key of the policy unless root ignores each.
// Only its .gitignore files count, so that the answer is the same on every machine.
func RequireIgnored(repo *git.Repo, root objects.ID, key string, paths []policy.Path) error {
	for _, path := range paths {
		gitignores, tracked, err := lookAlong(repo, root, path.Pattern)
		if err != nil {
			return err
		}
		named := fmt.Sprintf("%s: %s names %q", path.Place, key, path.Pattern)
		if tracked != "" {
			return objects.Refuse(objects.PolicyInvalid, "%s, and %q is tracked", named, tracked).
				Then("name only a path that has no tracked file or submodule in it or above it")
		}
		if !fileset.Ignored(path.Pattern, gitignores) {
			return objects.Refuse(objects.PolicyInvalid, "%s, which no .gitignore of the project ignores", named).
				Then("add it to .gitignore; if it lies in a subfolder, write that too: this is a path, not a pattern")
		}
	}
	return nil
}

// Untracked returns those of the paths at and above which root has no file.
func Untracked(repo *git.Repo, root objects.ID, paths []policy.Path) (untracked []string, err error) {
	for _, path := range paths {
		_, tracked, err := lookAlong(repo, root, path.Pattern)
		if err != nil {
			return nil, err
		}
		if tracked == "" {
			untracked = append(untracked, path.Pattern)
		}
	}
	return untracked, nil
}

// lookAlong reads the .gitignore of each tracked folder above kept, and finds
// what is tracked in its place.
func lookAlong(repo *git.Repo, tree objects.ID, kept string) (gitignores []string, tracked string, err error) {
	for name := range strings.SplitSeq(kept, "/") {
		trees, err := repo.Trees([]objects.ID{tree})
		if err != nil {
			return nil, "", err
		}
		var rules objects.Object
		if file := trees[0].Find(".gitignore"); file.Mode.IsRegular() || file.Mode == filemode.Executable {
			if rules, err = repo.Content(plumbing.BlobObject, file.ID, maxIgnoreFile); err != nil {
				return nil, "", err
			}
		}
		gitignores = append(gitignores, string(rules.Data))
		next := trees[0].Find(name)
		if next.ID == "" {
			return gitignores, "", nil
		}
		tracked = path.Join(tracked, name)
		if !next.IsDir() {
			break
		}
		tree = next.ID
	}
	return gitignores, tracked, nil
}

// keepList is the paths of keep, as seen from one folder.
type keepList []string

func (k keepList) has(name string) bool { return slices.Contains(k, name) }

// covers reports whether a path is kept, or lies in a folder that is.
func (k keepList) covers(path string) bool {
	return slices.ContainsFunc(k, func(kept string) bool { return strings.HasPrefix(path+"/", kept+"/") })
}

// within returns the list as seen from the folder of that name.
func (k keepList) within(name string) keepList {
	var inner keepList
	for _, kept := range k {
		if first, rest, nested := strings.Cut(kept, "/"); nested && first == name {
			inner = append(inner, rest)
		}
	}
	return inner
}
