package check

import (
	"context"
	"crypto/rand"
	"io"
	"slices"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/session/attempt"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Request asks for some of a policy's checks to be run once on a commit's content.
type Request struct {
	Policy *verify.Policy
	// Checks are run together with all that they need.
	Checks []policy.Check
	Commit git.Commit
	attempt.Attempts

	// Uncommitted is set if Commit is a snapshot of work that is not committed.
	Uncommitted bool
	// Named lists the checks that run even where this machine's pass cannot count.
	Named []string
	// Waived lists the needs that count as met without running.
	Waived []string
	// FailFast cancels the other checks as soon as one does not pass.
	FailFast bool

	// id tells this request from all others.
	id string
}

// A Result is how one check ended, or why it was refused.
type Result struct {
	Name string
	session.Result
	Err error
	// Started and Took are zero unless this call ran the check, or tried to.
	Started time.Time
	Took    time.Duration
	// Skipped says who must supply the check, if its Status is objects.Skipped.
	Skipped string
	// Narrowed is set if the check's checkout holds only what its paths select.
	Narrowed bool
}

// Met reports whether the check passed or was skipped, so that those which need it may run.
func (r Result) Met() bool {
	return r.Err == nil && (r.Status == objects.Succeeded || r.Status == objects.Skipped)
}

// A Crew runs checks side by side, and says how each is doing. The zero Crew
// runs one at a time and says nothing.
type Crew struct {
	// Program is the path of git-pncc, which runs each check in a process of its own.
	Program string
	// Jobs is the most that run at once.
	Jobs int
	// Started is told of a check that starts beside others.
	Started func(name string)
	// Ended is told of each result. If the check ran beside others, output has
	// all that it printed, and otherwise it is nil.
	Ended func(result Result, output io.Reader)
}

// All gives each check's result: that of its receipt for the content, or else
// its own. A failure does not stop the checks that do not need it. A signal
// does, and those that have not started then have no result.
func All(ctx context.Context, host session.Host, by objects.Attribution, crew Crew, request Request) []Result {
	began := time.Now()
	request.id = rand.Text()
	s := &schedule{host: host, by: by, crew: crew, request: request}
	for _, check := range request.withNeeds() {
		if warning := check.PathsWarning(); warning != nil {
			host.Notice.Warnf("%s; %s", warning.Cause, warning.Next)
		}
		s.jobs = append(s.jobs, &job{check: check})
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

// withNeeds lists the checks to run, each after those that it needs.
func (r Request) withNeeds() (checks []policy.Check) {
	seen := map[string]bool{}
	var add func(policy.Check)
	add = func(check policy.Check) {
		if seen[check.Name] {
			return
		}
		seen[check.Name] = true
		for _, name := range check.Needs {
			if need, isDefined := r.Policy.Rules.Check(name); isDefined && !slices.Contains(r.Waived, name) {
				add(need)
			}
		}
		checks = append(checks, check)
	}
	for _, check := range r.Checks {
		add(check)
	}
	return checks
}

// Keys returns the keys that the request will look up. A check whose key cannot be
// derived is left out, since running the request reports that.
func Keys(repo *git.Repo, request Request) (keys []objects.Key) {
	for _, check := range request.withNeeds() {
		semantics, err := verify.CheckSemantics(repo, check, request.Commit)
		if err != nil {
			continue
		}
		if key, err := verify.CheckKey(semantics); err == nil {
			keys = append(keys, key)
		}
	}
	return keys
}
