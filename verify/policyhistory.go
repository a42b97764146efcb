package verify

import (
	"slices"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/objects"
)

// A PolicyEdit is a commit that changes the policy or the signers.
type PolicyEdit struct {
	Commit objects.ID
	// Digest is empty if the commit's policy cannot be read.
	Digest    objects.Digest
	HasAdmins bool
}

// PolicyFiles lists the files that the digests of these policies cover.
func PolicyFiles(policies ...*Policy) []string {
	files := []string{policy.File}
	for _, p := range policies {
		if file := p.Rules.Signers.Pattern; file != "" && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// PolicyEdits lists the commits among revs that change the files, oldest first.
func PolicyEdits(repo *git.Repo, revs, files []string) ([]PolicyEdit, error) {
	commits, err := repo.Edits(revs, files)
	if err != nil {
		return nil, err
	}
	edits := make([]PolicyEdit, len(commits))
	for i, commit := range commits {
		edits[i].Commit = commit.ID
		if p, unreadable := LoadPolicy(repo, commit); unreadable == nil {
			edits[i].Digest = p.digest
			edits[i].HasAdmins = len(p.Rules.Admins) > 0
		}
	}
	return edits, nil
}

// UnderSignersOf returns p with the signers and the admins of another policy.
func (p *Policy) UnderSignersOf(other *Policy) *Policy {
	mixed := &Policy{Rules: p.Rules, Commit: p.Commit, digest: p.digest}
	mixed.signers = other.signers
	mixed.Rules.Admins = other.Rules.Admins
	mixed.SignersCommit = other.Commit
	return mixed
}

// ReloadPolicy reads a policy again from its Commit and its SignersCommit.
func ReloadPolicy(repo *git.Repo, id, signersID objects.ID) (*Policy, error) {
	commit, err := repo.Resolve(string(id))
	if err != nil {
		return nil, err
	}
	p, err := LoadPolicy(repo, commit)
	if err != nil || signersID == "" {
		return p, err
	}
	signing, err := ReloadPolicy(repo, signersID, "")
	if err != nil {
		return nil, err
	}
	return p.UnderSignersOf(signing), nil
}
