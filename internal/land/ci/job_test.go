package ci

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDetect(t *testing.T) {
	const (
		gitlab  = "GITLAB_CI=true CI_COMMIT_SHA=c1 CI_PROJECT_ID=1 "
		request = gitlab + "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main CI_MERGE_REQUEST_PROJECT_ID=1 CI_MERGE_REQUEST_SOURCE_PROJECT_ID=1 "
		fork    = request + "CI_PROJECT_ID=2 CI_MERGE_REQUEST_SOURCE_PROJECT_ID=2 CI_DEFAULT_BRANCH=theirs CI_REPOSITORY_URL=https://job:token@a.test/f.git "
		base    = `"base": {"ref": "main", "repo": {"full_name": "a/p"}}`
		main    = "refs/heads/main"
	)
	for name, c := range map[string]struct {
		env, event string
		want       Job
	}{
		"no CI": {},
		"a tag": {"GITHUB_ACTIONS=true GITHUB_EVENT_NAME=push GITHUB_SHA=c1 GITHUB_REF=refs/tags/v1", `{"before": "0000", "after": "7a9"}`,
			Job{Event: Push, Tip: "c1", Ref: "refs/tags/v1"}},
		"a timer": {"GITHUB_ACTIONS=true GITHUB_EVENT_NAME=schedule GITHUB_SHA=c1 GITHUB_REF=" + main, `{}`,
			Job{Event: Manual, Tip: "c1", Ref: main}},
		"a deleted fork, with the target's secrets": {"GITHUB_ACTIONS=true GITHUB_EVENT_NAME=pull_request_target GITHUB_SHA=c1",
			`{"pull_request": {"head": {"sha": "c2", "repo": null}, ` + base + `}}`,
			Job{Event: PullRequest, Tip: "c2", Ref: main, Fork: true, HasSecrets: true}},
		"a reader's pull request on Gitea": {"GITEA_ACTIONS=true GITHUB_EVENT_NAME=pull_request",
			`{"pull_request": {"head": {"sha": "c2", "ref": "refs/pull/1/head", "repo": {"full_name": "a/p"}}, ` + base + `}}`,
			Job{Event: PullRequest, Tip: "c2", Ref: main, Fork: true}},
		"GitLab's push": {gitlab + "CI_PIPELINE_SOURCE=push CI_COMMIT_BRANCH=main CI_COMMIT_BEFORE_SHA=c0", "",
			Job{Event: Push, Tip: "c1", Ref: main, Before: "c0"}},
		"GitLab's manual run": {gitlab + "CI_PIPELINE_SOURCE=web CI_COMMIT_TAG=v1 CI_COMMIT_BEFORE_SHA=0000", "",
			Job{Event: Manual, Tip: "c1", Ref: "refs/tags/v1"}},
		"a merge request": {request, "", Job{Event: PullRequest, Tip: "c1", Ref: main}},
		"merged results":  {request + "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=c2", "", Job{Event: PullRequest, Tip: "c2", Ref: main}},
		"a merge train": {request + "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=c2 CI_MERGE_REQUEST_EVENT_TYPE=merge_train", "",
			Job{Event: MergeQueue, Tip: "c1", Ref: main}},
		"a pipeline in a fork": {fork + "CI_MERGE_REQUEST_PROJECT_URL=https://a.test/p", "",
			Job{Event: PullRequest, Tip: "c1", Ref: main, Fork: true, Upstream: "https://job:token@a.test/p.git"}},
		"the login stays with its server": {fork + "CI_MERGE_REQUEST_PROJECT_URL=https://b.test/p", "",
			Job{Event: PullRequest, Tip: "c1", Ref: main, Fork: true, Upstream: "https://b.test/p.git"}},
	} {
		t.Run(name, func(t *testing.T) {
			env := map[string]string{"GITHUB_EVENT_PATH": filepath.Join(t.TempDir(), "event.json")}
			if err := os.WriteFile(env["GITHUB_EVENT_PATH"], []byte(c.event), 0o666); err != nil {
				t.Fatal(err)
			}
			for variable := range strings.FieldsSeq(c.env) {
				key, value, _ := strings.Cut(variable, "=")
				env[key] = value
			}
			if got, err := Detect(func(key string) string { return env[key] }); err != nil || got != c.want {
				t.Errorf("got %+v, %v; want %+v", got, err, c.want)
			}
		})
	}
}
