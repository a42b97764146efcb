package refs

import "example.com/git-pncc/internal/git"

// Open returns the store of the repository that contains dir. The repository
// may be bare. GIT_DIR and similar variables are ignored.
//
// The store keeps Git processes running until the caller closes it.
func Open(dir string) (*Store, error) {
	repo, err := git.OpenAt(dir)
	if err != nil {
		return nil, err
	}
	return NewStore(repo), nil
}

// Resolve returns the commit that a revision such as "HEAD" or "main~2" names.
func (s *Store) Resolve(revision string) (Commit, error) { return s.Repo.Resolve(revision) }

// These aliases let a program outside this module name the types of the API.
type (
	// A Repo is an open Git repository. Get one from [Store.Repo], and pass it
	// to the functions that ask for one. Its own fields and methods may change
	// from one release to the next.
	Repo = git.Repo
	// A Commit is a commit of the project, with its id and its tree.
	Commit = git.Commit
	// Refs maps the names of refs to their values. A broken ref maps to "".
	Refs = git.Refs
	// An Update moves one ref from an expected value to a new one.
	Update = git.Update
)
