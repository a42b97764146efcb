package journal

import "example.com/git-pncc/internal/git"

// Enter closes a session that was never saved, and puts it in the ledger in one
// step. That suits a session which starts no command: a crash leaves all of it or nothing.
func (j *Journal) Enter(end git.Commit, author Author) error {
	issued, err := j.issue(end, author)
	if err != nil {
		return err
	}
	return Bind(j.store, issued)
}
