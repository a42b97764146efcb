package git_test

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// A snapshotRepo is a repository with the files a and d/b committed.
type snapshotRepo struct {
	t   *testing.T
	dir string
}

func newSnapshotRepo(t *testing.T, script string) snapshotRepo {
	t.Setenv("GIT_CONFIG_GLOBAL", t.TempDir()+"/config")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	s := snapshotRepo{t, t.TempDir()}
	s.sh(`git config --global user.name A; git config --global user.email a@example.com
		git init -q; mkdir d; echo 1 >a; echo 1 >d/b; echo ignored >.git/info/exclude; git add .; git commit -qm 1
		` + script)
	return s
}

func (s snapshotRepo) sh(script string) string {
	s.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = s.dir
	cmd.Env = git.Environ()
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func (s snapshotRepo) open() *git.Repo {
	repo, err := git.OpenAt(s.dir)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(repo.Close)
	s.t.Cleanup(repo.DropSnapshots)
	return repo
}

func (s snapshotRepo) expect(repo *git.Repo, snapshot git.Snapshot, err error, want string) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err, objects.AsRefusal(err).Detail)
	}
	// Plain Git reads it in a copy of the repository that is given its objects.
	got := s.sh(fmt.Sprintf(`cp -R . %[1]s/copy; cd %[1]s/copy
		for objects in $(find . -name objects); do test -z "%[2]s" || cp -Rf %[2]s/objects/. $objects; done
		git grep --recurse-submodules '' %[3]s | cut -d: -f2-`, s.t.TempDir(), repo.SnapshotDir(), snapshot.Commit.ID))
	if got != want {
		s.t.Errorf("the snapshot holds %q, not %q", got, want)
	}
}

func TestSnapshots(t *testing.T) {
	const conflict = "git checkout -qb x; echo 2 >a; git commit -qam 2; git checkout -q -; echo 3 >a; " +
		"git commit -qam 3; git merge -q x >/dev/null || echo 4 >a"
	const submodule = "git clone -q . m; git submodule -q add ./m m >/dev/null; " +
		"git config submodule.m.ignore all; git config -f .gitmodules --unset submodule.m.url; git add .; "
	const modules = `.gitmodules:[submodule "m"] .gitmodules: path = m `
	for name, c := range map[string]struct{ script, worktree, staged string }{
		"clean":            {"", "a:1 d/b:1", "a:1 d/b:1"},
		"edited":           {"echo 2 >a; git add a; echo 3 | tee a new ignored; rm d/b", "a:3 new:3", "a:2 d/b:1"},
		"file and folder":  {"rm -r a d; mkdir a; echo 2 | tee a/x d", "a/x:2 d:2", "a:1 d/b:1"},
		"folder to link":   {"mv d e; ln -s e d", "a:1 e/b:1", "a:1 d/b:1"},
		"assume-unchanged": {"git update-index --assume-unchanged a d/b; echo 2 >a; rm d/b", "a:2", "a:1 d/b:1"},
		"skip-worktree":    {"git update-index --skip-worktree a; echo 2 >a", "a:2 d/b:1", "a:1 d/b:1"},
		"sparse": {"git sparse-checkout set --sparse-index e; mkdir f; echo 2 | tee a f/c",
			"a:2 d/b:1 f/c:2", "a:1 d/b:1"},
		"split index": {"git config core.splitIndex true; git update-index --split-index; echo 2 >a",
			"a:2 d/b:1", "a:1 d/b:1"},
		"staged, then undone":   {"echo 2 >a; git add a; echo 1 >a", "a:1 d/b:1", "a:2 d/b:1"},
		"staged alone":          {"echo 2 >a; git add a", "a:2 d/b:1", "a:2 d/b:1"},
		"untracked again":       {"git rm -q --cached a; echo 2 >a", "a:2 d/b:1", "d/b:1"},
		"deleted in a conflict": {conflict + "; rm a", "d/b:1", "refused"},
		"odd names": {"echo 2 >'? x'; echo 2 >'1 .M y'; git add 1*; echo 3 >'1 .M y'",
			"1 .M y:3 ? x:2 a:1 d/b:1", "1 .M y:2 a:1 d/b:1"},
		"intent to add":      {"echo 2 >n; git add -N n", "a:1 d/b:1 n:2", "a:1 d/b:1"},
		"unborn":             {"git checkout -q --orphan x; rm .git/index; echo 2 >a", "a:2 d/b:1", ""},
		"nested repository":  {"git init -q empty; git clone -q . full", "a:1 d/b:1", "a:1 d/b:1"},
		"file to repository": {"rm a; git init -q a", "d/b:1", "a:1 d/b:1"},
		"conflict":           {conflict, "a:4 d/b:1", "refused"},
		"hook": {`printf '#!/bin/sh\ntouch hooked' >h; install h .git/hooks/post-index-change; ` +
			`mv h a`, "a:#!/bin/sh a:touch hooked d/b:1", "a:1 d/b:1"},
		"dirty submodule": {submodule + "echo 2 >m/n; rm m/a; touch m/d/b", modules + "a:1 d/b:1 m/d/b:1 m/n:2",
			modules + "a:1 d/b:1 m/a:1 m/d/b:1"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSnapshotRepo(t, c.script)
			const listAll = "find . -type f -exec cksum {} + | sort"
			before := s.sh(listAll)
			repo := s.open()
			snapshot, err := repo.SnapshotWorktree(t.Context())
			s.expect(repo, snapshot, err, c.worktree)
			if _, err := repo.Entry(snapshot.Commit.Tree, "d/b"); err != nil {
				t.Errorf("the snapshot cannot be read: %v", err)
			}
			if staged, err := repo.SnapshotIndex(); c.staged != "refused" {
				s.expect(repo, staged, err, c.staged)
			} else if !errors.Is(err, objects.DirtyWorktree) {
				t.Errorf("a conflict gave %v", err)
			}
			if s.sh(listAll) != before {
				t.Error("a snapshot changed the repository")
			}
		})
	}
}

