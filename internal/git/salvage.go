package git

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// A Place is a commit, and the branch that it is checked out on if there is one.
type Place struct {
	Head   objects.ID
	Branch string
}

// RollBack returns the work tree from the state now to start. Before it
// removes anything, it gives save a tree that holds it and the commits and
// staged tree that led there.
//
// What a commit cannot hold stays where it is: changes inside submodules and
// nested repositories. So do ignored files that are not in start's way.
func (r *Repo) RollBack(now Status, start Place, save func(files, staged objects.ID) error) error {
	index, err := r.copyIndex()
	if err != nil {
		return err
	}
	defer index.remove()
	staged, _ := index.git("write-tree").durable().line() // an index with conflicts is no tree
	snapshot := func() error {
		tree, err := index.git("write-tree").durable().line()
		if err != nil {
			return err
		}
		return save(objects.ID(tree), objects.ID(staged))
	}
	hidden := slices.DeleteFunc(slices.Clone(now.Hidden), r.inSubmodule)
	if err := watchAgain(index.git, hidden); err != nil {
		return err
	}
	if err := index.git("add", "--update", "--sparse").durable().run(); err != nil {
		return err
	}
	if _, err := index.addUntracked(); err != nil {
		return err
	}
	if err := index.addObstacles(start.Head); err != nil {
		return err
	}
	if err := snapshot(); err != nil {
		return err
	}
	if err := watchAgain(r.asUser, hidden); err != nil {
		return err
	}
	if err := r.reset(now, start); err != nil {
		return err
	}
	// Undoing a .gitignore uncovers files that no snapshot has yet.
	for {
		untracked, err := index.addUntracked()
		if err != nil || len(untracked) == 0 {
			return err
		}
		if err := snapshot(); err != nil {
			return err
		}
		if err := r.removeFiles(untracked); err != nil {
			return err
		}
	}
}

// copyIndex keeps the index's time, by which Git knows which entries to doubt.
func (r *Repo) copyIndex() (scratchIndex, error) {
	source, err := os.Open(filepath.Join(r.GitDir, "index"))
	if os.IsNotExist(err) {
		return r.newScratchIndex()
	} else if err != nil {
		return scratchIndex{}, err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return scratchIndex{}, err
	}
	data, err := io.ReadAll(source)
	if err != nil {
		return scratchIndex{}, err
	}
	index, err := r.newScratchIndex()
	if err == nil {
		err = os.WriteFile(index.path(), data, 0o600)
	}
	if err == nil {
		err = os.Chtimes(index.path(), info.ModTime(), info.ModTime())
	}
	return index, err
}

// addUntracked adds the files that the real index lacks, and returns them.
func (s scratchIndex) addUntracked() ([]string, error) {
	files, err := s.repo.asUser("ls-files", "-z", "--others", "--exclude-standard").noticingEdits().fields()
	files = slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "/") }) // nested repositories
	if err != nil {
		return nil, err
	}
	return files, s.add(files)
}

func (s scratchIndex) add(files []string) error {
	if len(files) == 0 {
		return nil
	}
	return s.git("update-index", "--add", "--replace", "-z", "--stdin").durable().input(nulJoined(files)).run()
}

// addObstacles adds the ignored files that stand where start has its own, since
// a reset removes them without a word.
func (s scratchIndex) addObstacles(start objects.ID) error {
	missing, err := s.git("diff-index", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=D", "--ignore-submodules=all", string(start), "--").fields()
	if err != nil {
		return err
	}
	var files []string
	collect := func(file string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err == nil && entry.Name() == ".git":
			return objects.Refuse(objects.DirtyWorktree, "a rollback would overwrite the repository at %q", filepath.Dir(file)).Then("move it away")
		case err == nil && !entry.IsDir():
			files = append(files, file)
		}
		return err
	}
	for _, name := range missing {
		if err := filepath.WalkDir(s.repo.firstObstacle(name), collect); err != nil {
			return err
		}
	}
	return s.add(slices.Compact(files))
}

// firstObstacle returns the path of file, or of the first of its parents that is no directory.
func (r *Repo) firstObstacle(file string) string {
	path := r.Top
	for part := range strings.SplitSeq(file, "/") {
		path = filepath.Join(path, part)
		if info, err := os.Lstat(path); err != nil || !info.IsDir() {
			break
		}
	}
	return path
}

func (r *Repo) inSubmodule(file string) bool {
	for dir := filepath.Dir(file); dir != "."; dir = filepath.Dir(dir) {
		if _, checkedOut := r.submodule(dir); checkedOut {
			return true
		}
	}
	return false
}

func (r *Repo) reset(now Status, start Place) error {
	if now.Operation != "" {
		for _, operation := range []string{"rebase", "am", "cherry-pick"} {
			_ = r.asUser(operation, "--quit").run() // fails unless it is the one under way
		}
	}
	var attach *command
	switch {
	case start.Branch == "":
		attach = r.asUser("update-ref", "--no-deref", "HEAD", string(start.Head))
	case start.Branch != now.Branch:
		attach = r.asUser("symbolic-ref", "HEAD", start.Branch)
	}
	if attach != nil {
		if err := attach.durable().run(); err != nil {
			return err
		}
	}
	// A hard reset alone would delete the user's ignored files that the command
	// has added. The mixed one makes all that it added untracked first.
	for _, mode := range []string{"--mixed", "--hard"} {
		if err := r.asUser("reset", "--quiet", mode, "--no-recurse-submodules", string(start.Head), "--").noticingEdits().durable().run(); err != nil {
			return err
		}
	}
	return r.SyncBranch(start.Branch)
}

// removeFiles removes files, and the directories that this leaves empty.
func (r *Repo) removeFiles(files []string) error {
	for _, file := range files {
		if err := os.Remove(filepath.Join(r.Top, file)); err != nil {
			return err
		}
		dir := filepath.Dir(file)
		for dir != "." && dir != r.Prefix && os.Remove(filepath.Join(r.Top, dir)) == nil {
			dir = filepath.Dir(dir)
		}
	}
	return nil
}
