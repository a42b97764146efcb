package agent

import (
	"strings"
	"sync"
	"testing"

	"example.com/git-pncc/objects"
)

func TestParseName(t *testing.T) {
	for _, want := range []Name{Auto, Codex, Claude, Gemini, None} {
		if got, err := ParseName(string(want)); got != want || err != nil {
			t.Errorf("ParseName(%q) = %q, %v", want, got, err)
		}
	}
	for _, bad := range []string{"", "Codex", "aider\x1b[2J"} {
		_, err := ParseName(bad)
		r := objects.AsRefusal(err)
		if r == nil || r.Code != objects.BadUsage || strings.Contains(r.Cause, "\x1b") ||
			!strings.Contains(r.Next, "auto, codex, claude, gemini or none") {
			t.Errorf("ParseName(%q): %#v", bad, r)
		}
	}
}

func TestWhatIsWatched(t *testing.T) {
	for _, c := range []struct {
		name            Name
		command         string
		piped, terminal bool
	}{
		{Auto, "codex exec --json fix", true, true},
		{Auto, "/opt/bin/codex exec --experimental-json", true, true},
		{Auto, "codex", true, false},
		{Auto, "codex exec -- --json", true, false},
		{Auto, "claude -p fix --output-format json", true, true},
		{Auto, "claude -p fix --output-format=stream-json", true, true},
		{Auto, "claude --output-format json --output-format text", true, false},
		{Auto, "claude --output-format", true, false},
		{Auto, "claude json", true, false},
		{Auto, "gemini -o json", true, true},
		{Auto, "gemini -i fix", true, false},
		{Auto, "codex-helper --json", false, false},
		{Auto, "auto", false, false},
		{Auto, "", false, false},
		{None, "codex exec --json", false, false},
		{Codex, "npx codex exec --json", true, true},
		{Claude, "./agent.sh", true, false},
	} {
		argv := strings.Fields(c.command)
		piped, terminal := Watch(c.name, argv, false) != nil, Watch(c.name, argv, true) != nil
		if piped != c.piped || terminal != c.terminal {
			t.Errorf("--agent %s -- %s: watched on a pipe %t, on a terminal %t", c.name, c.command, piped, terminal)
		}
	}
	for name, want := range map[Name]bool{Codex: false, Claude: false, Gemini: true} {
		if got := Watch(name, []string{"sh"}, false).Stderr() != nil; got != want {
			t.Errorf("%s: stderr is read: %t", name, got)
		}
	}
}

const (
	codexJSON  = "codex exec --json"
	claudeJSON = "claude -p --output-format json"
	geminiJSON = "gemini -o json"

	codexFailed  = `{"type":"turn.failed","error":{"message":"unexpected status 401"}}` + "\n"
	codexDone    = `{"type":"turn.completed"}` + "\n"
	claudeFailed = `{"type":"result","is_error":true,"api_error_status":401}` + "\n"
	geminiFailed = "{\n  \"error\": {\"type\": \"Error\", \"message\": \"\", \"code\": 401}\n}\n"
	geminiDone   = "{\n  \"response\": \"\"\n}\n"
)

