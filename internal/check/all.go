package check

import (
	"context"
	"crypto/rand"
	"io"
	"slices"
	"sync"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Request asks for some of a policy's checks to be run once on a commit's content.
type Request struct {
	Policy *verify.Policy
	// Checks are run together with all that they need. Each is known by its name,
	// which may stand for all the members that it has in Commit.
	Checks []policy.Check
	Commit git.Commit
	attempt.Attempts

	// Again has the keys of the checks that run even if they have passed. Unlike Force,
	// it leaves them their checkouts.
	Again map[objects.Key]bool
	// Job makes the receipts say that a CI job made them.
	Job bool

	// Uncommitted is set if Commit is a snapshot of work that is not committed.
	Uncommitted bool
	// Named lists the checks that run even where this machine's pass cannot count.
	Named []string
	// Waived lists the needs that count as met without running.
	Waived []string
	// FailFast cancels the other checks as soon as one does not pass.
	FailFast bool
	// AskRemotes fetches teammates' passes before anything runs, from the remotes that
	// are meant to have receipts and whose branches have moved. It never prompts.
	AskRemotes bool
	// Whose says, for a name that two policies define differently, whose definition this is.
	Whose map[string]string

	// Passes has sessions that the caller has just proven to be passes. They are replayed as they are.
	Passes map[objects.Key]*verify.Session

	// id tells this request from all others.
	id string
	// branches lists the names that the default branch may have. It asks Git only once.
	branches func() ([]string, error)
}

// begin readies the request for one call.
func (r *Request) begin(repo *git.Repo, id string) {
	r.id = id
	r.branches = sync.OnceValues(func() ([]string, error) { return settings.DefaultBranchNames(repo) })
}

// askAhead starts to ask Git for what any checkout will need. Whoever then needs it reports a failure.
func (r *Request) askAhead() (wait func()) {
	var ahead sync.WaitGroup
	ahead.Go(func() { _, _ = r.branches() })
	return ahead.Wait
}

// A Result is how one check ended, or why it was refused.
type Result struct {
	Name string
	// Member is its member's folder, which Name ends in. A plain check has none.
	Member string
	// Whose is what the request's Whose has for it.
	Whose string
	session.Result
	Err error
	// Started and Took are zero unless this call ran the check, or tried to.
	Started time.Time
	Took    time.Duration
	// Skipped says who must supply the check, if its Status is objects.Skipped.
	Skipped string
	// Unseen says, of a check that failed and does not see every file, how to give it
	// one that it misses. It is a sentence about the check, without its subject.
	Unseen string
	// Tallied is set if the tally of its check's members says all about it.
	Tallied bool
}

// Defined is the name that the policy gives the check, which all its members share.
func (r Result) Defined() string { return plan.Defined(r.Name, r.Member) }

// Label is how a message names the check.
func (r Result) Label() string {
	if r.Whose == "" {
		return "check " + r.Name
	}
	return "check " + r.Name + " (" + r.Whose + ")"
}

// Met reports whether the check passed or was skipped, so that those which need it may run.
func (r Result) Met() bool {
	return r.Err == nil && (r.Status == objects.Succeeded || r.Status == objects.Skipped)
}

// A Crew runs checks side by side, and says how each is doing. The zero Crew
// runs one at a time and says nothing.
type Crew struct {
	// Program is the path of git-pncc, which runs checks in processes of their own.
	Program string
	// Jobs is the most that run at once.
	Jobs int
	// Started is told of a check that starts beside others, and why it runs. The result has only its names.
	Started func(check Result, activity string)
	// Ended is told of each result. If the check ran beside others, output has
	// all that it printed, and otherwise it is nil.
	Ended func(result Result, output io.Reader)
	// Summed is told of each check with several members, after the last of them.
	Summed func(Tally)
}

// All gives each check's result: that of its receipt for the content, or else
// its own. A failure does not stop the checks that do not need it. A signal
// does, and those that have not started then have no result.
func All(ctx context.Context, host session.Host, by objects.Attribution, crew Crew, request Request) []Result {
	began := time.Now()
	request.begin(host.Store.Repo, rand.Text())
	checks, err := request.Planned(host.Store.Repo)
	if err != nil {
		return []Result{{Err: err}}
	}
	s := &schedule{host: host, by: by, crew: crew, request: request, jobs: newJobs(checks, request.Waived)}
	warned := map[*policy.Check]bool{}
	for _, j := range s.jobs {
		if warning := j.check.PathsWarning(); warning != nil && !warned[j.check.Definition] {
			warned[j.check.Definition] = true
			host.Notice.Warnf("%s; %s", warning.Cause, warning.Next)
		}
	}
	s.run(ctx)
	var results []Result
	for _, j := range s.jobs {
		if j.state == ended {
			results = append(results, j.result)
		}
	}
	if slices.ContainsFunc(results, func(r Result) bool { return !r.Started.IsZero() && !r.Replayed }) {
		tidy(ctx, host, began)
	}
	return results
}

// Planned returns the checks that the request names, with a check for each member.
func (r Request) Planned(repo *git.Repo) ([]*plan.Check, error) {
	return r.Policy.Plan(repo, r.Commit).Checks(policy.NamesOf(r.Checks)...)
}

// Keys returns the keys that the request will look up. A check whose key cannot be
// derived is left out, since running the request reports that.
func Keys(repo *git.Repo, request Request) []objects.Key {
	checks, _ := request.Planned(repo)
	return plan.Keys(plan.WithNeeds(checks, plan.NewNames(request.Waived...).Has))
}
