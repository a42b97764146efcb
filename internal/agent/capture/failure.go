package capture

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// A Failure is something that went wrong in a hook. A hook never says so itself.
type Failure struct {
	When        time.Time
	Cause, Next string
}

const (
	failurePrefix = "failure-"
	maxFailures   = 5
	// failureAge is how long a failure is kept.
	failureAge = 3 * 24 * time.Hour
)

// Report keeps a failure for Failures. It does nothing with nil.
func Report(repo *git.Repo, err error) {
	if err == nil {
		return
	}
	failure := Failure{When: time.Now(), Cause: err.Error()}
	if refusal, ok := errors.AsType[*objects.Refusal](err); ok {
		failure.Next = refusal.Next
	}
	dir := dirIn(repo.CommonDir)
	// A failure that repeats takes the place of its last report.
	name := failurePrefix + string(repo.Format.Blob([]byte(failure.Cause)).ID)
	_ = writeFile(filepath.Join(dir, name), failure, false) // There is nobody left to tell.
	for i, info := range filesIn(dir, failurePrefix) {
		if i >= maxFailures {
			_ = os.Remove(filepath.Join(dir, info.Name()))
		}
	}
}

// Failures lists the recent failures of the repository's hooks, newest first.
func Failures(repo *git.Repo) []Failure {
	dir := dirIn(repo.CommonDir)
	var failures []Failure
	for _, info := range filesIn(dir, failurePrefix) {
		var f Failure
		if readFile(filepath.Join(dir, info.Name()), &f) == nil && time.Since(f.When) < failureAge {
			failures = append(failures, f)
		}
	}
	return failures
}
