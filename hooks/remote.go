package hooks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

// A pushRemote is the pre-push hook's side of the talk with the remote. Each
// connection may cost the user a login, so it opens one to read and one to
// write, and more only to fetch what has changed.
type pushRemote struct {
	*exchange.Remote
	push   Push
	config git.Config
	// survey is nil until the remote has been listed.
	survey *exchange.Survey
	// judges are the gates that this push has been put to.
	judges []exchange.Judge
}

func openPushRemote(store *refs.Store, push Push) (*pushRemote, error) {
	config := store.Repo.Config
	remote, err := exchange.Open(store, push.destination(config))
	if err != nil {
		return nil, err
	}
	remote.Notice = notice.Sink{Lines: push.Say}
	return &pushRemote{Remote: remote, push: push, config: config}, nil
}

// destination is the remote's name, which brings its settings along, unless the
// push goes elsewhere than a fetch from that name would.
func (p Push) destination(config git.Config) string {
	section := "remote." + p.Remote + "."
	if len(config.All(section+"url")) == 1 && config.Get(section+"pushurl") == "" {
		return p.Remote
	}
	return p.URL
}

// branches returns the remote's HEAD and branches. Only the first call connects.
func (r *pushRemote) branches(ctx context.Context) (git.Refs, error) {
	if r.survey == nil {
		survey, err := r.Survey(ctx)
		if err != nil {
			return nil, err
		}
		r.survey = survey
	}
	return r.survey.Branches, nil
}

// fetchFor takes in the remote's records that the judge looks for. Another clone
// may have run a check or made the commits, or revoked a receipt that would pass here.
func (r *pushRemote) fetchFor(ctx context.Context, policy *verify.Policy, judge exchange.Judge) error {
	if _, err := r.branches(ctx); err != nil {
		return err
	}
	r.Policy = policy
	r.judges = append(r.judges, judge)
	return r.survey.FetchFor(ctx, judge)
}

// pushReceipts sends the remote what it lacks of the ledger, if it is meant to
// have it. A shard that cannot be sent does not stop the others.
//
// It leaves alone the shards that the push carries. Git has already noted where
// the remote has them, and would be refused if they moved.
func (r *pushRemote) pushReceipts(ctx context.Context, updates []update) error {
	carried := carriedShards(updates)
	pending, unusable := r.Unpushed()
	for _, shard := range carried {
		delete(pending, shard)
	}
	if len(pending) == 0 {
		return unusable
	}
	meant, err := r.isMeantForReceipts(ctx, len(carried) > 0)
	if err != nil {
		return err
	}
	if !meant {
		r.sayWithheld()
		return nil
	}
	if r.survey == nil {
		return cmp.Or(r.PushShards(ctx, slices.Sorted(maps.Keys(pending))...), unusable)
	}
	return cmp.Or(r.survey.Push(ctx, pending), unusable)
}

// lacksJudged reports whether the remote will lack a record that a gate has
// looked for, after a failure of pushReceipts.
func (r *pushRemote) lacksJudged(updates []update) bool {
	carried := carriedShards(updates)
	isLacking := func(shard objects.Shard) bool { return !r.Holds(shard) && !slices.Contains(carried, shard) }
	return slices.ContainsFunc(r.judges, func(judge exchange.Judge) bool {
		shards, err := r.ShardsFor(judge)
		return err != nil || slices.ContainsFunc(shards, isLacking)
	})
}

func (r *pushRemote) intent() exchange.Intent {
	preferred, _ := settings.Get(r.config, "remote")
	return r.Intent(r.push.Remote, preferred)
}

// isMeantForReceipts lets the settings decide. Where they are silent, the remote
// must have a ledger already, or get one from this push.
func (r *pushRemote) isMeantForReceipts(ctx context.Context, pushCarriesLedger bool) (bool, error) {
	switch intent := r.intent(); {
	case intent != exchange.Undeclared:
		return intent == exchange.Wanted, nil
	case pushCarriesLedger:
		return true, nil
	}
	if _, err := r.branches(ctx); err != nil {
		return false, err
	}
	return r.survey.HasLedger(), nil
}

func (r *pushRemote) sayWithheld() {
	if r.push.Say == nil {
		return
	}
	name := r.Name
	next := "git pncc push " + text.Shell(name)
	if r.config.Get("remote."+r.push.Remote+".url") != "" {
		name = r.push.Remote
		next = "git config " + text.Shell("remote."+name+".pncc") + " true"
	}
	reason := "it has none yet"
	if r.intent() == exchange.Unwanted {
		reason = "its pncc setting is false"
	}
	r.push.Say(fmt.Sprintf("receipts are not sent to %s, because %s; to send them: %s", name, reason, next))
}

// carriedShards lists the shards among the refs that the user pushes.
func carriedShards(updates []update) []objects.Shard {
	var shards []objects.Shard
	for _, u := range updates {
		if name, isShard := strings.CutPrefix(u.Name, refs.LedgerPrefix); isShard {
			shards = append(shards, objects.Shard(name))
		}
	}
	return shards
}
