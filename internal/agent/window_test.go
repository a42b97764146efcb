package agent

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/git-pncc/objects"
)

// watchWithBlock makes the window small, so that small inputs overflow it.
func watchWithBlock(argv []string, size int) *Watcher {
	w := Watch(Auto, argv, false)
	w.stdout.size, w.stderr.size = size, size
	return w
}

// Each sample keeps its result when its answer or message grows past the
// window, wherever the blocks happen to end.
func TestVerdictLargerThanTheWindow(t *testing.T) {
	const size, canary = 4096, "canary-7c1e94b2"
	filler := canary + strings.Repeat(`é \"a\": [{\\\", \\\\\n}, \u00e9`, size/8)
	for _, s := range load(t, "*/*") {
		// These lose the start of their verdict, as the manual says.
		if strings.Contains(s.name, "claude/verbose-") || strings.Contains(s.name, "gemini/json-") && s.Exit != 0 {
			continue
		}
		for shift := 0; shift < size; shift += 331 {
			grown := s.edit(func(b []byte) []byte {
				return slices.Concat(bytes.Repeat([]byte("\n"), shift),
					bytes.ReplaceAll(b, []byte(canary), []byte(filler)))
			})
			if got := show(grown.play(watchWithBlock(s.Argv, size), 1000)); got != s.want() {
				t.Fatalf("%s, shifted by %d:\n got %s\nwant %s", s.name, shift, got, s.want())
			}
		}
	}
}

func TestEveryCutOfAHugeDocument(t *testing.T) {
	const size = 200
	records := strings.Repeat(`{"type":"result","is_error":true,"n":[12345,true,"\\\"}"]},`, 20) + "0"
	for _, c := range []struct {
		command, stdout string
		want            Report
	}{
		{claudeJSON, `{"is_error":false,"total_cost_usd":2,"structured_output":[` + records + `],"type":"result"}`,
			Report{Usage: &objects.Usage{CostMicroUSD: 2e6}}},
		{claudeJSON, `{"is_error":true,"structured_output":[` + records + `],"api_error_status":429,"type":"result"}`,
			Report{Failure: failure(objects.ProviderRateLimited)}},
		{claudeJSON, `{"message":[` + records + `]}`, Report{}},
		{claudeJSON, `{"type":"result","is_error":true,"never closed":[` + records + `]`, Report{}},
		{claudeJSON, `{"type":"result","is_error":true, oops [` + records + `]}`, Report{}},
		{claudeJSON, `{"type":"result","is_error":true,"list":[` + records + `], oops}`, Report{}},
		{claudeJSON, `{"type":"result","is_error":true} {"list":[` + records + `]}`, Report{}},
		{claudeJSON, `[` + records + `,{"type":"result","is_error":true,"api_error_status":401}]`,
			Report{Failure: failure(objects.ProviderAuth)}},
		{claudeJSON, `[` + records + `,{"type":"result","is_error":false}]`, Report{}},
		{claudeJSON, strings.Repeat("prose ", 200) + claudeFailed, Report{}},
		{geminiJSON, "{\n  \"list\": [\n" + strings.Repeat("    1,\n", 200) + "    1\n  ],\n" + geminiFailed[2:],
			Report{Failure: failure(objects.ProviderAuth)}},
	} {
		for pad := range size {
			// Padding within moves the cut in the head, padding before it the one in the tail.
			text := strings.Replace(c.stdout, `[{`, `[`+strings.Repeat(" ", pad%70)+`{`, 1)
			s := sample{stdout: []byte(strings.Repeat("\n", pad) + text)}
			if got := show(s.play(watchWithBlock(strings.Fields(c.command), size), 64)); got != show(c.want) {
				t.Fatalf("%.60s, padded by %d:\n got %s\nwant %s", c.stdout, pad, got, show(c.want))
			}
		}
	}
}

func TestAbridge(t *testing.T) {
	for _, c := range []struct{ head, tail, want string }{
		{`{"a":1,"cost":12`, `34,"z":2}`, `{"a":1,"cost":"","z":2}`},
		{`{"a":{"b":[1,{"c":"some \u00`, `e9 text"}]}}`, `{"a":{"b":[1,{"c":"some \\u"}]}}`},
		{`{"long na`, `me":[1,2],"z":"\\"}`, `{"z":"\\"}`},
		{`[{"a":1},{"a`, `":2},{"b":"},{"}]`, `[{"b":"},{"}]`},
		{`[1,2`, `3,4`, ``},
		{`{"a":1} {"b":"so`, `me"}`, ``},
	} {
		if got := abridge([]byte(c.head), []byte(c.tail)); string(got) != c.want {
			t.Errorf("%s ... %s: got %s, want %s", c.head, c.tail, got, c.want)
		}
	}
}

// A flood is output of one shape: a start, a body repeated at will, and an end
// that reports a rate limit.
type flood struct{ name, command, start, body, end string }

