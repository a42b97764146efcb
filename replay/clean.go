package replay

import (
	"os"
	"path/filepath"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// requireClean proves that the user's work tree is clean at the pass's head.
func (p *pass) requireClean() (git.Status, error) {
	status, err := p.status()
	if err != nil {
		return status, err
	}
	switch refusal := verify.CleanAt(status, p.head.ID); {
	case refusal == nil:
		return status, nil
	case refusal.Code == objects.HeadMoved:
		return status, errAgain // the user has just committed
	default:
		return status, p.explainDirt(refusal, status)
	}
}

// prepareInPlace makes the user's work tree, which must be clean, the session's.
func (p *pass) prepareInPlace(s *session) error {
	status, err := p.requireClean()
	if err != nil {
		return err
	}
	return s.workIn(p.repo(), status.Branch)
}

// explainDirt adds the cause of a dirty tree, where we know it.
func (p *pass) explainDirt(refusal *objects.Refusal, status git.Status) error {
	for _, stream := range []*os.File{p.Stdout, p.Stderr, os.Stdout} {
		if path := findFile(stream, p.repo().Top, status.Changed); path != "" {
			refusal.Cause += ", because our own output is redirected into it, to " + text.Shell(path)
			return refusal.Then("redirect to a file that is ignored or outside the work tree, and remove this one")
		}
	}
	for _, id := range p.sites() {
		if p.live(id) || !p.readSite(id).isIn(p.repo()) {
			continue
		}
		if dead, err := p.openSession(id); err == nil && dead.Kind() == objects.Run && dead.Receipt == nil {
			refusal.Cause += "; session " + string(id) + " ended here without closing, and this may be its work"
			if dead.Journal.Has(objects.OrganSucceeded) {
				return refusal.Then("%s", unfinished(dead).Next)
			}
			return refusal.Then("git pncc abandon --rollback %s, which saves the changes and restores the tree", id)
		}
	}
	return refusal
}

// findFile returns the name of an open file among paths below top, or "". Git
// lists an untracked directory as one path. The search is only worth a moment.
func findFile(file *os.File, top string, paths []string) (found string) {
	wanted, err := file.Stat()
	if err != nil || !wanted.Mode().IsRegular() {
		return ""
	}
	budget := 10_000
	for _, root := range paths {
		_ = filepath.Walk(filepath.Join(top, root), func(path string, info os.FileInfo, err error) error {
			if budget--; err == nil && os.SameFile(wanted, info) {
				found, _ = filepath.Rel(top, path)
			}
			if budget <= 0 {
				return filepath.SkipAll
			}
			return nil
		})
		if found != "" || budget <= 0 {
			break
		}
	}
	return found
}

// changed reports whether the session's tree is not as it was at the start.
func (s *session) changed(status git.Status) bool {
	return verify.CleanAt(status, s.request.StartHead) != nil || status.Branch != s.site.Branch
}

// cleanAt proves that the session's tree is clean at head, and reads that commit.
func (s *session) cleanAt(status git.Status, head objects.ID) (git.Commit, error) {
	if refusal := verify.CleanAt(status, head); refusal != nil {
		return git.Commit{}, refusal
	}
	return s.repo().Resolve(string(head))
}
