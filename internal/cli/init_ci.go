package cli

import (
	"cmp"
	"strings"

	"example.com/git-pncc/internal/cli/scaffold"
	"example.com/git-pncc/internal/git"
)

// workflowOptions are the flag of init that writes a CI job.
type workflowOptions struct{ forge string }

func (o *workflowOptions) flag() *option {
	return stringFlag(&o.forge, "ci", "write a CI job for `FORGE`: github, which Gitea reads too, or gitlab").
		offers(string(scaffold.GitHub), string(scaffold.GitLab))
}

func (o *workflowOptions) validate(c *call) error {
	switch scaffold.Forge(o.forge) {
	case "", scaffold.GitHub, scaffold.GitLab:
		return nil
	}
	return c.usage("--ci takes github or gitlab, and not %q; in any other CI, run git pncc ci --base BRANCH", o.forge)
}

func (o *workflowOptions) write(c *call, done *initDocument) error {
	if o.forge == "" {
		return nil
	}
	branch, err := c.likelyDefaultBranch()
	if err != nil {
		return err
	}
	workflow, err := scaffold.EnsureWorkflow(c.repo, scaffold.Forge(o.forge), branch)
	if err != nil {
		return err
	}
	for _, file := range workflow.Written {
		done.wrote(file)
		c.say("wrote %s", file)
	}
	if len(workflow.Written) == 0 {
		c.say("%s is there already", workflow.File)
	}
	if workflow.NeedsAddress {
		done.Next = append(done.Next, "say where the binary comes from, under EDIT HERE in "+workflow.File)
	}
	if workflow.NeedsInclude {
		done.Next = append(done.Next, "add '- local: "+workflow.File+"' under 'include:' in "+scaffold.GitLabMain)
	}
	return nil
}

// likelyDefaultBranch is the remote's as last fetched, or else a local branch with
// a usual name, or else the current one.
func (c *call) likelyDefaultBranch() (string, error) {
	known, err := c.knownDefault("")
	if err != nil {
		return "", err
	}
	ref := known.DefaultBranch
	for _, usual := range []string{"refs/heads/main", "refs/heads/master"} {
		if _, exists := c.repo.Lookup(usual); exists {
			ref = cmp.Or(ref, usual)
		}
	}
	current, _ := c.repo.Branch() // A detached HEAD suggests none.
	return strings.TrimPrefix(cmp.Or(ref, current, "main"), git.BranchPrefix), nil
}
