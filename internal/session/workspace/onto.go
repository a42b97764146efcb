package workspace

import (
	"errors"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// PlanLandingOnto says that an isolated session's checkpoint will go on a branch
// that exists, and that is at the session's start.
func (w *Workspace) PlanLandingOnto(branch string) error {
	if err := w.PlanLanding(""); err != nil || w.site.LandOn == git.BranchPrefix+branch {
		return err
	}
	w.site.Onto = true
	w.site.LandOn = git.BranchPrefix + branch
	return needNotCheckedOut(w.store.Repo, w.site.LandOn)
}

// AdvanceBranch moves a branch from a span's base to its tip. A branch that is
// there already will do.
func AdvanceBranch(store *refs.Store, ref string, span git.Span) error {
	if store.Repo.Objects.Resolve(ref) == span.Tip {
		return nil
	}
	if err := needNotCheckedOut(store.Repo, ref); err != nil {
		return err
	}
	err := store.Update(git.Update{Name: ref, Old: span.Base, New: span.Tip})
	if errors.Is(err, refs.ErrMoved) {
		return objects.Refuse(objects.HeadMoved, "%s is no longer at %s", describeBranch(ref), span.Base.Short()).
			Then("%s", store.Repo.MergeAdvice(ref, span.Tip, span.Tip.Short()))
	}
	return err
}

// needNotCheckedOut refuses to move a branch under a work tree, whose files
// would then seem to undo the new commits.
func needNotCheckedOut(repo *git.Repo, ref string) error {
	holder, err := repo.CheckedOutIn(ref)
	if err != nil || holder == "" {
		return err
	}
	return objects.Refuse(objects.WrongState, "%s is checked out in %s", describeBranch(ref), text.Shell(holder)).
		Then("repeat this there, or switch that work tree to another branch")
}