func TestSnapshotIsWhatACommitHolds(t *testing.T) {
	s := newSnapshotRepo(t, "echo '* text' >.gitattributes; printf '2\\r\\n' >a; chmod +x d/b; ln -s a link")
	snapshot, err := s.open().SnapshotWorktree(t.Context())
	s.sh("git add -A; git commit -qm 2")
	if err != nil || string(snapshot.Commit.Tree) != s.sh("git rev-parse HEAD^{tree}") {
		t.Errorf("the commit has another tree: %v", err)
	}
	snapshot, err = s.open().SnapshotWorktree(t.Context())
	if err != nil || string(snapshot.Commit.ID) != s.sh("git rev-parse HEAD") {
		t.Errorf("the snapshot of a clean tree is not HEAD: %v", err)
	}
}

func TestSnapshotOfAConflictKeepsAModeThatTheDiskLacks(t *testing.T) {
	for setting, write := range map[string]string{
		"core.fileMode": "echo $1 >f; chmod +x f",
		"core.symlinks": "ln -sf $1 f",
	} {
		t.Run(setting, func(t *testing.T) {
			s := newSnapshotRepo(t, `commit() { `+write+`; git add f; git commit -qm $1; }
				commit base; git checkout -qb x; commit theirs; git checkout -q -; commit ours
				git config `+setting+` false; git merge -q x || { rm f; printf merged >f; }`)
			snapshot, err := s.open().SnapshotWorktree(t.Context())
			s.sh("git add -A; git commit -qm merge")
			if err != nil || string(snapshot.Commit.Tree) != s.sh("git rev-parse HEAD^{tree}") {
				t.Errorf("the commit has another tree: %v", err)
			}
		})
	}
}

func TestSnapshotIndexInAHook(t *testing.T) {
	s := newSnapshotRepo(t, "echo 2 >a; cp .git/index .git/next; GIT_INDEX_FILE=.git/next git add a")
	t.Setenv("GIT_INDEX_FILE", ".git/next")
	repo := s.open()
	snapshot, err := repo.SnapshotIndex()
	s.expect(repo, snapshot, err, "a:2 d/b:1")
}

func TestOnlySnapshotsOfKilledProcessesAreDropped(t *testing.T) {
	s := newSnapshotRepo(t, "echo 2 >a")
	t.Setenv("TMPDIR", t.TempDir())
	repo := s.open()
	if _, err := repo.SnapshotWorktree(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.sh("cp -R " + repo.SnapshotDir() + " " + repo.SnapshotDir() + "-killed")
	git.DropStaleSnapshots(time.Now().Add(time.Hour))
	if left := s.sh("echo $TMPDIR/*"); left != repo.SnapshotDir() {
		t.Errorf("left %s", left)
	}
}
