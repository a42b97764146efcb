package agent

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/tools/txtar"

	"example.com/git-pncc/objects"
)

// A sample is one run of a real agent, saved by scripts/trials/real-agents --capture.
type sample struct {
	Argv    []string         `json:"argv"`
	Exit    int              `json:"exit"`
	Failure *objects.Failure `json:"failure"`
	Usage   *objects.Usage   `json:"usage"`

	name           string
	stdout, stderr []byte
}

func load(t testing.TB, pattern string) []sample {
	t.Helper()
	paths, err := filepath.Glob("testdata/" + pattern + ".txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no samples match %s: %v", pattern, err)
	}
	samples := make([]sample, len(paths))
	for i, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		samples[i] = sample{name: path, stdout: archive.Files[0].Data, stderr: archive.Files[1].Data}
		if err := json.Unmarshal(archive.Comment, &samples[i], json.RejectUnknownMembers(true)); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if f := samples[i].Failure; f != nil && f.Code == objects.CommandFailed {
			// These print no JSON. Any command that exits non-zero gets this code.
			samples[i].Failure = nil
		}
	}
	return samples
}

// play writes the sample to w in pieces of the given size.
func (s sample) play(w *Watcher, chunk int) Report {
	write := func(to io.Writer, data []byte) {
		for piece := range slices.Chunk(data, chunk) {
			if n, err := to.Write(piece); n != len(piece) || err != nil {
				panic(fmt.Sprintf("wrote %d of %d bytes: %v", n, len(piece), err))
			}
		}
	}
	write(w.Stdout(), s.stdout)
	if w.Stderr() != nil {
		write(w.Stderr(), s.stderr)
	}
	return w.Report(s.Exit)
}

func (s sample) check(t *testing.T, how string, chunk int) {
	t.Helper()
	if got, want := show(s.play(Watch(Auto, s.Argv, false), chunk)), s.want(); got != want {
		t.Errorf("%s, %s:\n got %s\nwant %s", s.name, how, got, want)
	}
}

func (s sample) want() string { return show(Report{Failure: s.Failure, Usage: s.Usage}) }

func (s sample) edit(change func([]byte) []byte) sample {
	s.stdout, s.stderr = change(s.stdout), change(s.stderr)
	return s
}

func show(r Report) string { return fmt.Sprintf("%+v %+v", r.Failure, r.Usage) }

func TestSamples(t *testing.T) {
	for _, s := range load(t, "*/*") {
		for _, chunk := range []int{1, 7, 1 << 16} {
			s.check(t, fmt.Sprintf("in pieces of %d", chunk), chunk)
		}
		withCRLF := func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n")) }
		s.edit(withCRLF).check(t, "with CRLF", 5)
		s.edit(bytes.TrimSpace).check(t, "with no final newline", 64)
		s.edit(func(b []byte) []byte {
			return slices.Concat([]byte("starting\n{\n\n"), b, []byte("\n[done]\n{}\n{\"type\":\"later\"}\n"))
		}).check(t, "amid other output", 64)
	}
}

// A wrapper such as "agent || true" must not hide a failure.
func TestReportedFailureWithExitZero(t *testing.T) {
	for _, s := range load(t, "*/*") {
		if s.Failure == nil || strings.HasSuffix(s.name, "gemini/stream-no-key.txtar") { // prints no JSON
			continue
		}
		s.Exit = 0
		if got := s.play(Watch(Auto, s.Argv, false), 1<<16); got.Failure == nil {
			t.Errorf("%s passed for a success", s.name)
		}
	}
}

func TestEveryAdapterHasSamples(t *testing.T) {
	for _, a := range adapters() {
		for _, outcome := range []string{"success", "401", "429", "quota", "context", "500"} {
			load(t, string(a.name)+"/*-"+outcome)
		}
	}
}