func floods() []flood {
	const codexEnd = "\n" + `{"type":"turn.failed","error":{"message":"last status: 429"}}` + "\n"
	const claudeEnd = `"is_error":true,"api_error_status":429,"type":"result"}`
	return []flood{
		{"events", codexJSON, "", `{"type":"item.completed","item":{"type":"command_execution",` +
			`"aggregated_output":"ok\n"}}` + "\n", codexEnd},
		{"verdicts", codexJSON, "", codexDone, codexEnd},
		{"blank lines", codexJSON, "", "\n", codexEnd},
		{"zeros", codexJSON, "", "\x00", codexEnd},
		{"long lines", codexJSON, "", strings.Repeat("x", blockSize+12345) + "\n", codexEnd},
		{"one string", claudeJSON, `{"result":"`, `a \"b\"\n`, `",` + claudeEnd},
		{"one array", claudeJSON, `[`, `{"type":"user"},`, `{` + claudeEnd + `]`},
		{"indented", geminiJSON, "{\n  \"response\": \"", "text ",
			"\",\n  \"error\": {\"type\": \"Error\", \"message\": \"\", \"code\": 429}\n}"},
	}
}

// pour passes size bytes of the flood through a watcher, as a pipe would.
func (f flood) pour(t testing.TB, size int) {
	w := Watch(Auto, strings.Fields(f.command), false)
	body := bytes.Repeat([]byte(f.body), 64<<10/len(f.body)+1)
	_, _ = io.WriteString(w.Stdout(), f.start)
	for n := 0; n < size; n += len(body) {
		_, _ = w.Stdout().Write(body)
	}
	_, _ = io.WriteString(w.Stdout(), f.end)
	if got := w.Report(0); got.Failure == nil || got.Failure.Code != objects.ProviderRateLimited {
		t.Fatalf("%s: got %s", f.name, show(got))
	}
}

func TestMemoryIsBounded(t *testing.T) {
	allocated := func(f flood, size int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f.pour(t, size)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, f := range floods() {
		if got := allocated(f, 256<<20); got > 20<<20 {
			t.Errorf("%s: allocated %d MB in all", f.name, got>>20)
		}
	}
}

func BenchmarkWatch(b *testing.B) {
	for _, f := range floods() {
		b.Run(f.name, func(b *testing.B) {
			b.SetBytes(1 << 30)
			b.ReportAllocs()
			for b.Loop() {
				f.pour(b, 1<<30)
			}
		})
	}
}

// FuzzWatch checks that any output gives a report that a receipt can hold, and
// the same one however it is cut into writes.
func FuzzWatch(f *testing.F) {
	for i, s := range load(f, "*/*-[45s][02u]*") {
		f.Add(s.stdout, s.stderr, uint8(s.Exit), uint8(i), uint16(200+i*37))
	}
	f.Fuzz(func(t *testing.T, stdout, stderr []byte, exit, chunk uint8, block uint16) {
		s := sample{Exit: int(exit), stdout: stdout, stderr: stderr}
		for _, command := range []string{codexJSON, claudeJSON, geminiJSON} {
			args := strings.Fields(command)
			play := func(chunk int) Report { return s.play(watchWithBlock(args, int(block)+1), chunk) }
			whole := play(1 << 30)
			if pieces := play(int(chunk) + 1); show(whole) != show(pieces) {
				t.Fatalf("%s: whole %s, in pieces %s", command, show(whole), show(pieces))
			}
			if whole.Failure != nil && !whole.Failure.Code.Valid() {
				t.Fatalf("%s: %s", command, show(whole))
			}
			if u := whole.Usage; u != nil {
				counts := []int64{u.InputTokens, u.CachedTokens, u.OutputTokens, u.CostMicroUSD}
				if slices.Min(counts) < 0 || slices.Max(counts) > objects.MaxInteger {
					t.Fatalf("%s: %s", command, show(whole))
				}
			}
		}
	})
}

// FuzzAnswerNeverFails checks that nothing a model says fails a run, whether
// it is printed as plain text or within the agent's JSON.
func FuzzAnswerNeverFails(f *testing.F) {
	for i, answer := range []string{codexFailed, claudeFailed, geminiFailed, `\","is_error":true,"x":"`} {
		f.Add(strings.Repeat(answer, 20), uint8(i*50))
	}
	f.Fuzz(func(t *testing.T, answer string, block uint8) {
		quoted, _ := jsontext.AppendQuote(nil, answer) // invalid UTF-8 is replaced
		for command, stdout := range map[string]string{
			"codex exec": answer, "claude -p": answer, "gemini -p": answer,
			codexJSON:  fmt.Sprintf(`{"item":{"text":%s},"type":"item.completed"}`, quoted),
			claudeJSON: fmt.Sprintf(`{"result":%s,"type":"result"}`, quoted),
			geminiJSON: fmt.Sprintf("{\n  \"response\": %s\n}", quoted),
		} {
			got := sample{stdout: []byte(stdout)}.play(watchWithBlock(strings.Fields(command), int(block)+1), 100)
			if got != (Report{}) {
				t.Fatalf("%s: %s", command, show(got))
			}
		}
	})
}
