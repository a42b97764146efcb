package e2e

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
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

func TestManualLinks(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob(filepath.Join(projectDir, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	links := regexp.MustCompile(`\]\(([^():#]*)(?:#([^()]+))?\)`)
	for _, page := range append(pages, filepath.Join(projectDir, "README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range links.FindAllStringSubmatch(string(text), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))))
			if err != nil && !errors.Is(err, syscall.EISDIR) || link[2] != "" && !slices.Contains(anchors(target), link[2]) {
				t.Errorf("%s has a dead link: %s", page, link[0])
			}
		}
	}
}

// anchors names a page's headings as forges do.
func anchors(page []byte) (names []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(heading[1])), ""), " ", "-"))
	}
	return names
}
