package git

import (
	"strings"

	"example.com/git-pncc/objects"
)

// TrialMerge merges tip into base, and touches no ref, index or work tree. The same
// two commits always give the same one. It has no id if they conflict.
func (r *Repo) TrialMerge(base, tip Commit) (Commit, error) {
	out, err := r.asUser("merge-tree", "--write-tree", "--no-messages", string(base.ID), string(tip.ID)).line()
	if answeredNo(err) {
		return Commit{}, nil
	} else if err != nil {
		return Commit{}, err
	}
	content := objects.Commit{
		Tree:    objects.ID(strings.TrimSpace(out)),
		Parents: []objects.ID{base.ID, tip.ID},
		Time:    max(base.Time, tip.Time),
		Message: "Trial merge",
	}
	object := r.Format.Commit(content)
	if err := r.NewWriter().Write([]objects.Object{object}); err != nil {
		return Commit{}, err
	}
	return r.Resolve(string(object.ID))
}
