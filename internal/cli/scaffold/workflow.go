package scaffold

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"example.com/git-pncc/internal/git"
)

// A Forge is a kind of CI that has a workflow.
type Forge string

// The forges. Gitea Actions reads GitHub's workflow.
const (
	GitHub Forge = "github"
	GitLab Forge = "gitlab"
)

const (
	githubFile = ".github/workflows/pncc.yml"
	gitlabFile = ".gitlab/pncc.yml"
	// GitLabMain is the one file that GitLab reads by itself.
	GitLabMain = ".gitlab-ci.yml"
)

var (
	//go:embed workflows/github.yml
	githubWorkflow string
	//go:embed workflows/gitlab.yml
	gitlabWorkflow string
	//go:embed workflows/gitlab-main.yml
	gitlabMain string
)

// A Workflow is the CI job in a work tree.
type Workflow struct {
	File string
	// Written lists the files that were not there before.
	Written []string
	// NeedsAddress is set until the user has said where the binary comes from.
	NeedsAddress bool
	// NeedsInclude is set if the user's own [GitLabMain] does not name File.
	NeedsInclude bool
	// NeedsStage is set while GitLab's job for what has landed is in a stage that starts no pipeline.
	NeedsStage bool
}

// EnsureWorkflow writes the forge's workflow if there is none. The default branch
// is the one whose pushes start it.
func EnsureWorkflow(repo *git.Repo, forge Forge, defaultBranch string) (Workflow, error) {
	top, err := openTop(repo)
	if err != nil {
		return Workflow{}, err
	}
	defer top.Close()
	w := Workflow{File: gitlabFile}
	var content string
	if forge == GitHub {
		w.File = githubFile
		content = strings.Replace(githubWorkflow, "DEFAULT_BRANCH", branchFilter(defaultBranch), 1)
	} else {
		theirs, _ := top.ReadFile(GitLabMain) // If it cannot be read, ensure says so.
		content = strings.Replace(gitlabWorkflow, "LANDING_STAGE", strconv.Quote(landingStage(theirs)), 1)
	}
	if content, err = w.ensure(repo, top, w.File, content); err != nil {
		return w, err
	}
	w.NeedsAddress = strings.Contains(content, `PNCC_URL: ""`)
	if forge == GitLab {
		w.NeedsStage = strings.Contains(content, "stage: "+strconv.Quote(lastStage))
		content, err = w.ensure(repo, top, GitLabMain, gitlabMain)
		w.NeedsInclude = !strings.Contains(content, gitlabFile)
	}
	return w, err
}

// ensure writes a file if it is absent, and returns what it holds.
func (w *Workflow) ensure(repo *git.Repo, top *os.Root, name, content string) (string, error) {
	present, err := top.ReadFile(name)
	if err == nil {
		return string(present), nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return "", unreadable(name, err)
	}
	if err := checkNotDeleted(repo, name); err != nil {
		return "", err
	}
	w.Written = append(w.Written, name)
	return content, writeFile(top, name, os.O_CREATE|os.O_EXCL, content)
}

// branchFilter is a YAML string with the pattern that matches this branch alone.
func branchFilter(branch string) string {
	return "'" + strings.NewReplacer("'", "''", "+", `\+`, "!", `\!`).Replace(branch) + "'"
}
