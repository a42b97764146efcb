package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/fileset"
	"example.com/git-pncc/internal/sys/cache"
	"example.com/git-pncc/internal/sys/disk"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "file",
		"GIT_AUTHOR_NAME": "A", "GIT_AUTHOR_EMAIL": "a@example.com", "GIT_COMMITTER_NAME": "A", "GIT_COMMITTER_EMAIL": "a@example.com",
	} {
		check(os.Setenv(name, value))
	}
	m.Run()
}

func check(err error) {
	if err != nil {
		panic(fmt.Sprint(err, "\n", objects.AsRefusal(err).Detail))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// sh runs a script in dir, and returns what it printed.
func sh(dir, script string) string {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = git.Environ()
	out, err := cmd.CombinedOutput()
	if err != nil {
		panic(fmt.Sprintf("%s: %v\n%s", script, err, out))
	}
	return strings.TrimSpace(string(out))
}

// A project is a repository at top, in a folder that also holds its cache.
type project struct {
	t                 testing.TB
	base, top         string
	spec              Spec
	paths, setupPaths []string
	// root takes the place of HEAD's tree.
	root     objects.ID
	warnings []string
	setup    string
	tools    func() (string, error)
	setups   int
}

func newProject(t testing.TB, script string) *project {
	base := must(filepath.EvalSymlinks(t.TempDir()))
	t.Cleanup(func() { check(disk.RemoveAll(base)) })
	p := &project{t: t, base: base, top: filepath.Join(base, "repo")}
	// Newer Git maintains a repository in the background after a commit, which would count as our change.
	sh(base, "git init -q repo; git -C repo config maintenance.auto false")
	p.commit(script)
	return p
}

func (p *project) commit(script string) {
	sh(p.top, script+"\ngit add -A; git commit -q --allow-empty -m change")
}

// start prepares a checkout of HEAD.
func (p *project) start() (*Checkout, error) {
	repo := must(git.OpenAt(p.top))
	defer repo.Close()
	spec := p.spec
	root := cmp.Or(p.root, must(repo.Head()).Tree)
	spec.Files = must(fileset.Select(repo, root, p.paths, p.setupPaths))
	spec.SetupFiles = spec.Files
	if p.setupPaths != nil {
		spec.SetupFiles = must(fileset.Select(repo, root, p.setupPaths, nil))
	}
	sink := notice.Sink{Warnings: func(w notice.Warning) { p.warnings = append(p.warnings, w.Text) }}
	c, err := Acquire(repo, must(cache.Locate(filepath.Join(p.base, "cache"), repo.CommonDir)), spec, sink)
	if err != nil {
		return nil, err
	}
	var steps Steps
	if p.setup != "" {
		steps.Setup = func(context.Context) error {
			p.setups++
			sh(c.Dir, p.setup)
			return nil
		}
	}
	if p.tools != nil {
		steps.Tools = func(context.Context) (string, error) { return p.tools() }
	}
	if err := c.Prepare(context.Background(), steps); err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

// run runs a script as a check of HEAD.
func (p *project) run(script string) string {
	c := must(p.start())
	defer c.Release()
	out := sh(c.Dir, script)
	c.Settle()
	check(c.Finish(false))
	return out
}

func (p *project) expect(script, want string) {
	p.t.Helper()
	if got := p.run(script); got != want {
		p.t.Fatalf("%s printed %q, not %q", script, got, want)
	}
}

func (p *project) expectSetups(want int) {
	p.t.Helper()
	if p.setups != want {
		p.t.Fatalf("setup ran %d times, not %d", p.setups, want)
	}
}

func (p *project) expectRefusal(code objects.Code) error {
	p.t.Helper()
	_, err := p.start()
	if !errors.Is(err, code) {
		p.t.Fatalf("got %v, not %s", err, code)
	}
	return err
}

// describe lists the mode and content of all in dir but the paths to skip.
func describe(dir string, skip ...string) string {
	found := map[string]string{}
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		check(err)
		name := must(filepath.Rel(dir, path))
		if slices.Contains(skip, name) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		mode := must(entry.Info()).Mode()
		content := ""
		if mode.IsRegular() {
			content = string(must(os.ReadFile(path)))
		} else if mode&fs.ModeSymlink != 0 {
			content = must(os.Readlink(path))
		}
		found[name] = fmt.Sprintf("%s %v %q\n", name, mode, content)
		return nil
	}))
	return strings.Join(slices.Sorted(maps.Values(found)), "")
}
