package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWhatACommandHolds(t *testing.T) {
	for _, c := range []struct {
		command, line string
		want          bool
	}{
		{"echo some words >>file", "some words", true},
		{`echo 'quoted; and more' | tee file`, "quoted; and more", true},
		{`printf 'one\n\ttwo\n' >file`, "two", true},
		{`echo 'it'\''s' >file`, "it's", true},
		{`echo "say(\"a\n\")" >file`, `say("a\n")`, true},
		{"cat >file <<EOF\n\tif a > b {\nEOF", "if a > b {", true},
		{"git apply <<EOF\n+added\nEOF", "added", true},
		{"sed -i 's/old/the new line/' file", "the new line", true},
		{"sed -i 's/old/new/' file", "a line with new in it", false},
		{"sleep 12; echo ok", "sleep", false},
		{"go test ./...", "test", false},
	} {
		isLine := func(held string) bool { return plain(held) == plain(c.line) }
		if got := slices.ContainsFunc(heldLines(c.command), isLine); got != c.want {
			t.Errorf("%q holds %q: got %t", c.command, c.line, got)
		}
	}
}

func TestOurOwnEventIsValidated(t *testing.T) {
	with := func(members string) string { return `{"agent": "a", "conversation": "c", ` + members + `}` }
	for event, fault := range map[string]string{
		"\ufeff" + with(`"event": "prompt"`) + "\r\n":                          "",
		with(`"event": "after_tool", "call": "1", "files": ["f"], "text": ""`): "",
		with(`"event": "before_tool", "call": "1", "command": ""`):             "",
		"":                                 "not one JSON object",
		"[]":                               "not a JSON object",
		with(`"event": "prompt"`) + "{}":   "not one JSON object",
		with(`"event": 1`):                 `"event" has a value of the wrong type`,
		with(`"Event": "prompt"`):          `unknown field "Event"`,
		`{"event": "prompt"}`:              `"agent" must be`,
		`{"agent": "a\nb"}`:                `"agent" must be`,
		`{"agent": "a", "event":"prompt"}`: `"conversation" is missing`,
		with(`"event": "prompt", "directory": "/no/such"`):                                         "no folder",
		with(`"event": "prompt", "model": "free text"`):                                            `"model" must be`,
		with(`"event": "prompt", "usage": {"input_tokens": -1}`):                                   `"usage" must have`,
		with(`"event": "prompt", "command": "ls"`):                                                 "only a tool",
		with(`"event": "before_tool", "command": "ls"`):                                            `"call" is missing`,
		with(`"event": "before_tool", "call": "1"`):                                                "either",
		with(`"event": "before_tool", "call": "1", "files": ["f"]`):                                "go together",
		with(`"event": "before_tool", "call": "1", "files": [""], "text": ""`):                     "empty path",
		with(`"event": "after_tool", "call": "1", "files": ["f"], "text": "", "background": true`): "goes with",
	} {
		_, err := ReadEvent("", strings.NewReader(event))
		if (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Errorf("%q: got %v, want %q", event, err, fault)
		}
	}
}

func TestEachTokenCountsOnce(t *testing.T) {
	dir := t.TempDir()
	add := func(log string, age time.Duration, total, last string) string {
		path := filepath.Join(dir, log)
		before, _ := os.ReadFile(path)
		entry := `{"timestamp": "` + time.Now().Add(-age).Format(time.RFC3339Nano) +
			`", "payload": {"info": {"total_token_usage": {"input_tokens": ` + total +
			`}, "last_token_usage": {"input_tokens": ` + last + "}}}}\n"
		if err := os.WriteFile(path, append(before, entry...), 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	var m Meter
	hear := func(moment Moment, log string, want int64) {
		t.Helper()
		if err := m.Hear(Event{Agent: Codex, Moment: moment, Transcript: log}); err != nil {
			t.Fatal(err)
		}
		if err := m.Read(Codex); err != nil || m.Used.InputTokens != want {
			t.Errorf("%d tokens are counted, %v; want %d", m.Used.InputTokens, err, want)
		}
	}
	// A fork's log begins with a copy, which may be written before its first prompt or after it.
	hear(Prompt, add("fork", 0, "1000", "1000"), 0)
	hear(BeforeTool, add("fork", time.Hour, "2000", "1000"), 0)
	hear(AfterTool, add("fork", 0, "2100", "100"), 100)
	// The totals of this subagent go on from its parent's.
	hear(BeforeTool, add("subagent", 0, "2130", "30"), 130)
	hear(TurnEnd, add("fork", 0, "2300", "200"), 330)
}
