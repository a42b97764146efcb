// Package git is the one place that starts the git program. It knows Git's
// plumbing and its traps, and nothing of sessions or receipts.
//
// Every call starts as Repo.asUser or Repo.sealed, which says whether the user's
// settings apply to it. docs/git-settings.md describes the result.
package git

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/git-pncc/objects"
)

// A Repo is a repository, seen from one of its work trees if it has any.
type Repo struct {
	Top       string // the work tree's root; empty in a bare repository
	Prefix    string // the directory within it that Open was given
	GitDir    string
	CommonDir string // what all work trees share
	Format    objects.Format
	Shallow   bool
	Config    Config
	// Objects reads objects through one long-lived process.
	Objects *Reader

	program   string
	objectDir string
	dir       string
	env       []string
	snapshots *snapshotStore
	// checkedOut is when we ourselves filled the work tree. It is zero for the user's.
	checkedOut time.Time
}

// Open finds the repository that Git would use in the current directory.
func Open() (*Repo, error) {
	return open(".", without(os.Environ(), oneCallVariables()...))
}

// OpenAt opens the repository at dir, whatever GIT_DIR and its like say.
func OpenAt(dir string) (*Repo, error) { return open(dir, Environ()) }

func newRepo(dir string, env []string) (*Repo, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, objects.Refuse(objects.GitFailed, "git cannot be found: %w", err).Then("install Git 2.39 or later")
	}
	if dir, err = physical(dir); err != nil {
		return nil, err
	}
	r := &Repo{program: program, dir: dir, env: absolute(env, dir), snapshots: new(snapshotStore)}
	r.Objects = r.NewReader()
	return r, nil
}

func open(dir string, env []string) (*Repo, error) {
	r, err := newRepo(dir, env)
	if err != nil {
		return nil, err
	}
	early := *r // The other two calls need a copy, because locate changes r meanwhile.
	var group errgroup.Group
	group.Go(r.locate)
	group.Go(func() (err error) { r.Config, err = readConfig(early.asUser()); return err })
	group.Go(func() error { return r.Objects.start(&early) })
	if err := group.Wait(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func physical(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func (r *Repo) locate() error {
	// A path may hold a newline, so answers are separated by an option that
	// rev-parse does not know and therefore echoes.
	const end = "--end-of-answer"
	out, err := r.asUser("rev-parse", "--show-cdup", end, "--show-prefix", end, "--path-format=absolute",
		"--git-dir", end, "--git-common-dir", end, "--git-path", "objects", end,
		"--show-object-format", end, "--is-shallow-repository").unlocalized().output()
	answers := strings.Split(string(out), end+"\n")
	if err != nil || len(answers) != 7 {
		return objects.Refuse(objects.NotARepository, "Git finds no repository that it can use at %q", r.dir).
			With(said(err)).Then("change to a repository, or make one with git init")
	}
	answer := func(i int) string { return strings.TrimSuffix(answers[i], "\n") }
	if up := answer(0); filepath.IsAbs(up) {
		r.Top = up
	} else if answers[0] != "" {
		r.Top = filepath.Join(r.dir, up)
	}
	r.Prefix = strings.TrimSuffix(answer(1), "/")
	r.GitDir = answer(2)
	r.CommonDir = answer(3)
	r.objectDir = answer(4)
	r.Format = objects.Format(answer(5))
	r.Shallow = answer(6) == "true"
	r.dir = cmp.Or(r.Top, r.dir)
	return nil
}

// Close ends the process that r keeps running.
func (r *Repo) Close() { r.Objects.Close() }

// NeedWorktree refuses a repository that has no work tree.
func (r *Repo) NeedWorktree() error {
	if r.Top == "" {
		return objects.Refuse(objects.NotARepository, "%q has no work tree", r.GitDir).Then("run this in a work tree")
	}
	return nil
}

// Partial reports whether Git fetches some of r's objects only on demand.
func (r *Repo) Partial() bool {
	return slices.ContainsFunc(r.Config, func(s Setting) bool {
		return s.Key == "extensions.partialclone" || strings.HasSuffix(s.Key, ".promisor")
	})
}

func (r *Repo) reftable() bool { return r.Config.Get("extensions.refstorage") == "reftable" }
