package check

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// fetchPatience is how long a check waits for passes that nobody has asked it to fetch.
const fetchPatience = 3 * time.Second

// sources returns the remotes that the request may ask for teammates' passes.
func (s *schedule) sources() []*exchange.Remote {
	if !s.request.AskRemotes {
		return nil
	}
	preferred, _ := settings.Get(s.host.Store.Repo.Config, "remote")
	return exchange.Sources(s.host.Store, preferred)
}

// fetchPasses reports whether it has asked any of the remotes.
func (s *schedule) fetchPasses(ctx context.Context, sources []*exchange.Remote) (asked bool) {
	ctx, cancel := context.WithTimeout(ctx, fetchPatience)
	defer cancel()
	lacking := sync.OnceValue(s.lackingKeys)
	for _, remote := range sources {
		remote.Notice = s.host.Notice                            // It says what a prune has taken.
		remote.Policy, _ = attempt.HeadPolicy(s.host.Store.Repo) // Without one, no revocation excuses damage.
		if ctx.Err() == nil && remote.CatchUp(ctx, s.request.Commit, lacking) {
			asked = true
		}
	}
	return asked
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
