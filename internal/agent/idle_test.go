package agent

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func (s sample) idle() bool { return s.play(Watch(Auto, s.Argv, false), 1<<16).Agent.Idle }

func TestWhichSamplesProveThatNoToolWasCalled(t *testing.T) {
	for pattern, want := range map[string]bool{
		"claude/*-5[02][09]": true, "claude/*-429": true, "claude/*-quota": true, "claude/*-unreachable": true,
		"codex/*-50?": true, "codex/*-429*": true, "codex/*-cut-off": true, "codex/*-no-key": true,
		"gemini/stream-50?": true, "gemini/stream-quota": true,
		"*/*-turn-limit":                false,
		"claude/*-overloaded-in-stream": false,
		"gemini/json-50?":               false,
	} {
		for _, s := range load(t, pattern) {
			if got := s.idle(); got != want {
				t.Errorf("%s: idle is %v", s.name, got)
			}
		}
	}
}

func TestAnyDoubtSpoilsTheProof(t *testing.T) {
	const chatter = `{"type":"error"}` + "\n"
	for _, c := range []struct{ sample, before string }{
		{"codex/json-503", `{"type":"item.started","item":{"type":"command_execution"}}`},
		{"codex/json-503", `{"type":"item.completed","item":{"type":"a new kind"}}`},
		{"codex/json-503", "deployed"},
		{"codex/json-503", `{"type":"item.started","item":{"type":"comm`},
		{"codex/json-503", `{"type":"a tool"}` + "\n" + strings.Repeat(chatter, 3*blockSize/len(chatter))},
		{"claude/stream-529", `{"type":"assistant","message":{"content":[{"type":"text"},{"type":"tool_use"}]}}`},
		{"claude/stream-529", `{"type":"user"}`},
		{"claude/json-529", `{"type":"result","num_turns":2,"usage":{"output_tokens":0}}`},
		{"claude/json-529", `{"type":"result"}`},
		{"gemini/stream-503", `{"type":"tool_use"}`},
		{"gemini/stream-503", `{"type":"result","stats":{}}`},
	} {
		s := load(t, c.sample)[0]
		s.stdout = slices.Concat([]byte(c.before+"\n"), s.stdout)
		if s.idle() {
			t.Errorf("%s is idle after %.80s", c.sample, c.before)
		}
	}
	cut := load(t, "codex/json-503")[0]
	cut.stdout, _, _ = bytes.Cut(cut.stdout, []byte(`{"type":"turn.failed"`))
	if cut.idle() {
		t.Error("output without an ending is idle")
	}
}
