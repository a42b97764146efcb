package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/git-pncc/objects"
)

func codexTurn(thread string, input int) string {
	return fmt.Sprintf(`{"type":"thread.started","thread_id":%q}`+"\n"+`{"type":"turn.completed",`+
		`"usage":{"input_tokens":%d}}`+"\n", thread, input)
}

func claudeTurn(run, total int, more string) string {
	return fmt.Sprintf(`{"type":"result","session_id":"a","usage":{"input_tokens":%d},`+
		`"modelUsage":{"m":{"inputTokens":%d}}%s}`, run, total, more)
}

// These outputs are model-written. The recorded conversations are played by the
// tests of the built binary.
func TestUsageOfOneRun(t *testing.T) {
	const sinceLast = `,"model_usage_since_last_result":{"m":{"inputTokens":700}}`
	for _, c := range []struct {
		name, command, stdout string
		// earlier is the input that the ledger has for the conversation "a", or -1.
		earlier, want int64
		searched      int
		warns         bool
	}{
		{"a first run", codexJSON, codexTurn("a", 1000), -1, 1000, shallowSearch, false},
		{"a resume", codexJSON + " resume a", codexTurn("a", 3000), 2000, 1000, deepSearch, false},
		{"a resume that the arguments hide", codexJSON, codexTurn("a", 3000), 2000, 1000, shallowSearch, false},
		{"a wrapper that resumes", "./ask", codexTurn("a", 3000), 2000, 1000, deepSearch, false},
		{"a wrapper that starts anew", "./ask", codexTurn("b", 3000), 2000, 3000, deepSearch, false},
		{"a wrapper's last agent", "./ask", codexTurn("b", 9000) + codexTurn("a", 3000), 2000, 1000, deepSearch, false},
		{"a long run", codexJSON + " resume --last", strings.Replace(codexTurn("a", 3000), "\n",
			strings.Repeat("\n", 4*blockSize), 1), 2000, 1000, deepSearch, false},
		{"after a first run that failed", codexJSON + " resume a", codexTurn("a", 3000), 0, 3000, deepSearch, false},
		{"begun outside", codexJSON + " resume a", codexTurn("a", 3000), -1, 0, deepSearch, true},
		{"totals that shrank", codexJSON + " resume a", codexTurn("a", 1000), 2000, 1000, deepSearch, false},
		{"totals that stood still", codexJSON + " resume a", codexTurn("a", 2000), 2000, 2000, deepSearch, false},
		{"a fork", codexJSON + " fork a", codexTurn("b", 3000), 2000, 1000, deepSearch, false},

		{"claude, a first run", claudeJSON + " --continue", claudeTurn(1000, 1000, ""), 500, 1000, 0, false},
		{"claude, subagents", claudeJSON + " --resume=a", claudeTurn(400, 3000, ""), 2000, 1000, deepSearch, false},
		{"claude, a failure at once", claudeJSON + " -c", claudeTurn(0, 2000, ""), 2000, 0, deepSearch, false},
		{"claude, begun outside", claudeJSON + " -r a", claudeTurn(400, 3000, ""), -1, 400, deepSearch, true},
		{"claude, totals that restarted", claudeJSON + " -r a", claudeTurn(2500, 3000, ""), 2000, 3000, deepSearch,
			false},
		{"claude, its own count", claudeJSON + " -r a", claudeTurn(400, 3000, sinceLast), 2000, 700, 0, false},
		{"claude, a later result", claudeJSON + " -r a", claudeTurn(400, 3000, sinceLast+`,"result_index":1`), 2000,
			1000, deepSearch, false},
		{"claude under sh -c", "sh -c ask", claudeTurn(400, 3000, ""), -1, 3000, deepSearch, false},
	} {
		name := Codex
		if strings.HasPrefix(c.name, "claude") {
			name = Claude
		}
		var searched int
		w := Watch(name, strings.Fields(c.command), false)
		w.Earlier = func(conversations []objects.Digest, limit int) *objects.Usage {
			searched = limit
			if c.earlier < 0 || !slices.Contains(conversations, objects.SumAgentSession("a")) {
				return nil
			}
			return &objects.Usage{InputTokens: c.earlier}
		}
		report := sample{stdout: []byte(c.stdout)}.play(w, 1<<16)
		got := cmp.Or(report.Usage, new(objects.Usage)).InputTokens
		if got != c.want || searched != c.searched || (report.Warning != "") != c.warns {
			t.Errorf("%s: %d tokens after a search of %d, with the warning %q", c.name, got, searched, report.Warning)
		}
	}
}

// "resume --last" starts a new thread if there is none to resume.
func TestThreadMadeDuringTheRunNeedsNoSearch(t *testing.T) {
	for command, want := range map[string]bool{" resume --last": true, " fork --last": false} {
		w := Watch(Auto, strings.Fields(codexJSON+command), false)
		made := fmt.Sprintf("%012x", time.Now().UnixMilli())
		thread := made[:8] + "-" + made[8:] + "-7000-8000-000000000000"
		report := sample{stdout: []byte(codexTurn(thread, 1000))}.play(w, 1000)
		if got := report.Usage != nil && report.Warning == ""; got != want {
			t.Errorf("%s: got %+v", command, report)
		}
	}
}

func TestTotalsOfARunThatReportedNone(t *testing.T) {
	const stopped = `{"type":"thread.started","thread_id":"a"}` + "\n"
	for command, zero := range map[string]bool{codexJSON: true, codexJSON + " resume a": false, "./ask": false} {
		got := sample{stdout: []byte(stopped), Exit: 124}.play(Watch(Codex, strings.Fields(command), false), 1000).Agent
		if got.AgentSession != objects.SumAgentSession("a") || (got.Totals != nil) != zero {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}

func TestModel(t *testing.T) {
	const two = `{"type":"result","usage":{"output_tokens":5},"modelUsage":{"x-opus-1":{"outputTokens":5},` +
		`"x-sonnet-1":{"outputTokens":90}}}`
	one := func(name, more string) string {
		return fmt.Sprintf(`{"type":"result","modelUsage":{%q:{"outputTokens":1%s}}}`, name, more)
	}
	for _, c := range []struct{ command, stdout, want string }{
		{claudeJSON, two, "x-sonnet-1"},
		{claudeJSON + " --model opus", two, "x-sonnet-1"},
		{claudeJSON + " --model opus --continue", two, "x-opus-1"},
		{claudeJSON, one("arn:aws:bedrock:r:123456789012:profile/p", `,"canonicalModel":"x-opus-1"`), "x-opus-1"},
		{claudeJSON, one("some free text", ""), ""},
		{claudeJSON, one(strings.Repeat("m", maxModelName+1), ""), ""},
		{"claude -p", one("quoted-in-an-answer", ""), ""},
		{codexJSON + " --model m", codexTurn("a", 1), ""},
	} {
		watcher := Watch(Auto, strings.Fields(c.command), false)
		got := sample{stdout: []byte(c.stdout), Exit: 1}.play(watcher, 1000).Agent.Model
		if got != c.want {
			t.Errorf("%s printed %s: got the model %q, want %q", c.command, c.stdout, got, c.want)
		}
	}
}
