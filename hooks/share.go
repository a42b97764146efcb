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
	if len(problems) == 0 || !u.movesBranch() || isThere {
		return
	}
	last := &problems[len(problems)-1]
	ofTheGate := []objects.Code{
		objects.CheckMissing, objects.CheckFailed, objects.UntrustedReceipt, objects.ApprovalMissing,
		objects.ToolMismatch, objects.PolicyInvalid, objects.DependencyUnmet,
	}
	if !slices.Contains(ofTheGate, last.Code) {
		return
	}
	ref, exists := receiver.OpenBranch(repo, u.New.Short())
	if !exists {
		return
	}
	advice := "to let others fetch the commit: git push " + text.Shell(remote) + " " + text.Shell(u.New.Short()+":"+ref)
	if last.Next != "" {
		advice = last.Next + "; " + advice
	}
	last.Refusal = last.Then("%s", advice)
}
