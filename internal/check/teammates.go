package check

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// fetchPatience is how long a check waits for passes that nobody has asked it to fetch.
const fetchPatience = 3 * time.Second

// Sources returns the remotes that may be asked for teammates' passes.
func Sources(store *refs.Store) []*exchange.Remote {
	preferred, _ := settings.Get(store.Repo.Config, "remote")
	return exchange.Sources(store, preferred)
}

// FetchPasses fetches the passes that a commit's checks lack, from those of the
// sources that are likely to have news. It reports whether it has asked any.
func FetchPasses(
	ctx context.Context, host session.Host, sources []*exchange.Remote, commit git.Commit, lacking func() []objects.Key,
) (asked bool) {
	ctx, cancel := context.WithTimeout(ctx, fetchPatience)
	defer cancel()
	lacking = sync.OnceValue(lacking)
	for _, remote := range sources {
		remote.Notice = host.Notice                            // It says what a prune has taken.
		remote.Policy, _ = attempt.HeadPolicy(host.Store.Repo) // Without one, no revocation excuses damage.
		if ctx.Err() == nil && remote.CatchUp(ctx, commit, lacking) {
			asked = true
		}
	}
	return asked
}

// sources returns the remotes that the request may ask.
func (s *schedule) sources() []*exchange.Remote {
	if !s.request.AskRemotes {
		return nil
	}
	return Sources(s.host.Store)
}

// lackingKeys returns the keys that have no pass here, if one of the jobs is among
// them. It has those of the policy's other checks too, which are likely to come next.
func (s *schedule) lackingKeys() []objects.Key {
	store := s.host.Store
	tips, err := store.Tips()
	if err != nil {
		return nil
	}
	keys := plan.Keys(s.request.Policy.Plan(store.Repo, s.request.Commit).All())
	answers, _ := session.Reader(store, s.request.Policy).Answers(tips, keys) // A job reports damage itself.
	hasPass := func(key objects.Key) bool { return answers[key].State == verify.StatePassed }
	if !slices.ContainsFunc(s.unanswered(), func(j *job) bool { return !hasPass(j.check.Key()) }) {
		return nil
	}
	return slices.DeleteFunc(keys, hasPass)
}
