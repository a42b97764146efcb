package outputs

import (
	"archive/tar"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
)

// Export is Extract into a folder of the user's, which it makes if need be. If that
// would overwrite a file that any repository tracks, it writes nothing.
func Export(ctx context.Context, repo *git.Repo, dir string, shares []Share) (files int, err error) {
	top, err := makeTarget(dir)
	if err != nil {
		return 0, cannotCopy(dir, err)
	}
	known := tracking{own: repo, files: map[string]map[string]bool{}}
	var tracked []string
	for _, share := range shares {
		err := share.Archive.each(share.Paths, func(header *tar.Header, _ io.Reader) error {
			if header.Typeflag == tar.TypeDir {
				return nil
			}
			files++
			isTracked, err := known.has(filepath.Join(top, header.Name))
			if isTracked {
				tracked = append(tracked, filepath.Join(dir, header.Name))
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	if len(tracked) > 0 {
		const cause = "the outputs would overwrite %s that Git tracks"
		return 0, objects.Refuse(objects.FilesUnusable, cause, text.Count(len(tracked), "file")).
			With(text.List(tracked)).About(tracked...).Then("give --outputs another folder")
	}
	return files, Extract(ctx, top, shares)
}

func makeTarget(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// tracking knows which files the work trees on this machine track.
type tracking struct {
	own *git.Repo
	// files holds, for each folder, the paths that the work tree around it tracks.
	// They are in lower case, since the file system may take two spellings for one.
	files map[string]map[string]bool
}

// has reports whether there is a tracked file at path.
func (t tracking) has(path string) (bool, error) {
	if _, err := os.Lstat(path); err != nil {
		return false, nil //nolint:nilerr // There is nothing to overwrite.
	}
	files, err := t.around(filepath.Dir(path))
	return files[strings.ToLower(path)], err
}

func (t tracking) around(dir string) (files map[string]bool, err error) {
	if files, isKnown := t.files[dir]; isKnown {
		return files, nil
	}
	_, noGitDir := os.Lstat(filepath.Join(dir, ".git"))
	switch {
	case dir == t.own.Top:
		files, err = trackedBy(t.own)
	case noGitDir == nil:
		files, err = trackedAt(dir)
	case dir != filepath.Dir(dir):
		files, err = t.around(filepath.Dir(dir))
	}
	t.files[dir] = files
	return files, err
}

func trackedAt(top string) (map[string]bool, error) {
	repo, err := git.OpenAt(top)
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	return trackedBy(repo)
}

func trackedBy(repo *git.Repo) (map[string]bool, error) {
	paths, err := repo.Tracked()
	files := make(map[string]bool, len(paths))
	for _, path := range paths {
		files[strings.ToLower(filepath.Join(repo.Top, path))] = true
	}
	return files, err
}
