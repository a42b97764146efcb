package checkout

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/objects"
)

// maxIgnoreFile bounds what is read of a .gitignore.
const maxIgnoreFile = 16 << 20

// A KeepError says which path of keep is not ignored. It wraps a
// POLICY_INVALID refusal, to which the caller can add the place.
type KeepError struct {
	Index   int
	Refusal *objects.Refusal
}

func (e *KeepError) Error() string { return e.Refusal.Error() }
func (e *KeepError) Unwrap() error { return e.Refusal }

// checkKeep returns a *KeepError unless root ignores each path of keep. Only
// its .gitignore files count, so that the answer is the same on every machine.
func checkKeep(repo *git.Repo, root objects.ID, keep []string) error {
	for i, kept := range keep {
		gitignores, tracked, err := lookAlong(repo, root, kept)
		var cause, next string
		switch {
		case err != nil:
			return err
		case tracked != "":
			cause = fmt.Sprintf("keep names %q, and %q is tracked", kept, tracked)
			next = "keep only a path that has no tracked file or submodule in it or above it"
		case !fileset.Ignored(kept, gitignores):
			cause = fmt.Sprintf("keep names %q, which no .gitignore of the project ignores", kept)
			next = "add it to .gitignore, or take it out of keep"
		default:
			continue
		}
		return &KeepError{i, objects.Refuse(objects.PolicyInvalid, "%s", cause).Then("%s", next)}
	}
	return nil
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
