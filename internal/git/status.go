package git

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"example.com/git-pncc/objects"
)

// Status is the state of a work tree, whatever the user's config would hide.
type Status struct {
	Head   objects.ID // empty on an unborn branch
	Branch string     // its full name; empty when HEAD is detached
	// Changed lists staged, modified and untracked paths, in submodules too.
	Changed []string
	// Hidden lists edits that assume-unchanged or skip-worktree hide.
	Hidden []string
	// Operation names a merge, rebase, cherry-pick or revert under way.
	Operation string
	// Ignored has the files and folders that the ignore rules match, in submodules too.
	Ignored Ignored

	own ownStatus
}

// ownStatus is the part of a Status that is about one repository.
type ownStatus struct {
	repo       *Repo
	changes    []change
	hidden     []string
	submodules []Status
}

// A change is one line of "git status".
type change struct {
	path                                     string
	untracked, unmerged, staged, intentToAdd bool
	// unstaged is set if the file differs from the index, and deleted if it is gone.
	unstaged, deleted             bool
	headMode, indexMode, fileMode string
	headID                        objects.ID
}

// parseChange reads a line of "git status --porcelain=v2 --no-renames" about a file that is not ignored.
func parseChange(line string) (c change) {
	switch line[0] {
	case '1': // 1 XY SUB HEAD_MODE INDEX_MODE FILE_MODE HEAD_ID INDEX_ID PATH
		fields := strings.SplitN(line, " ", 9)
		x, y := fields[1][0], fields[1][1]
		c = change{
			path: fields[8], staged: x != '.', unstaged: y != '.', intentToAdd: y == 'A',
			headMode: fields[3], indexMode: fields[4], fileMode: fields[5], headID: objects.ID(fields[6]),
		}
	case 'u': // u XY SUB MODE_1 MODE_2 MODE_3 FILE_MODE ID_1 ID_2 ID_3 PATH
		fields := strings.SplitN(line, " ", 11)
		c = change{path: fields[10], unmerged: true, unstaged: true, fileMode: fields[6]}
	default:
		c = change{path: strings.TrimPrefix(line, "? "), untracked: true, unstaged: true}
	}
	c.deleted = c.fileMode == "000000"
	return c
}

// onlyContentDiffers holds for a plain file that is not staged, and has the mode that the index gives it.
func (c change) onlyContentDiffers() bool {
	return c.unstaged && !c.staged && c.indexMode == c.fileMode && strings.HasPrefix(c.fileMode, "100")
}

// IsAt reports whether the work tree is exactly the commit head.
func (s Status) IsAt(head objects.ID) bool { return s.Clean() && s.Head == head }

// Clean reports whether the work tree is exactly its HEAD.
func (s Status) Clean() bool { return len(s.Changed)+len(s.Hidden) == 0 && s.Operation == "" }

// Faults lists all that keeps the work tree from being clean.
func (s Status) Faults() []string {
	var faults []string
	if s.Operation != "" {
		faults = append(faults, s.Operation+" is under way")
	}
	faults = append(faults, s.Changed...)
	for _, path := range s.Hidden {
		faults = append(faults, path+" (an edit hidden by assume-unchanged or skip-worktree)")
	}
	return faults
}

// noticingEdits turns off each setting that makes Git overlook an edit.
func (c *command) noticingEdits() *command { return c.config(noticingSettings()...) }

func noticingSettings() []string {
	return []string{
		"core.trustctime=true", "core.checkStat=default", "core.fsmonitor=false", "core.ignoreStat=false",
		"status.showUntrackedFiles=normal",
	}
}

// Status reads the work tree's state. It takes no lock and writes nothing to
// the repository.
func (r *Repo) Status() (Status, error) {
	// Git's own descent into submodules obeys their config, so where the project
	// declares any, we descend and Git only compares their commits.
	_, err := os.Lstat(filepath.Join(r.Top, ".gitmodules"))
	descend := err == nil

	var status Status
	var index indexFlags
	var group errgroup.Group
	group.Go(func() error { return r.readStatus(&status, descend) })
	group.Go(func() (err error) { index, err = r.readIndexFlags(descend); return err })
	operation := r.Operation()
	if err := group.Wait(); err != nil {
		return Status{}, err
	}
	status.Operation = operation
	if status.Hidden, err = r.editedAmong(index.unwatched); err != nil {
		return Status{}, err
	}
	status.own.repo = r
	status.own.hidden = slices.Clone(status.Hidden)
	err = r.addSubmodules(&status, index.submodules)
	return status, err
}

