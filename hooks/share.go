package hooks

import (
	"maps"
	"slices"

	"example.com/git-pncc/internal/gate"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// adviseOpenBranch adds to the last problem of a refused update where the commit can
// go instead. Whoever must check or approve it has to be able to fetch it first.
func (u update) adviseOpenBranch(repo *git.Repo, receiver gate.Receiver, remote string, problems []verify.Finding) {
	isThere := slices.Contains(slices.Collect(maps.Values(receiver.Refs)), u.New)
	othersCanHelp := func(f verify.Finding) bool {
		codes := []objects.Code{objects.CheckMissing, objects.CheckFailed, objects.UntrustedReceipt, objects.ApprovalMissing, objects.ToolMismatch}
		return slices.Contains(codes, f.Code)
	}
	if !slices.ContainsFunc(problems, othersCanHelp) || !u.movesBranch() || isThere {
		return
	}
	ref, exists := receiver.OpenBranch(repo, u.New.Short())
	if !exists {
		return
	}
	last := &problems[len(problems)-1]
	advice := "to let others fetch the commit: git push " + text.Shell(remote) + " " + text.Shell(u.New.Short()+":"+ref)
	if last.Next != "" {
		advice = last.Next + "; " + advice
	}
	last.Refusal = last.Then("%s", advice)
}
