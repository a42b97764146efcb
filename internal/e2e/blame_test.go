package e2e

import (
	"strings"
	"testing"
)

func TestBlameOnATerminal(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	for _, persona := range []string{"coder", "helper"} {
		repo.pncc("run", "--persona", persona, "--", "sh", "-c", "echo a line >>code").exits(0)
	}
	wide := onTerminal(repo, 200, "blame", "code")
	if !strings.Contains(wide, "\x1b[36mcoder\x1b[m") || !strings.Contains(wide, "\x1b[32mhelper\x1b[m") || !strings.Contains(wide, "dev@example.com") {
		t.Errorf("want each persona in a colour, and the human, but got %q", wide)
	}
	narrow := onTerminal(repo.with("NO_COLOR=1"), 80, "blame", "code")
	if strings.Contains(narrow, "\x1b") || strings.Contains(narrow, "-") || !strings.Contains(narrow, "coder") {
		t.Errorf("want the persona without colour or session, but got %q", narrow)
	}
}
