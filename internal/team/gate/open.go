package gate

import (
	"maps"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// AdviseOpenBranch adds to the last problem of a refused commit where it can go
// instead. Whoever must check or approve it has to be able to fetch it first.
// The remote is the receiver's name, as the user would type it.
func (r Receiver) AdviseOpenBranch(repo *git.Repo, remote string, commit objects.ID, problems []verify.Finding) {
	isThere := slices.Contains(slices.Collect(maps.Values(r.Refs)), commit)
	if isThere || !slices.ContainsFunc(problems, othersCanHelp) {
		return
	}
	ruling, err := r.DefaultPolicy(repo)
	if err != nil {
		return
	}
	// The change that brings the first rules is asked less on its own open branch.
	if len(ruling.Rules.Branches) == 0 && !slices.ContainsFunc(problems, isMoreThanMissing) {
		if ruling, err = trustedPolicy(repo, commit); err != nil {
			return
		}
	}
	if ref, exists := r.openBranch(repo, ruling, commit.Short()); exists {
		problems[len(problems)-1].OfferBranch(remote, commit, ref)
	}
}

func othersCanHelp(f verify.Finding) bool {
	codes := []objects.Code{
		objects.CheckMissing, objects.CheckFailed, objects.UntrustedReceipt,
		objects.ApprovalMissing, objects.ToolMismatch,
	}
	return slices.Contains(codes, f.Code)
}

func isMoreThanMissing(f verify.Finding) bool { return f.Code != objects.CheckMissing }

// openBranch returns the full name of a branch that does not exist yet and whose
// rule requires no check, if it finds one. The label stands in for each wildcard.
func (r Receiver) openBranch(repo *git.Repo, ruling *verify.Policy, label string) (ref string, found bool) {
	fill := strings.NewReplacer("**", label, "*", label)
	for _, branches := range ruling.Rules.Branches {
		for _, pattern := range branches.Match {
			name := fill.Replace(pattern)
			rule, matched := ruling.Rules.RuleFor(name)
			if matched && len(rule.Require) == 0 && r.Refs[git.BranchPrefix+name] == "" && repo.ValidBranch(name) {
				return git.BranchPrefix + name, true
			}
		}
	}
	return "", false
}
