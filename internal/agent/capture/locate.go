package capture

import (
	"os"
	"path/filepath"

	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/agent/agentconfig"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/refs"
)

// locate returns the work tree of the store's repository that has the first of the
// files, and the paths of those that it has. An agent may edit another work tree
// than the one that it was started in.
func locate(store *refs.Store, files []string) (home *refs.Store, paths []string) {
	home = store
	for i, name := range files {
		name = physical(name)
		top := topOf(name, store.Repo.Top)
		if i == 0 && top != "" && top != store.Repo.Top {
			if other, err := refs.Open(top); err == nil && other.Repo.CommonDir == store.Repo.CommonDir {
				home = other
			} else if err == nil {
				other.Close()
			}
		}
		if path, err := filepath.Rel(top, name); err == nil && top == home.Repo.Top {
			paths = append(paths, path)
		}
	}
	return home, paths
}

// topOf returns the top of the work tree that has a file, or "".
func topOf(name, knownTop string) string {
	for dir := filepath.Dir(name); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == knownTop {
			return dir
		}
	}
	return ""
}

// physical resolves the symbolic links in the part of a path that exists.
func physical(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err == nil {
		return resolved
	}
	if dir := filepath.Dir(name); dir != name {
		return filepath.Join(physical(dir), filepath.Base(name))
	}
	return name
}

// Project returns the folder of the project that an agent at work in repo was started in.
// That is another if its shell has moved into a submodule, which no hook has tracked.
func Project(repo *git.Repo) string {
	if repo.Top == "" || isTracked(repo) || len(agentconfig.Installed(repo.Top)) > 0 {
		return repo.Top
	}
	for inner := repo.Top; topOf(inner, "") != ""; inner = topOf(inner, "") {
		top := topOf(inner, "")
		outer, err := git.OpenAt(top)
		if err != nil {
			break
		}
		isProject := isTracked(outer) && outer.Tracks(inner)
		outer.Close()
		if isProject {
			return top
		}
	}
	return repo.Top
}

// seek finds the files that a tool takes for a path which is not there: those below that end in it.
func seek(repo *git.Repo, tool agent.Tool) []string {
	if tool.Sought == "" || filepath.IsAbs(tool.Sought) {
		return nil
	}
	if _, err := os.Lstat(tool.Files[0]); err == nil {
		return nil
	}
	found, _ := repo.FilesEndingIn(filepath.Clean(tool.Sought)) // Without them, the edit is not seen.
	return found
}
