package check

import (
	"context"
	"time"

	"example.com/git-pncc/internal/attempt"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// A Request asks for some of a policy's checks to be run once on a commit's content.
type Request struct {
	Policy *verify.Policy
	Checks []policy.Check
	Commit git.Commit
	attempt.Attempts
}

// A Result is how one check ended, or why it was refused.
type Result struct {
	Name string
	session.Result
	Err  error
	Took time.Duration
}

// All gives each check's result: that of its receipt for the content, or else
// its own. A failure does not stop the checks that follow, but a signal does.
func All(ctx context.Context, host session.Host, by objects.Attribution, request Request) []Result {
	repo := host.Store.Repo
	head, _ := repo.Head() // Without one, every check is isolated.
	atHead := repo.Top != "" && head.ID == request.Commit.ID
	var results []Result
	for _, check := range request.Checks {
		start := time.Now()
		w := &work{check: check, notice: host.Notice, atHead: atHead}
		result := Result{Name: check.Name}
		if w.ask, result.Err = ask(repo, check, request.Commit, request.Policy, by); result.Err == nil {
			result.Result, result.Err = attempt.Do(ctx, host, w, request.Attempts, nil)
		}
		result.Took = time.Since(start)
		results = append(results, result)
		if ctx.Err() != nil {
			break
		}
	}
	return results
}
