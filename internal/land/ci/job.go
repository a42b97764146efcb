// Package ci is the CI job. It reads what the job is about from the variables of
// GitHub Actions, Gitea Actions or GitLab CI, fetches the commits and the receipts
// that the gate needs, and decides which passes the job takes on trust.
//
// Package gate decides what the change needs, and package supply runs the checks.
package ci

import (
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// An Event is what started a job.
type Event string

// The events. A job's is empty outside CI, and for one that names no change.
const (
	PullRequest Event = "pull request"
	MergeQueue  Event = "merge queue"
	Push        Event = "push"
	// Manual is a run that a person or a timer started for a branch or a tag.
	Manual Event = "run"
	// Deletion is a push that removed its branch or tag.
	Deletion Event = "deletion"
)

// A Job is what a forge says about one run.
type Job struct {
	Event Event
	// Tip is the change's last commit. For a pull request that is its own, and not
	// the forge's trial merge, which may be out of date.
	Tip objects.ID
	// Ref is the full name of the branch or tag that the change is for.
	Ref string
	// Before is where Ref stood before a push. It is empty for a first push.
	Before objects.ID
	// DefaultBranch is a full name, or empty if the forge does not say.
	DefaultBranch string
	// Fork is set if the change comes from someone who may not push to the project.
	Fork bool
	// HasSecrets is set if the forge gives the job the project's secrets, even for a fork.
	HasSecrets bool
	// Upstream is the project's address, if the clone is one of the fork.
	Upstream string
	// Actor is who started the job.
	Actor string
	// Summary is the file whose Markdown the forge shows, if it has one.
	Summary string
	// InCI is set by the variable CI. Only then do receipts say that a job made them.
	InCI bool
}

// Detect reads the job from the environment. Outside CI it returns the zero job.
func Detect(getenv func(string) string) (job Job, err error) {
	switch {
	case getenv("GITHUB_ACTIONS") == "true" || getenv("GITEA_ACTIONS") == "true":
		job, err = fromActions(getenv)
	case getenv("GITLAB_CI") == "true":
		job = fromGitLab(getenv)
	}
	job.InCI = isSet(getenv("CI"))
	return job, err
}

// isSet reads the variable CI, which people set to false on their own machines to steer other tools.
func isSet(value string) bool {
	truth, isBool := git.ParseBool(value)
	return value != "" && (truth || !isBool)
}

// lands reports whether the job is for content that lands, or has just landed.
func (j Job) lands(defaultBranch string) bool {
	isFinal := j.Ref == defaultBranch || strings.HasPrefix(j.Ref, git.TagPrefix)
	return j.Event == MergeQueue || j.Event == Push && isFinal
}

// Validate refuses a job that lacks what its event should have brought.
func (j Job) Validate() error {
	const next = "name the trusted commit: git pncc ci --base REV"
	switch {
	case j.Event == "":
		return objects.Refuse(objects.BadUsage, "this is no pull request, merge queue, push, "+
			"or manual or scheduled run of GitHub Actions, Gitea Actions or GitLab CI").Then(next)
	case !j.Tip.Valid():
		return objects.Refuse(objects.BadUsage, "the forge gives %q as the commit of this %s", j.Tip, j.Event).
			Then(next)
	case j.Before != "" && !j.Before.Valid():
		return objects.Refuse(objects.BadUsage, "the forge gives %q as the commit before this push", j.Before).
			Then(next)
	case !strings.HasPrefix(j.Ref, git.BranchPrefix) && !strings.HasPrefix(j.Ref, git.TagPrefix):
		return objects.Refuse(objects.BadUsage, "the forge gives %q as the branch of this %s", j.Ref, j.Event).
			Then(next)
	}
	return nil
}

// commitID reads a forge's commit, where all zeros stand for none.
func commitID(value string) objects.ID {
	if strings.Trim(value, "0") == "" {
		return ""
	}
	return objects.ID(value)
}

// branchRef gives a branch's full name, and "" for no name.
func branchRef(name string) string {
	if name == "" {
		return ""
	}
	return git.BranchPrefix + name
}
