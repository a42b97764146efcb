package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// capture times the hooks of an interactive agent, and a commit that gets a capture.
func capture(b bench) {
	large := b.project(50_000)
	t := interleave(21, large.status(), large.toolCall("Bash"), large.toolCall("Edit"))
	large.sh("git checkout -q . && git pncc forget --older-than 0s")
	large.settle()
	row("Both hooks around a shell call, 50,000 files", statusName, t[1], t[0], 5)
	row("Both hooks around the edit of one file, 50,000 files", statusName, t[2], t[0], 1)

	plain, hooked := b.project(100), b.scratch("captured")
	hooked.fill(100)
	hooked.sh("echo 'version = 2' >.pncc.toml && git commit -qam Policy && git pncc init --agent claude")
	edit := hooked.toolCall("Edit")
	commit := func() time.Duration {
		edit()
		return hooked.run("git", "commit", "-qam", "Work")
	}
	t = interleave(51, commit, plain.firstRun())
	if persona := hooked.output("git", "pncc", "log", "-n", "1", "--kind", "capture"); !strings.Contains(persona, "claude") {
		log.Fatal("the commits got no capture")
	}
	row("A commit with a capture, 100 files", "a first `run` of a no-op", t[0], t[1], 2)

	t = interleave(5, b.capturedFiles(4000), b.capturedFiles(400))
	row("An agent's command that changes 4,000 files of one folder, and their commit", "400 files", t[0], t[1], 12)
}

// capturedFiles has a command add a line to each of so many files, and times its hooks and the commit.
func (b bench) capturedFiles(count int) trial {
	r := b.scratch(fmt.Sprint("captured-", count))
	r.sh(fmt.Sprintf(`git init -q && git config gc.auto 0 && git pncc hooks install --agent other
		for n in $(seq %d); do echo "file $n" >f$n; done; git add -A && git commit -qm Start`, count))
	return func() time.Duration {
		command := fmt.Sprintf("for file in f*; do echo line %s >>$file; done", unique())
		hook := func(event string) time.Duration {
			const send = `printf '{"agent": "a", "conversation": "1", "event": "%s", "call": "1", "command": "%s"}' \
				"$@" | git pncc hooks run agent`
			return r.run("sh", "-c", send, "sh", event, command)
		}
		before := hook("before_tool")
		r.sh(command)
		return before + hook("after_tool") + r.run("git", "commit", "-qam", "Work")
	}
}

// toolCall has a tool replace its last line in a file, and times the two hooks around that.
func (r repo) toolCall(tool string) trial {
	path := filepath.Join(string(r), "src/000/00042.txt")
	original, err := os.ReadFile(path)
	must(err)
	return func() time.Duration {
		line := "the agent's line " + unique()
		hook := func(event string) time.Duration {
			cmd, _ := r.command("git", "pncc", "hooks", "run", "agent", "claude")
			cmd.Stdin = strings.NewReader(fmt.Sprintf(
				`{"session_id": "bench", "hook_event_name": %q, "tool_name": %q, `+
					`"tool_input": {"file_path": %q, "new_string": %[4]q, "command": %[4]q}}`,
				event, tool, path, line))
			start := time.Now()
			must(cmd.Run())
			return time.Since(start)
		}
		before := hook("PreToolUse")
		must(os.WriteFile(path, fmt.Appendln(original, line), 0o666))
		return before + hook("PostToolUse")
	}
}
