package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// leftBehind finds the commits that only a detached HEAD has held: those that were checked out
// until a switch, and those at which the command has left work trees that it added.
func (r *Repo) leftBehind() (left []RefChange) {
	ids := switchedFrom(r.GitDir)
	added, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // It is absent until one is added.
	for _, entry := range added {
		gitDir := filepath.Join(r.CommonDir, "worktrees", entry.Name())
		ids = append(ids, switchedFrom(gitDir)...)
		if head, _ := os.ReadFile(filepath.Join(gitDir, "HEAD")); !strings.HasPrefix(string(head), "ref:") {
			ids = append(ids, parseIDs(string(head))...)
		}
	}
	for _, id := range ids {
		change := RefChange{Name: LeftBehind, New: id}
		// The command may have pruned it.
		if _, present := r.Lookup(string(id)); present && !slices.Contains(left, change) {
			left = append(left, change)
		}
	}
	return left
}

// switchedFrom reads from HEAD's log the commits that were checked out detached until a switch.
func switchedFrom(gitDir string) (ids []objects.ID) {
	log, _ := os.ReadFile(filepath.Join(gitDir, "logs", "HEAD")) // It is absent until HEAD has moved.
	for entry := range strings.Lines(string(log)) {
		if old, _, _ := strings.Cut(entry, " "); strings.Contains(entry, "\tcheckout: moving from "+old+" ") {
			ids = append(ids, objects.ID(old))
		}
	}
	return ids
}

// AddedWorktrees lists the work trees that the command of an isolated repository has added outside its own.
func (r *Repo) AddedWorktrees() (tops []string) {
	if !r.isIsolated() {
		return nil
	}
	added, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, entry := range added {
		gitDir := filepath.Join(r.CommonDir, "worktrees", entry.Name())
		content, _ := os.ReadFile(filepath.Join(gitDir, "gitdir"))
		link := strings.TrimSuffix(string(content), "\n")
		if !filepath.IsAbs(link) {
			link = filepath.Join(gitDir, link)
		}
		if _, err := os.Lstat(link); err == nil && len(content) > 0 && !strings.HasPrefix(link, r.Top+"/") {
			tops = append(tops, filepath.Dir(link))
		}
	}
	return tops
}
