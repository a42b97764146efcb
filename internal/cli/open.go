package cli

import (
	"cmp"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// openStore opens the repository that Git finds from here.
func openStore() (*refs.Store, error) {
	repo, err := git.Open()
	if err == nil {
		repo, err = repo.AsLinkedTree() // An isolated run has no ledger of its own.
	}
	if err != nil {
		return nil, err
	}
	return refs.NewStore(repo), nil
}

// withStore opens the repository for a command that needs one only at times.
func withStore(work func(*refs.Store) error) error {
	store, err := openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	return work(store)
}

// withOwnStore is withStore that stays in an isolated run's own repository, for work on its hooks.
func withOwnStore(work func(*refs.Store) error) error {
	repo, err := git.Open()
	if err != nil {
		return err
	}
	store := refs.NewStore(repo)
	defer store.Close()
	return work(store)
}

// openRemote opens the remote of this name, or with none the user's usual one.
func openRemote(out *output, store *refs.Store, name string) (*exchange.Remote, error) {
	remote, err := exchange.Open(store, cmp.Or(name, settings.Remote(store.Repo)))
	if err == nil {
		remote.Progress = out.progress
		remote.Notice = out.notices()
	}
	return remote, err
}

// hasRemote reports whether the settings or Git's config name the remote to use.
func hasRemote(repo *git.Repo) bool {
	name, _ := settings.Get(repo.Config, "remote")
	return name != "" || repo.Config.Get("remote."+repo.DefaultRemote()+".url") != ""
}

// A viewer reads sessions in order to show them. Nothing may run, replay or pass by it.
type viewer struct {
	verify.Reader
	// signersUnknown is set if HEAD's policy cannot be read.
	signersUnknown bool
}

// openViewer goes by HEAD's policy. A broken policy must not hide the sessions, so
// it then warns and goes by the last valid one.
func openViewer(out *output, store *refs.Store) viewer {
	policy, err := attempt.HeadPolicy(store.Repo)
	if err != nil {
		head, _ := store.Repo.Head() // Only a HEAD that exists has a broken policy.
		policy = attempt.LastValidPolicy(store.Repo, head)
		if policy.HasSigners() {
			out.notices().Warnf("signatures are judged by the last valid policy, in commit %s: %v",
				policy.Commit.Short(), err)
		} else {
			out.notices().Warnf("signatures are not judged: %v", err)
		}
	}
	return viewer{session.Reader(store, policy), err != nil}
}
