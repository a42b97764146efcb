package session

import (
	"strings"
	"testing"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

func TestWhyUnclosed(t *testing.T) {
	for name, c := range map[string]struct {
		kind        objects.Kind
		receipt     *objects.Receipt
		cause, want objects.Code
		advice      string
		next        string
	}{
		"dirty tree":     {objects.Run, nil, objects.DirtyWorktree, objects.ClosureUnproven, "", "git pncc checkpoint"},
		"own advice":     {objects.Publish, nil, objects.GitFailed, objects.ClosureUnproven, "publish", "publish"},
		"refused commit": {objects.Run, nil, objects.CheckpointFailed, objects.CheckpointFailed, "", "the cause's"},
		"full disk":      {objects.Run, nil, objects.WriteFailed, objects.ClosureUnproven, "", "free some space"},
		"check, full":    {objects.Check, nil, objects.WriteFailed, objects.ClosureUnproven, "", "the cause's"},
		"has receipt":    {objects.Run, new(objects.Receipt), objects.WriteFailed, objects.WriteFailed, "", "mend that"},
	} {
		saved := &verify.Session{
			ID: "s", Request: &objects.Request{Kind: c.kind}, Receipt: c.receipt,
			Journal: verify.Journal{{Type: objects.OrganSucceeded}},
		}
		cause := objects.Refuse(c.cause, "why").With("detail").About("file").Then("the cause's")
		got := whyUnclosed(saved, cause, c.advice)
		if got.Code != c.want || !strings.HasPrefix(got.Next, c.next) {
			t.Errorf("%s: got %s and %q", name, got.Code, got.Next)
		}
		if got.Detail != "detail" || len(got.Paths()) != 1 {
			t.Errorf("%s: the detail or the paths are lost", name)
		}
	}
}
