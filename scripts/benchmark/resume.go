package main

import "time"

// resume shows the worst case of the search for a conversation's earlier usage.
// A wrapper gets the deepest search, and a new id is never found.
func resume(b bench) {
	r := b.withSessions(100_000)
	wrapper := func() time.Duration {
		const events = `printf '{"type":"thread.started","thread_id":"%s"}\n{"type":"turn.completed","usage":{"input_tokens":1}}\n' "$0"`
		return r.run("git", "pncc", "run", "--id", unique(), "--agent", "codex", "--", "sh", "-c", events, unique())
	}
	t := interleave(11, wrapper, r.firstRun())
	row("First run that searches in vain for a conversation, 100,000 sessions", "a first run", t[0], t[1], 0)
}
