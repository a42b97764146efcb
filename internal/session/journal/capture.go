package journal

import (
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// SaveCapture closes a session that was never open, and stores it as a draft in one step:
// a crash leaves all of it or nothing. replaces is where its ref stands, if it has one.
func (j *Journal) SaveCapture(end git.Commit, author Author, replaces objects.ID) (*verify.Session, error) {
	issued, err := j.issue(end, author)
	if err != nil {
		return nil, err
	}
	issued.Stored.Commit = replaces
	return issued, j.store.SaveCapture(issued.Stored)
}
