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

func TestReadmeTranscripts(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(filepath.Join(projectDir, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	var steps []string
	for _, block := range regexp.MustCompile("(?s)```console\n\\$ (.*?)```").FindAllSubmatch(readme, -1) {
		steps = append(steps, strings.Split(string(block[1]), "\n$ ")...)
	}
	if len(steps) < 2 {
		t.Fatal("the README has no transcript")
	}
	world := newWorld(t)
	world.sh(`"$PROJECT/scripts/demo-project" .`)
	for _, step := range steps {
		command, want, _ := strings.Cut(step, "\n")
		got := world.at("project").sh(`PATH=$WORK/bin:$PATH; { ` + command + "; } 2>&1")
		if withoutChance(got) != withoutChance(want) {
			t.Errorf("%s printed:\n%s\nThe README says:\n%s", command, got, want)
		}
	}
}

// withoutChance removes from a transcript its ids, its times, and the widths that follow from them.
func withoutChance(transcript string) string {
	chance := regexp.MustCompile(`\b([0-9a-f]{8,}|[0-9.]+m?s)\b`)
	return strings.Join(strings.Fields(chance.ReplaceAllString(transcript, "?")), " ")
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
