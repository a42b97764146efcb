package check

import (
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/objects"
)

// unseen says of a check that failed which files it lacked, since one of them may be why.
func unseen(repo *git.Repo, check *plan.Check, r Result) string {
	if r.Error == nil || r.Error.Code != objects.CommandFailed {
		return ""
	}
	const lines, size = 200, 64 << 10
	var output []byte
	if logs, err := settings.Cache(repo); err == nil {
		output, _, _ = logs.Tail(r.Session, lines, size) // Without it the advice is less exact.
	}
	return check.Unseen(output)
}
