package e2e

import (
	"strings"
	"testing"
)

func TestRunStoresNoCanary(t *testing.T) {
	t.Parallel()
	const canary = "canary-5f1c9e"
	for name, c := range map[string]struct {
		flags, end string
		exit       int
	}{
		"failure":             {"", "exit 3", 3},
		"failure, asked":      {"--keep-output", "exit 3", 3},
		"failure, unproven":   {"", "touch new; exit 3", 3},
		"failure, isolated":   {"--isolate", "touch new; exit 3", 3},
		"success, checkpoint": {"", "touch new", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := newRepo(t).with("SECRET=" + canary)
			repo.write("../input", canary)
			repo.write("../job", count+`; cat; echo "$1" >&2; echo "$SECRET" >"$PNCC_RESULT"; `+c.end)
			line := `echo "$SECRET" | git pncc run --env SECRET --input "$WORK/input" ` + c.flags + ` -- sh "$WORK/job" "$SECRET"`
			if first := repo.command("sh", "-c", line).start().wait().exits(c.exit).says(canary); first.stdout != canary+"\n" {
				t.Fatalf("the command did not get its input: %v", first)
			}
			again := repo.command("sh", "-c", line).start().wait()
			repo.ran(1)
			stored := repo.sh(`git cat-file --batch-all-objects --batch; find .git "$TMPDIR" -print -type f -exec cat {} +`)
			if !strings.Contains(stored, "pncc.request/1") || strings.Contains(stored+again.stdout+again.stderr, canary) {
				t.Fatal("the canary is stored, or the session is not")
			}
		})
	}
}

func TestRunReplayWritesNothing(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	// The inode shows a file that was replaced by its like.
	const state = `find .git -type f -exec ls -i {} + -exec cksum {} + | sort`
	for script, exit := range map[string]int{count + "; echo out; touch new": 0, count + "; exit 3": 3} {
		args := []string{"run", "--json", "--keep-output", "--", "sh", "-c", script}
		first := repo.pncc(args...).exits(exit)
		before := repo.sh(state)
		repo.pncc(args...).exits(exit).has("replayed=true", "receipt="+first.field("receipt"), "code="+first.field("code"))
		repo.pncc("inspect", first.field("session")).exits(0)
		if after := repo.sh(state); after != before {
			t.Fatalf("before the replay:\n%s\nafter it:\n%s", before, after)
		}
	}
	repo.ran(2)
}
