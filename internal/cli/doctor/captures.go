package doctor

import (
	"example.com/git-pncc/internal/agent/capture"
	"example.com/git-pncc/objects"
)

// captures tells of the recent failures of the hooks that capture agents' work.
// Those hooks say nothing themselves, so as never to disturb an agent or a commit.
func (e *examination) captures() error {
	for _, failure := range capture.Failures(e.repo) {
		cause := "on " + failure.When.Format("2006-01-02 at 15:04") + ", " + failure.Cause
		e.refused(Warning, &objects.Refusal{Cause: cause, Next: failure.Next})
	}
	return nil
}
