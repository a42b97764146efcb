package setup

import (
	"cmp"
	"strings"

	"example.com/git-pncc/internal/cli/scaffold"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/team/gate"
)

func (s *initializer) ensureWorkflow() error {
	branch, err := likelyDefaultBranch(s.repo)
	if err != nil {
		return err
	}
	workflow, err := scaffold.EnsureWorkflow(s.repo, s.Forge, branch)
	if err != nil {
		return err
	}
	for _, file := range workflow.Written {
		s.done.wrote(file)
		s.notice.Say("wrote %s", file)
	}
	if len(workflow.Written) == 0 {
		s.notice.Say("%s is there already", workflow.File)
	}
	if workflow.NeedsAddress {
		s.done.Next = append(s.done.Next, "say where the binary comes from, under EDIT HERE in "+workflow.File)
	}
	if workflow.NeedsInclude {
		s.done.Next = append(s.done.Next, "add '- local: "+workflow.File+"' under 'include:' in "+scaffold.GitLabMain)
	}
	if workflow.NeedsStage {
		s.done.Next = append(s.done.Next, "give the job pncc-landing one of your stages, in "+workflow.File)
	}
	if s.Forge == scaffold.GitLab && len(workflow.Written) > 0 {
		s.done.Next = append(s.done.Next, "add a weekly pipeline under Build > Pipeline schedules")
	}
	return nil
}

// likelyDefaultBranch is the remote's as last fetched, or else a local branch with
// a usual name, or else the current one.
func likelyDefaultBranch(repo *git.Repo) (string, error) {
	known, err := gate.LastKnown(repo, "")
	if err != nil {
		return "", err
	}
	ref := known.DefaultBranch
	for _, usual := range []string{"refs/heads/main", "refs/heads/master"} {
		if _, exists := repo.Lookup(usual); exists {
			ref = cmp.Or(ref, usual)
		}
	}
	current, _ := repo.Branch() // A detached HEAD suggests none.
	return strings.TrimPrefix(cmp.Or(ref, current, "main"), git.BranchPrefix), nil
}
