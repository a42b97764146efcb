package refs

import "example.com/git-pncc/internal/git"

// Open returns the store of the repository that contains dir. The repository
// may be bare. GIT_DIR and similar variables are ignored.
//
// The store keeps Git processes running until the caller closes it.
func Open(dir string) (*Store, error) {
	repo, err := git.OpenAt(dir)
	if err == nil {
		repo, err = repo.AsLinkedTree()
	}
	if err != nil {
		return nil, err
	}
	return NewStore(repo), nil
}

// Resolve returns the commit that a revision such as "HEAD" or "main~2" names.
func (s *Store) Resolve(revision string) (Commit, error) { return s.Repo.Resolve(revision) }

// A Commit is a commit of the project. Its fields ID and Tree are object ids.
type Commit = git.Commit
