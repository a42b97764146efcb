package hooks

import (
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// warning says what was left undone because of err.
func warning(what string, err error) verify.Finding {
	refusal := *objects.AsRefusal(err)
	refusal.Cause = what + ": " + refusal.Cause
	return verify.Finding{Refusal: &refusal}
}

// wayOut gives err another next step if the trusted commit's policy is broken,
// because then no push can pass, not even the fix.
func wayOut(repo *git.Repo, trusted objects.ID, err error, next string) error {
	if commit, unread := repo.Resolve(string(trusted)); trusted != "" && unread == nil {
		if _, broken := verify.LoadPolicy(repo, commit); broken != nil {
			return objects.AsRefusal(broken).Then("%s", next)
		}
	}
	return err
}
