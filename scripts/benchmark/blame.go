package main

import (
	"fmt"
	"log"
	"strings"

	agentcapture "example.com/git-pncc/internal/agent/capture"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// blame reads 2,000 lines from 200 commits, each with a capture that the real hooks have
// made: where they were made, after a rebase, and after one under new messages.
func blame(b bench) {
	const sessions = 100_000
	stored := b.withSessions(sessions)
	r := b.kept(fmt.Sprint("blamed-", sessions), func(r repo) {
		r.run("cp", "-R", string(stored)+"/.", ".")
		r.sh(`git config gc.auto 0
			: >blamed.txt && git add -A && git commit -qm Empty && git tag base
			git pncc hooks install --agent other
			event() {
				printf '{"agent": "claude", "conversation": "one", "event": "%s", "call": "1", %s}' "$1" \
					'"files": ["blamed.txt"], "text": "compute"' | git pncc hooks run agent
			}
			for commit in $(seq 200); do
				seq -f "	total += byHand($commit, %g)" 2 >>blamed.txt
				event before_tool
				seq -f "	total += compute($commit, %g)" 8 >>blamed.txt
				event after_tool
				git commit -qam "Commit $commit"
			done
			git pncc hooks uninstall`)
		r.sendAsBranch("main", "base")
		r.sh(`rebase() {
				git switch -qc "$1" base && echo '// A heading.' >blamed.txt && git commit -qam Heading
				git rev-list --reverse base..main | while read -r commit; do
					{ echo '// A heading.' && git show "$commit:blamed.txt"; } >blamed.txt
					git commit -qa "$2" "$commit"
				done
			}
			rebase rebased -C && rebase reworded -m
			git switch -q main && git gc -q --prune=now && rm -r .git/pncc/patches`)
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
	compare("rebased", ", rebased", 3)
	compare("reworded", ", rebased under new messages", 6)
}

// sendAsBranch enters in the ledger what the push of a pull request would, without a remote to copy the ledger to.
func (r repo) sendAsBranch(tip, target string) {
	id := func(rev string) objects.ID { return objects.ID(strings.TrimSpace(r.output("git", "rev-parse", rev))) }
	store, err := refs.Open(string(r))
	must(err)
	defer store.Close()
	parcel, err := agentcapture.Pack(store, agentcapture.Push{
		Tips: git.Refs{"refs/heads/topic": id(tip)}, Theirs: git.Refs{"refs/heads/main": id(target)},
		Known: []objects.ID{id(target)},
	})
	must(err)
	must(parcel.Send(func(_ string, cause error) { must(cause) }))
}
