package ci

import (
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/git-pncc/objects"
)

// A payload is what we read of an event of GitHub Actions. Gitea's has the same shape.
type payload struct {
	Before     string `json:"before"`
	Deleted    bool   `json:"deleted"`
	Repository struct {
		DefaultBranch string `json:"default_branch"`
	} `json:"repository"`
	PullRequest *struct {
		Head side `json:"head"`
		Base side `json:"base"`
	} `json:"pull_request"`
	MergeGroup *struct {
		HeadSHA string `json:"head_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
}

// A side is the source or the target of a pull request.
type side struct {
	Ref  string `json:"ref"`
	SHA  string `json:"sha"`
	Repo struct {
		FullName string `json:"full_name"`
	} `json:"repo"`
}

func fromActions(getenv func(string) string) (Job, error) {
	event, err := readPayload(getenv("GITHUB_EVENT_PATH"))
	if err != nil {
		return Job{}, objects.Refuse(objects.InputUnreadable, "the event in GITHUB_EVENT_PATH cannot be read: %w", err).
			Then("give this step the runner's own GITHUB_EVENT_PATH, and the file that it names")
	}
	job := Job{
		Tip:           commitID(getenv("GITHUB_SHA")),
		Ref:           getenv("GITHUB_REF"),
		DefaultBranch: branchRef(event.Repository.DefaultBranch),
		Actor:         getenv("GITHUB_ACTOR"),
		Summary:       getenv("GITHUB_STEP_SUMMARY"),
	}
	switch name := getenv("GITHUB_EVENT_NAME"); {
	case event.PullRequest != nil: // pull_request_target and the reviews have one too.
		job.Event = PullRequest
		job.Tip = commitID(event.PullRequest.Head.SHA)
		job.Ref = branchRef(event.PullRequest.Base.Ref)
		job.Fork = isForeign(event.PullRequest.Head, event.PullRequest.Base)
		job.HasSecrets = name == "pull_request_target"
	case event.MergeGroup != nil:
		job.Event = MergeQueue
		job.Tip = commitID(event.MergeGroup.HeadSHA)
		job.Ref = event.MergeGroup.BaseRef
	case name == "push" && event.Deleted:
		job.Event = Deletion
	case name == "push" || name == "release":
		job.Event = Push
		job.Before = commitID(event.Before)
	case name == "workflow_dispatch" || name == "schedule":
		job.Event = Manual
	}
	return job, nil
}

func readPayload(path string) (event payload, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		// A commit's message is in there, and may have any bytes.
		err = json.Unmarshal(data, &event, jsontext.AllowInvalidUTF8(true))
	}
	return event, err
}

// isForeign reports whether a pull request's source is no branch of the project.
// A deleted fork has no name, and Gitea lets readers open one with no branch at all.
func isForeign(head, base side) bool {
	return head.Repo.FullName == "" || head.Repo.FullName != base.Repo.FullName ||
		strings.HasPrefix(head.Ref, "refs/pull/")
}
