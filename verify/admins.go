package verify

import (
	"cmp"
	"slices"
	"sync"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// An adminHistory has the admins of each policy that came before one.
type adminHistory struct {
	once   sync.Once
	admins []allowedSigners
	whole  bool
}

// earlierAdmins follows only first parents, since a commit of a merged branch can name anyone.
func (p *Policy) earlierAdmins(repo *git.Repo) (admins []allowedSigners, whole bool) {
	history := &p.history
	history.once.Do(func() {
		edits, err := repo.FirstParentEdits(cmp.Or(p.SignersCommit, p.Commit), PolicyFiles(p))
		history.whole = err == nil && !repo.Shallow
		var policies []*Policy
		for _, commit := range slices.Backward(edits) {
			if then, unreadable := LoadPolicy(repo, commit); unreadable == nil {
				policies = append(policies, then)
			}
		}
		store := refs.NewStore(repo).Fork()
		defer store.Close()
		history.admins = adminsInForce(store, policies)
	})
	return history.admins, history.whole
}

// adminsInForce takes policies oldest first. A gate judges only the tip of a push, so the commits
// before it can name anyone. A policy without an approval is therefore passed over if a later one
// undoes it, or was approved in its place.
func adminsInForce(store *refs.Store, policies []*Policy) (admins []allowedSigners) {
	tips := sync.OnceValue(func() refs.Tips {
		tips, _ := store.Tips() // What cannot be read approves nothing.
		return tips
	})
	inForce := NoPolicy()
	isApproved := func(p *Policy) bool {
		approvals, _ := Reader{Store: store, Policy: inForce}.Approvals(tips(), p.digest)
		return len(approvals) > 0
	}
	mayFollow := func(p *Policy) bool {
		return p.digest == inForce.digest || Reader{Store: store, Policy: inForce}.wasEverApproved(tips(), p.digest)
	}
	for i, next := range policies {
		if next.digest == inForce.digest {
			continue
		}
		if len(inForce.Rules.Admins) > 0 && !isApproved(next) && slices.ContainsFunc(policies[i+1:], mayFollow) {
			continue
		}
		if inForce = next; len(next.Rules.Admins) > 0 {
			admins = append(admins, next.pruners())
		}
	}
	return admins
}

// wasEverApproved also counts an approval that has been revoked, since its change may have landed before.
func (r Reader) wasEverApproved(tips refs.Tips, to objects.Digest) bool {
	evidence, err := r.Key(tips, objects.Approval{From: r.Policy.digest, To: to}.Key())
	isApproval := func(s *Session) bool { return s.Approval != nil && s.Untrusted == nil }
	return err == nil && slices.ContainsFunc(evidence.Sessions, isApproval)
}
