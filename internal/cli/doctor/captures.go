package doctor

import "example.com/git-pncc/internal/agent/capture"

// captures tells of the recent failures of the hooks that capture agents' work.
// Those hooks say nothing themselves, so as never to disturb an agent or a commit.
func (e *exam) captures() error {
	for _, failure := range capture.Failures(e.repo) {
		finding := e.say(Warning, "on %s, %s", failure.When.Format("2006-01-02 at 15:04"), failure.Cause)
		if failure.Next != "git pncc doctor" {
			finding.Next = failure.Next
		}
	}
	return nil
}
