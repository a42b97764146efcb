package ci

import (
	"cmp"
	"net/url"

	"example.com/git-pncc/internal/git"
)

func fromGitLab(getenv func(string) string) Job {
	job := Job{
		Tip:           commitID(getenv("CI_COMMIT_SHA")),
		Ref:           branchRef(getenv("CI_COMMIT_BRANCH")),
		DefaultBranch: branchRef(getenv("CI_DEFAULT_BRANCH")),
		Actor:         getenv("GITLAB_USER_EMAIL"),
	}
	if tag := getenv("CI_COMMIT_TAG"); tag != "" {
		job.Ref = git.TagPrefix + tag
	}
	switch source := getenv("CI_PIPELINE_SOURCE"); {
	case getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME") != "":
		job.readMergeRequest(getenv)
	case source == "external_pull_request_event":
		// Its target is in another repository, so the user must name the base.
		source := getenv("CI_EXTERNAL_PULL_REQUEST_SOURCE_REPOSITORY")
		job.Fork = source != getenv("CI_EXTERNAL_PULL_REQUEST_TARGET_REPOSITORY")
	case source == "schedule" || source == "web":
		job.Event = Manual
	default:
		// A child pipeline has the commits of its parent's push, under another source.
		job.Before = commitID(getenv("CI_COMMIT_BEFORE_SHA"))
		job.Event = Manual
		if source == "push" || job.Before != "" {
			job.Event = Push
		}
	}
	return job
}

func (j *Job) readMergeRequest(getenv func(string) string) {
	j.Ref = branchRef(getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"))
	j.Event = MergeQueue
	if getenv("CI_MERGE_REQUEST_EVENT_TYPE") != "merge_train" {
		j.Event = PullRequest
		// This is set only where CI_COMMIT_SHA is a trial merge.
		j.Tip = cmp.Or(commitID(getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")), j.Tip)
	}
	project := getenv("CI_MERGE_REQUEST_PROJECT_ID")
	j.Fork = project == "" || project != getenv("CI_MERGE_REQUEST_SOURCE_PROJECT_ID")
	// A fork's pipeline runs in the fork, unless a member of the project starts it.
	if project != "" && project != getenv("CI_PROJECT_ID") {
		j.Upstream = withLoginOf(getenv("CI_REPOSITORY_URL"), getenv("CI_MERGE_REQUEST_PROJECT_URL")+".git")
		j.DefaultBranch = ""
	}
}

// withLoginOf gives an address the job's own login, if both are on one server.
func withLoginOf(own, address string) string {
	from, fromErr := url.Parse(own)
	to, toErr := url.Parse(address)
	if fromErr != nil || toErr != nil || from.User == nil || from.Scheme != to.Scheme || from.Host != to.Host {
		return address
	}
	to.User = from.User
	return to.String()
}
