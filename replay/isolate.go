package replay

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/lock"
	"example.com/git-pncc/internal/organ"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

func (r *run) prepareIsolated(ctx context.Context, p *pass, s *session) (err error) {
	s.site.Home, s.site.NewBranch = p.repo().Top, r.Branch != ""
	if s.site.LandOn = "refs/heads/" + r.Branch; r.Branch == "" {
		if s.site.LandOn, err = p.repo().Branch(); err != nil {
			return err
		}
	} else if err := p.checkNewBranch(r.Branch); err != nil {
		return err
	}
	if err := s.isolate(ctx, p.head.ID, r.Setup, nil); err != nil {
		return err
	}
	s.warnOfMissingHooks()
	return r.checkInputsIn(s.tree.Top, p.repo().Prefix)
}

// warnOfMissingHooks tells of hooks that are ignored files, as husky's are: Git
// skips a hook that it does not find without a word.
func (s *session) warnOfMissingHooks() {
	hooks := s.repo().Config.Get("core.hookspath")
	if hooks != "" && !filepath.IsAbs(hooks) && exists(filepath.Join(s.repo().Top, hooks)) && !exists(filepath.Join(s.tree.Top, hooks)) {
		s.notice("warning: core.hooksPath is %q, which the temporary tree lacks, so no commit hook will run; install the hooks with --setup", hooks)
	}
}

// checkNewBranch refuses a name that could not be given to a branch once the
// work is done. Git cannot hold both a and a/b.
func (e *Engine) checkNewBranch(name string) error {
	if !e.repo().ValidBranch(name) {
		return objects.Refuse(objects.BadUsage, "%q cannot be the name of a branch", name).Then("give --branch another name")
	}
	first, _, _ := strings.Cut(name, "/")
	related, err := e.repo().Refs("refs/heads/" + first)
	wanted := "refs/heads/" + name + "/"
	for _, taken := range slices.Sorted(maps.Keys(related)) {
		if strings.HasPrefix(taken+"/", wanted) || strings.HasPrefix(wanted, taken+"/") {
			return branchExists(taken)
		}
	}
	return err
}

func branchExists(name string) error {
	return objects.Refuse(objects.BranchExists, "the branch %q exists already", strings.TrimPrefix(name, "refs/heads/")).
		Then("give --branch a name that is not that one, nor above or below it")
}

func isolatedName(s objects.SessionID) string { return "pncc-" + string(s) }

// isolate gives the session a temporary linked work tree of commit, and runs
// setup there.
func (s *session) isolate(ctx context.Context, commit objects.ID, setup string, env []string) error {
	s.sweep()
	dir, err := filepath.Abs(filepath.Join(os.TempDir(), isolatedName(s.id)))
	if err != nil {
		return err
	}
	// The site comes first, so that a crash at any later point can be tidied up.
	s.site.CommonDir, s.site.Top, s.site.Isolated, s.site.Disposable = s.repo().CommonDir, dir, true, true
	if err := s.write(s.site); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return objects.Refuse(objects.WriteFailed, "a temporary work tree cannot be made: %v", err).Then("set TMPDIR to a writable directory")
	}
	tree, err := s.repo().AddWorktree(ctx, dir, commit)
	if err != nil {
		return err
	}
	if err := s.workIn(tree, ""); err != nil {
		return err
	}
	if err := s.isolated.lockTree(tree, lock.Exclusive); err != nil {
		return err
	}
	if err := s.isolated.bequeath(); err != nil {
		return err
	}
	if setup != "" {
		if err := s.runSetup(ctx, tree.Top, setup, env); err != nil {
			return err
		}
	}
	status, err := tree.Status()
	if err != nil {
		return err
	}
	if refusal := verify.CleanAt(status, commit); refusal != nil {
		return objects.Refuse(objects.SetupFailed, "after checkout and setup, the temporary tree is not clean at %s", commit.Short()).
			With(refusal.Detail).Then("make setup write only files that Git ignores")
	}
	s.site.Disposable = s.request.Kind != objects.Run
	return s.write(s.site)
}

// runSetup prepares a tree. What it prints goes to stderr: it is no result.
func (s *session) runSetup(ctx context.Context, dir, script string, env []string) error {
	command := organ.Shell(script, dir, s.environ(dir, env...), s.Stderr, s.Stderr)
	command.Spare = s.spare()
	end, err := organ.Run(ctx, command)
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	if end.Failure != nil {
		return objects.Refuse(objects.SetupFailed, "the setup command exited with %d", end.ExitCode).Then("mend it, and try again")
	}
	return nil
}

// land puts an isolated session's checkpoint on its branch. If it cannot, the
// session still closes, and the checkpoint ref keeps the work.
func (s *session) land(ctx context.Context, commit objects.ID) {
	var err error
	switch {
	case !s.site.Isolated:
	case s.site.NewBranch:
		err = s.createBranch(s.site.LandOn, commit)
	case commit != s.request.StartHead:
		err = s.fastForwardHome(ctx, commit)
	}
	if why := objects.AsRefusal(err); why != nil {
		s.unlanded = objects.Refuse(objects.HeadMoved, "session %s SUCCEEDED, but its checkpoint %s could not land: %s", s.id, commit.Short(), why.Cause).
			With(why.Detail).Then("git merge %s", refs.Checkpoint.Ref(s.id))
	}
}

func (e *Engine) createBranch(name string, commit objects.ID) error {
	err := e.Store.Update(git.Update{Name: name, New: commit})
	if !errors.Is(err, refs.ErrMoved) {
		return err
	} else if e.repo().Objects.Resolve(name) == commit {
		return nil
	}
	return branchExists(name)
}

func (s *session) fastForwardHome(ctx context.Context, commit objects.ID) error {
	home := s.repo()
	if home.Top != s.site.Home {
		var err error
		if home, err = git.OpenAt(s.site.Home); err != nil {
			return err
		}
		defer home.Close()
	}
	return s.withLease(ctx, func(l *lease) error {
		if err := l.lockTree(home, lock.Exclusive); err != nil {
			return err
		}
		head, err := home.Head()
		if err != nil || head.ID == commit {
			return err
		}
		if branch, err := home.Branch(); err != nil || branch != s.site.LandOn || head.ID != s.request.StartHead {
			return cmp.Or[error](err, objects.Refuse(objects.HeadMoved, "HEAD has moved since it began"))
		}
		if err := l.bequeath(); err != nil {
			return err
		}
		if err := home.FastForward(commit); err != nil {
			return err
		}
		return home.SyncBranch(s.site.LandOn)
	})
}
