package git

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// A Position is a commit, and the branch that it is checked out on if there is one.
type Position struct {
	Head   objects.ID
	Branch string
}

// RollBack returns the work tree from the state now to start. Before it removes
// anything, it gives save a tree that holds it, and the tree that was staged.
//
// What a commit cannot hold stays where it is: changes inside submodules, nested
// repositories, and names that Git forbids. So do ignored files that are not in
// start's way, and the files that were ignored at the start, which are not saved
// either. Only discard removes files; Git is never told to overwrite one.
func (r *Repo) RollBack(now Status, start Position, w Withheld, save func(files, staged objects.ID) error) error {
	staged, err := r.StagedTree(w, start.Head)
	if err != nil {
		return err
	}
	index, err := r.scratchCopyOf(filepath.Join(r.GitDir, "index"))
	if err != nil {
		return err
	}
	defer index.remove()
	snapshot := func() error {
		tree, err := index.stage("write-tree").line()
		if err != nil {
			return err
		}
		return save(objects.ID(tree), staged)
	}
	if _, err := r.unstage(index.stage, w, start.Head); err != nil {
		return err
	}
	if err := index.addAll(now.own.hidden, w.Paths); err != nil {
		return err
	}
	if err := snapshot(); err != nil {
		return err
	}
	if err := watchAgain(r.asUser, now.own.hidden); err != nil {
		return err
	}
	if err := r.resetIndex(now, start); err != nil {
		return err
	}
	discard := func(files []string) ([]string, error) { return index.discard(files, snapshot) }
	if err := r.restoreTracked(discard); err != nil {
		return err
	}
	return r.removeUntracked(discard, w.Paths)
}

// StagedTree stores the index as a tree, less any conflicts, which no tree can hold, and
// less what is withheld and is not in start.
func (r *Repo) StagedTree(w Withheld, start objects.ID) (objects.ID, error) {
	index, err := r.scratchCopyOf(filepath.Join(r.GitDir, "index"))
	if err != nil {
		return "", err
	}
	defer index.remove()
	unmerged, err := index.stage("ls-files", "-z", "--unmerged").fields()
	if err != nil {
		return "", err
	}
	conflicts := make([]string, len(unmerged))
	for i, entry := range unmerged {
		_, conflicts[i], _ = strings.Cut(entry, "\t")
	}
	if err := dropFromIndex(index.stage, conflicts); err != nil {
		return "", err
	}
	if _, err := r.unstage(index.stage, w, start); err != nil {
		return "", err
	}
	tree, err := index.stage("write-tree").line()
	return objects.ID(tree), err
}

// addAll brings the index up to date with all files but the ignored ones.
func (s scratchIndex) addAll(hidden []string, ignored Ignored) error {
	if err := watchAgain(s.stage, hidden); err != nil {
		return err
	}
	if err := s.stage("add", "--update", "--sparse").run(); err != nil {
		return err
	}
	untracked, err := s.repo.untracked()
	if err != nil {
		return err
	}
	return s.add(slices.DeleteFunc(untracked.files, ignored.Covers))
}

// untracked lists what is neither in the index nor ignored.
func (r *Repo) untracked() (found contents, err error) {
	names, err := r.asUser("ls-files", "-z", "--others", "--exclude-standard").noticingEdits().fields()
	for _, name := range names {
		if dir, nested := strings.CutSuffix(name, "/"); nested {
			found.repositories = append(found.repositories, dir)
		} else {
			found.files = append(found.files, name)
		}
	}
	return found, err
}

// resetIndex moves HEAD and the index to start, and touches no file.
func (r *Repo) resetIndex(now Status, start Position) error {
	git := r.asUser
	if r.isIsolated() { // The repository is about to go, and no hook may hold that up.
		git = func(args ...string) *command { return r.asUser(args...).withoutHooks() }
	}
	if now.Operation != "" {
		for _, operation := range []string{"rebase", "am", "cherry-pick"} {
			_ = git(operation, "--quit").run() // fails unless it is the one under way
		}
	}
	var attach *command
	switch {
	case start.Branch == "":
		attach = git("update-ref", "--no-deref", "HEAD", string(start.Head))
	case start.Branch != now.Branch:
		attach = git("symbolic-ref", "HEAD", start.Branch)
	}
	if attach != nil {
		if err := attach.durable().run(); err != nil {
			return err
		}
	}
	reset := git("reset", "--quiet", "--mixed", "--no-recurse-submodules", string(start.Head), "--")
	if err := reset.noticingEdits().durable().run(); err != nil {
		return err
	}
	return r.SyncBranch(start.Branch)
}

// A discarder saves files and removes them. It returns those that it could.
type discarder func(files []string) (removed []string, err error)

// restoreTracked checks out each file that differs from the index, if what
// stands in its place can be discarded.
func (r *Repo) restoreTracked(discard discarder) error {
	differing, err := r.asUser("diff-files", "--name-only", "-z", "--ignore-submodules=dirty").noticingEdits().fields()
	if err != nil {
		return err
	}
	inTheWay := map[string]bool{}
	for _, file := range differing {
		if name, _ := r.obstacle(file); name != "" {
			found, err := r.contentsOf(name, skipNothing)
			if err != nil {
				return err
			}
			maps.Copy(inTheWay, setOf(found.files))
		}
	}
	if _, err := discard(slices.Collect(maps.Keys(inTheWay))); err != nil {
		return err
	}
	var free []string
	for _, file := range differing {
		if _, isDir := r.obstacle(file); isDir {
			r.removeEmptyDirs(file)
		}
		if name, _ := r.obstacle(file); name == "" {
			free = append(free, file)
		}
	}
	if len(free) == 0 {
		return nil
	}
	if err := checkOutFiles(r.asUser, free, "--index"); err != nil {
		return err
	}
	return r.reapplySparsity()
}

// reapplySparsity takes out again the unchanged files that a sparse checkout omits.
// "git sparse-checkout reapply" would also delete the ignored files beside them.
func (r *Repo) reapplySparsity() error {
	if isSparse, _ := ParseBool(r.Config.Get("core.sparsecheckout")); !isSparse {
		return nil
	}
	return r.asUser("read-tree", "-m", "-u", "--no-recurse-submodules", "HEAD").noticingEdits().durable().run()
}

// removeEmptyDirs removes root if it holds only directories. It enters no repository.
func (r *Repo) removeEmptyDirs(root string) {
	if r.isRepository(root) {
		return
	}
	entries, _ := os.ReadDir(r.path(root)) // What cannot be read stays.
	for _, entry := range entries {
		if entry.Type() == fs.ModeDir {
			r.removeEmptyDirs(filepath.Join(root, entry.Name()))
		}
	}
	_ = os.Remove(r.path(root)) // fails unless it is empty
}

// maxRounds ends the removal of files that a process keeps making.
const maxRounds = 32

// removeUntracked works in rounds, because removing a .gitignore uncovers more files.
func (r *Repo) removeUntracked(discard discarder, ignored Ignored) error {
	for range maxRounds {
		untracked, err := r.untracked()
		if err != nil {
			return err
		}
		removed, err := discard(slices.DeleteFunc(untracked.files, ignored.Covers))
		if err != nil || len(removed) == 0 {
			return err
		}
		for _, file := range removed {
			dir := filepath.Dir(file)
			for dir != "." && dir != r.Prefix && os.Remove(r.path(dir)) == nil {
				dir = filepath.Dir(dir)
			}
		}
	}
	return nil
}