func (r *Repo) readStatus(status *Status, descend bool) error {
	ignore := "--ignore-submodules=none"
	if descend {
		ignore = "--ignore-submodules=dirty"
	}
	lines, err := r.asUser("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--ignored=matching", ignore).noticingEdits().environ("GIT_OPTIONAL_LOCKS=0").fields()
	status.Ignored = Ignored{}
	var suspects []string
	for _, line := range lines {
		if id, ok := strings.CutPrefix(line, "# branch.oid "); ok && objects.ID(id).Valid() {
			status.Head = objects.ID(id)
		} else if name, ok := strings.CutPrefix(line, "# branch.head "); ok && name != "(detached)" {
			status.Branch = BranchPrefix + name
		} else if ignored, ok := strings.CutPrefix(line, "! "); ok {
			status.Ignored[strings.TrimSuffix(ignored, "/")] = true
		} else if line[0] != '#' {
			c := parseChange(line)
			status.Changed = append(status.Changed, c.path)
			status.own.changes = append(status.own.changes, c)
			if c.onlyContentDiffers() {
				suspects = append(suspects, c.path)
			}
		}
	}
	if err != nil {
		return err
	}
	status.Changed, err = r.withoutUntouched(status.Changed, suspects)
	return err
}

// Operation names the merge, rebase, cherry-pick or revert under way, if any.
func (r *Repo) Operation() string {
	for _, sign := range [][2]string{
		{"rebase-merge", "a rebase"}, {"rebase-apply", "a rebase or git am"}, {"MERGE_HEAD", "a merge"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"}, {"REVERT_HEAD", "a revert"}, {"sequencer", "a cherry-pick or revert"},
	} {
		if _, err := os.Lstat(filepath.Join(r.GitDir, sign[0])); err == nil {
			return sign[1]
		}
		if strings.HasSuffix(sign[0], "_HEAD") && r.hasTableRef(sign[0]) {
			return sign[1]
		}
	}
	return ""
}

// hasTableRef finds a ref that reftable keeps in no file of its own.
func (r *Repo) hasTableRef(name string) bool {
	if r.Objects == nil { // This is a submodule, whose config we have not read.
		_, err := os.Lstat(filepath.Join(r.GitDir, "reftable"))
		return err == nil && r.sealed("rev-parse", "--quiet", "--verify", name).run() == nil
	}
	return r.reftable() && r.Objects.Resolve(name) != ""
}

func (r *Repo) addSubmodules(status *Status, paths []string) error {
	inner := make([]Status, len(paths))
	var group errgroup.Group
	group.SetLimit(4)
	for i, dir := range paths {
		sub, ok := r.submodule(dir)
		if !ok {
			continue
		}
		group.Go(func() (err error) { inner[i], err = sub.Status(); return err })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, sub := range inner {
		if !sub.Clean() {
			status.own.submodules = append(status.own.submodules, sub)
		}
		for _, p := range sub.Changed {
			status.Changed = append(status.Changed, path.Join(paths[i], p))
		}
		for _, p := range sub.Hidden {
			status.Hidden = append(status.Hidden, path.Join(paths[i], p))
		}
		for p := range sub.Ignored {
			status.Ignored[path.Join(paths[i], p)] = true
		}
		if sub.Operation != "" {
			status.Operation = sub.Operation + " in " + paths[i]
		}
	}
	return nil
}

// submodule returns enough of a submodule's repository to read its status.
func (r *Repo) submodule(dir string) (sub *Repo, checkedOut bool) {
	top := filepath.Join(r.Top, dir)
	gitDir := filepath.Join(top, ".git")
	if _, err := os.Lstat(gitDir); err != nil {
		return nil, false
	}
	if link, err := os.ReadFile(gitDir); err == nil {
		gitDir = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
		if !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(top, gitDir)
		}
	}
	return &Repo{Top: top, GitDir: gitDir, program: r.program, dir: top, env: Environ()}, true
}