// These outputs are model-written: they are what the samples do not cover.
func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		name           string
		agent          Name
		command        string
		stdout, stderr string
		exit           int
		want           objects.Code
	}{
		{"nothing printed", Auto, codexJSON, "", "", 0, ""},
		{"nothing printed, and a failure", Auto, claudeJSON, "", "", 1, ""},
		{"an error that was retried", Auto, codexJSON, `{"type":"error","message":"unexpected status 500"}` + "\n",
			"", 0, ""},
		{"the last verdict is a success", Auto, codexJSON, codexFailed + codexDone, "", 0, ""},
		{"the last verdict is a failure", Auto, codexJSON, codexDone + codexFailed, "", 0, objects.ProviderAuth},
		{"half a verdict", Auto, codexJSON, codexFailed[:40], "", 0, ""},
		{"text before a verdict", Auto, codexJSON, "like " + codexFailed, "", 0, ""},
		{"text after a verdict", Auto, codexJSON, strings.TrimSpace(codexFailed) + " and so on", "", 0, ""},
		{"an indented verdict", Auto, codexJSON, "    " + codexFailed, "", 0, ""},
		{"a verdict inside an event", Auto, codexJSON, `{"item":` + strings.TrimSpace(codexFailed) + "}", "", 0, ""},
		{"another agent's verdict", Auto, geminiJSON, claudeFailed + codexFailed, "", 0, ""},
		{"a key in another case", Auto, codexJSON, `{"Type":"turn.failed"}`, "", 0, ""},
		{"spaces and escapes", Auto, codexJSON, `{ "type" : "turn\u002efailed" }`, "", 0, objects.ProviderError},
		{"invalid UTF-8", Auto, codexJSON, `{"type":"turn.failed","error":{"message":"` + "\xff" +
			` at capacity \ud800"}}`, "", 1, objects.ProviderUnavailable},
		{"a 401 that mentions a quota", Auto, codexJSON,
			`{"type":"turn.failed","error":{"message":"unexpected status 401: quota exceeded"}}`, "", 1,
			objects.ProviderAuth},
		{"a message that echoes the request", Auto, codexJSON, `{"type":"turn.failed","error":{"message":"` +
			strings.Repeat(".", messageLimit) + `quota exceeded"}}`, "", 1, objects.ProviderError},
		{"an indented object that never began", Auto, geminiJSON, "  1," + geminiFailed[1:], "", 0, ""},
		{"a field of another type", Auto, claudeJSON,
			`{"type":"result","is_error":true,"usage":7,"api_error_status":"x"}`, "", 0, objects.ProviderError},
		{"a failed tool of claude", Auto, claudeJSON, `{"type":"user","is_error":true}`, "", 0, ""},
		{"a failed tool of gemini", Auto, geminiJSON,
			`{"type":"tool_result","status":"error","error":{"type":"x","message":"y"}}`, "", 0, ""},
		{"an answer about limits", Auto, claudeJSON,
			`{"type":"result","is_error":false,"result":"Credit balance is too low"}`, "", 0, ""},
		{"a subscription's limit", Auto, claudeJSON,
			`{"type":"result","is_error":true,"api_error_status":429,"result":"You've hit your session limit"}`, "",
			1, objects.ProviderQuota},
		{"claude's own error", Auto, claudeJSON, `{"type":"result","subtype":"error_during_execution"}`, "", 0,
			objects.CommandFailed},
		{"gemini's own error", Auto, geminiJSON, "", `{"error":{"type":"FatalConfigError","message":"","code":52}}`,
			52, objects.CommandFailed},

		{"a plain answer that is a verdict", Auto, "codex exec", codexFailed, "", 0, ""},
		{"a plain answer of claude", Auto, "claude -p", claudeFailed, "", 0, ""},
		{"a plain answer of gemini", Auto, "gemini -p", geminiFailed, geminiFailed, 0, ""},
		{"JSON by a setting, and a failure", Auto, "gemini -p", "", geminiFailed, 1, objects.ProviderAuth},
		{"a wrapper that hides the exit code", Codex, "./agent.sh", codexFailed, "", 0, objects.ProviderAuth},
		{"a wrapper of gemini", Gemini, "./agent.sh", "", geminiFailed, 0, objects.ProviderAuth},
		{"a wrapper, prose first", Claude, "./agent.sh", "It prints:\n" + claudeFailed, "", 0, ""},
		{"a wrapper, prose last", Claude, "./agent.sh", claudeFailed + "is what it prints.", "", 0, ""},
		{"a wrapper, prose long before", Claude, "./agent.sh", strings.Repeat("Hm.\n", 9) +
			strings.Repeat("{}\n", blockSize) + claudeFailed, "", 0, ""},
		{"a wrapper, JSON long before", Claude, "./agent.sh", strings.Repeat("{}\n", blockSize) + claudeFailed, "", 0,
			objects.ProviderAuth},
		{"a wrapper, prose and a failure", Claude, "./agent.sh", "starting\n" + claudeFailed, "", 1,
			objects.ProviderAuth},

		{"stderr does not outrank stdout", Auto, geminiJSON, geminiDone, geminiFailed, 0, ""},
		{"a logged reply of the provider", Auto, geminiJSON, "", `{"error":{"code":429,"message":"slow down"}}`, 0, ""},
		{"exit 145 alone", Auto, "gemini -p", "", "", 145, objects.ProviderAuth},
		{"exit 173 alone", Auto, "gemini -p", "", "", 173, objects.ProviderRateLimited},
		{"exit 247 alone", Auto, "gemini -p", "", "", 247, objects.ProviderUnavailable},
		{"exit 41 alone", Auto, "gemini -p", "", "", 41, objects.ProviderAuth},
		{"exit 53 alone", Auto, "gemini -p", "", "", 53, objects.AgentLimit},
		{"exit 55, an untrusted folder", Auto, "gemini -p", "", "", 55, ""},
		{"exit 137, a signal", Auto, "gemini -p", "", "", 137, ""},
		{"exit 173 of another agent", Auto, codexJSON, "", "", 173, ""},
	} {
		s := sample{Exit: c.exit, stdout: []byte(c.stdout), stderr: []byte(c.stderr)}
		var got objects.Code
		if f := s.play(Watch(c.agent, strings.Fields(c.command), false), 1000).Failure; f != nil {
			got = f.Code
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestUsage(t *testing.T) {
	const most = objects.MaxInteger
	for _, c := range []struct {
		command, stdout string
		want            *objects.Usage
	}{
		{codexJSON, `{"type":"turn.completed","usage":{"input_tokens":1e999,"cached_input_tokens":-5,` +
			`"output_tokens":99999999999999999999}}`,
			&objects.Usage{InputTokens: most, OutputTokens: most}},
		{codexJSON, `{"type":"turn.completed","usage":{"input_tokens":"7","output_tokens":null}}`, nil},
		{claudeJSON, `{"type":"result","total_cost_usd":0.0000296,"usage":{"input_tokens":1,` +
			`"cache_creation_input_tokens":2,"cache_read_input_tokens":4,"output_tokens":8}}`,
			&objects.Usage{InputTokens: 7, CachedTokens: 4, OutputTokens: 8, CostMicroUSD: 30}},
		{claudeJSON, `{"type":"result","total_cost_usd":1e300,"modelUsage":{"a":{"inputTokens":9e15,` +
			`"outputTokens":1},"b":{"inputTokens":9e15,"outputTokens":2}}}`,
			&objects.Usage{InputTokens: most, OutputTokens: 3, CostMicroUSD: most}},
		{geminiJSON, `{"stats":{"models":{"a":{"tokens":{"prompt":5,"cached":1,"candidates":2}},` +
			`"b":{"tokens":{"prompt":6,"thoughts":4}}}}}`,
			&objects.Usage{InputTokens: 11, CachedTokens: 1, OutputTokens: 6}},
	} {
		s := sample{name: c.stdout, Argv: strings.Fields(c.command), stdout: []byte(c.stdout), Usage: c.want}
		s.check(t, "usage", 1000)
	}
}

func TestStreamsMayBeWrittenAtOnce(t *testing.T) {
	w := Watch(Auto, strings.Fields(geminiJSON), false)
	var writers sync.WaitGroup
	writers.Go(func() { _, _ = w.Stdout().Write([]byte(strings.Repeat("noise\n", blockSize))) })
	writers.Go(func() { _, _ = w.Stderr().Write([]byte(geminiFailed)) })
	writers.Wait()
	if got := w.Report(0); got.Failure == nil || got.Failure.Code != objects.ProviderAuth {
		t.Errorf("got %s", show(got))
	}
}
