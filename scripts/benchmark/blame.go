package main

import (
	"fmt"
	"log"
	"strings"
)

// blame reads 2,000 lines from 200 commits, each with a capture that the real
// hooks have made, where they were made and after a rebase.
func blame(b bench) {
	const sessions = 100_000
	stored := b.withSessions(sessions)
	r := b.kept(fmt.Sprint("blame-", sessions), func(r repo) {
		r.run("cp", "-R", string(stored)+"/.", ".")
		r.sh(`git config gc.auto 0
			echo 'version = 2' >.pncc.toml && : >blamed.txt && git add -A && git commit -qm Policy && git tag base
			git pncc init --agent claude
			event() {
				printf '{"session_id": "one", "hook_event_name": "%s", "tool_name": "Bash", "tool_use_id": "1"}' "$1" |
					git pncc hooks run agent claude
			}
			for commit in $(seq 200); do
				seq -f "	total += byHand($commit, %g)" 2 >>blamed.txt
				event PreToolUse
				seq -f "	total += compute($commit, %g)" 8 >>blamed.txt
				event PostToolUse
				git commit -qam "Commit $commit"
			done
			git pncc hooks uninstall
			git switch -qc rebased base && echo '// A heading.' >blamed.txt && git commit -qam Heading
			git rev-list --reverse base..main | while read -r commit; do
				{ echo '// A heading.' && git show "$commit:blamed.txt"; } >blamed.txt && git commit -qa -C "$commit"
			done
			git switch -q main && git gc -q --prune=now`)
	})
	compare := func(branch, how string, limit float64) {
		ours := []string{"git", "pncc", "blame", "--rev", branch, "blamed.txt"}
		if found := strings.Count(r.output(ours...), "claude "); found != 1600 {
			log.Fatalf("blame gives the agent %d lines on %s, and not 1600", found, branch)
		}
		t := interleave(21, r.trial(ours...), r.trial("git", "blame", branch, "--", "blamed.txt"))
		row("`blame`, 2,000 lines from 200 commits"+how+", 100,000 sessions", "`git blame`", t[0], t[1], limit)
	}
	compare("main", "", 3)
	compare("rebased", ", rebased", 0)
}
