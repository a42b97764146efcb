package git

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/objects"
)

// stranger returns a repository-less place to run Git, which borrows nothing
// from ours but the settings that hold the user's way to the remote, and the
// flaws in old history that they have told git fsck to accept.
func (m *Remote) stranger() *Repo {
	kept := slices.DeleteFunc(slices.Clone(m.repo.localConfig()), func(s Setting) bool {
		section, _, _ := strings.Cut(s.Key, ".")
		return !slices.Contains([]string{"credential", "http", "url", "ssh", "protocol", "fsck"}, section) && !strings.HasPrefix(s.Key, "fetch.fsck.") &&
			!slices.Contains([]string{"core.sshcommand", "core.askpass", "core.gitproxy"}, s.Key)
	})
	for i, s := range kept {
		if strings.HasSuffix(s.Key, "fsck.skiplist") && s.Value != "" && !filepath.IsAbs(s.Value) && !strings.HasPrefix(s.Value, "~") {
			kept[i].Value = filepath.Join(cmp.Or(m.repo.Top, m.repo.dir), s.Value)
		}
	}
	place := &Repo{program: m.repo.program, dir: m.repo.dir, env: Environ()}
	place.env = append(place.env, place.git().setting(kept...).env...)
	return place
}

func (r *Repo) localConfig() Config {
	local, _ := r.readConfig("--local", "--includes") // outside a repository there is none
	return local
}

// at returns the same remote, as seen from the repository at dir.
func (m *Remote) at(place *Repo, dir string) (*Remote, error) {
	repo, err := open(dir, place.env)
	return &Remote{Name: m.Name, URL: m.URL, repo: repo, address: m.address, settings: m.settings}, err
}

func (m *Remote) initAt(dir string, options ...string) (*Remote, error) {
	place := m.stranger()
	args := slices.Concat([]string{"init", "--quiet", "--template=", "--object-format=" + string(m.repo.Format)}, options, []string{dir})
	if err := place.git(args...).run(); err != nil {
		return nil, err
	}
	return m.at(place, dir)
}

// Repo returns the repository that the remote is seen from.
func (m *Remote) Repo() *Repo { return m.repo }

// Clone clones the remote into dir without checking anything out, and returns
// the remote as seen from there. Even from a local path, every object comes by
// Git's transport. With no branch it clones them all.
func (m *Remote) Clone(ctx context.Context, dir, branch string) (*Remote, error) {
	place := m.stranger()
	args := []string{"clone", "--quiet", "--no-local", "--no-checkout", "--template=", "--origin=origin"}
	if branch != "" {
		args = append(args, "--single-branch", "--branch="+strings.TrimPrefix(branch, "refs/heads/"))
	}
	clone := place.git(append(args, "--", m.URL, dir)...).attended(ctx)
	for _, s := range m.settings {
		if s.Key == "remote."+alias+".uploadpack" {
			clone.args = slices.Insert(clone.args, 1, "--upload-pack="+s.Value)
		}
	}
	if m.URL != m.address { // so that no password is on the command line or in the clone's config
		rewrites := []Setting{{"url." + m.address + ".insteadOf", m.URL}}
		// A submodule with a relative URL would inherit the login from a plain clone.
		if u, err := url.Parse(m.address); err == nil && u.User != nil {
			server := url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/"}
			withLogin := server
			withLogin.User = u.User
			rewrites = append(rewrites, Setting{"url." + withLogin.String() + ".insteadOf", server.String()})
		}
		place.env = append(place.env, place.git().setting(rewrites...).env...)
	}
	if err := clone.run(); err != nil {
		return nil, m.unavailable(ctx, err)
	}
	return m.at(place, dir)
}

// CheckOut fills the work tree of a fresh clone with commit and its submodules.
func (m *Remote) CheckOut(ctx context.Context, commit objects.ID) error {
	err := m.repo.git("checkout", "--quiet", "--force", "--detach", string(commit)).attended(ctx).config(noHooks, "checkout.workers=0").run()
	if err != nil {
		return err
	}
	var settings []string
	if m.local() {
		settings = []string{"protocol.file.allow=always"} // its submodules are likely its neighbours
	}
	if err := m.repo.initSubmodules(ctx, settings...); err != nil && ctx.Err() == nil {
		return objects.Refuse(objects.GitFailed, "the submodules cannot be fetched").With(m.redact(said(err))).
			Then("push each submodule's commit to its own remote")
	}
	return context.Cause(ctx)
}

// Anywhere returns a stand-in for a repository, for cloning from outside one.
func Anywhere() (*Repo, error) {
	if repo, err := Open(); err == nil {
		return repo, nil
	}
	repo, err := newRepo(".", Environ())
	if err == nil {
		repo.Config, err = repo.readConfig()
	}
	return repo, err
}
