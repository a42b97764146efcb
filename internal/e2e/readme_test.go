package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestReadmeTranscript(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(filepath.Join(projectDir, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, transcript, _ := strings.Cut(string(readme), "```console\n$ ")
	transcript, _, _ = strings.Cut(transcript, "```")
	steps := strings.Split(transcript, "\n$ ")
	if len(steps) < 2 {
		t.Fatal("the README has no transcript")
	}
	repo, ids := newRepo(t), regexp.MustCompile(`\b[0-9a-f]{8,}\b`)
	for _, step := range steps {
		command, want, _ := strings.Cut(step, "\n")
		got := repo.sh(command + " 2>&1 || true")
		if ids.ReplaceAllString(got, "ID") != ids.ReplaceAllString(strings.TrimSpace(want), "ID") {
			t.Errorf("%s printed:\n%s\nThe README says:\n%s", command, got, want)
		}
	}
}
