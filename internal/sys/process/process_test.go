package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/git-pncc/objects"
)

func codeOf(end End) objects.Code {
	if end.Failure == nil {
		return ""
	}
	return end.Failure.Code
}

func TestHowACommandEnds(t *testing.T) {
	for _, test := range []struct {
		script  string
		timeout time.Duration
		exit    int
		code    objects.Code
	}{
		{script: "true"},
		{script: "exit 3", exit: 3, code: objects.CommandFailed},
		{script: "kill -9 $$", exit: 137, code: objects.CommandKilled},
		{script: "sleep 60", timeout: time.Millisecond, exit: 124, code: objects.TimedOut},
	} {
		command := Shell(test.script, t.TempDir(), os.Environ(), os.Stdout, os.Stderr)
		command.Timeout = test.timeout
		end, err := Run(t.Context(), command)
		if err != nil || end.ExitCode != test.exit || codeOf(end) != test.code {
			t.Errorf("%s: exit %d, %q, %v", test.script, end.ExitCode, codeOf(end), err)
		}
	}
}

func TestACommandNamesItsOwnFailure(t *testing.T) {
	own := &objects.Failure{Code: "MINE"}
	failed := End{ExitCode: 3, Failure: &objects.Failure{Code: objects.CommandFailed}}
	stopped := End{ExitCode: 124, Failure: &objects.Failure{Code: objects.TimedOut}, Stopped: true}
	for name, test := range map[string]struct {
		end   End
		named *objects.Failure
		exit  int
		code  objects.Code
	}{
		"a success that names none": {End{}, nil, 0, ""},
		"a success that names one":  {End{}, own, 1, "MINE"},
		"a failure":                 {failed, own, 3, "MINE"},
		"a time-out":                {stopped, own, 124, objects.TimedOut},
	} {
		if got := test.end.Named(test.named); got.ExitCode != test.exit || codeOf(got) != test.code {
			t.Errorf("%s: exit %d, %q", name, got.ExitCode, codeOf(got))
		}
	}
}

func TestAResultFileKeepsItsWellFormedPart(t *testing.T) {
	type parts struct{ failure, usage, fault bool }
	for content, want := range map[string]parts{
		`{"code":"MINE"}`:                            {failure: true},
		`{"usage":{"input_tokens":1}}`:               {usage: true},
		`{"code":"mine","usage":{"input_tokens":1}}`: {usage: true, fault: true},
		`{"code":"MINE","usage":{"tokens":1}}`:       {failure: true, fault: true},
		`{"usage":{"input_tokens":-1}}`:              {fault: true},
		`{}`:                                         {fault: true},
		`done`:                                       {fault: true},
	} {
		result, err := parseResult([]byte(content))
		if (parts{result.Failure != nil, result.Usage != nil, err != nil}) != want {
			t.Errorf("%s: got %+v, %v", content, result, err)
		}
	}
}

func TestFindTellsAbsentFromNotExecutable(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"tool": 0o755, "text": 0o644} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", "/nowhere:"+dir)
	for name, want := range map[string]objects.Code{
		"tool": "", "./tool": "", "absent": objects.CommandNotFound,
		"text": objects.CommandNotExecutable, "./": objects.CommandNotExecutable,
	} {
		var got objects.Code
		if _, err := Find(name, dir); err != nil {
			got = objects.AsRefusal(err).Code
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestEnvironReplacesByWholeName(t *testing.T) {
	got := Environ([]string{"A=1", "AB=2"}, "A=3", "C=4", "C=5")
	if want := []string{"AB=2", "A=3", "C=5"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAReplacementHoldsHoweverTheStreamIsCut(t *testing.T) {
	replacement := Replacement{Old: "/a/a", New: "/tree"}
	for _, text := range []string{"", "at /a/a/x.go:1", "/a/a/a/a", "//a/a /a/ /a/a", "ends in /a/"} {
		for size := 1; size <= max(1, len(text)); size++ {
			r := replacer{Replacement: replacement}
			var got []byte
			for piece := range slices.Chunk([]byte(text), size) {
				got = append(got, r.next(piece, false)...)
			}
			got = append(got, r.next(nil, true)...)
			if want := strings.ReplaceAll(text, replacement.Old, replacement.New); string(got) != want {
				t.Errorf("%q in pieces of %d gives %q, want %q", text, size, got, want)
			}
		}
	}
}
