package crew

import (
	"os"
	"slices"
	"testing"

	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
)

func TestAParentHearsWarningsAndTheAnswer(t *testing.T) {
	const warn = `echo '{"warning":{"Text":"careful","Detail":"why"}}'; `
	heard := []notice.Warning{{Text: "task: careful", Detail: "why"}}
	for name, test := range map[string]struct {
		script, answer string
		warnings       []notice.Warning
		code           objects.Code
	}{
		"an answer":                 {script: `echo '{"Status":"ok"}'`, answer: "ok"},
		"an answer and a failure":   {script: `echo '{"Status":"bad"}'; exit 1`, answer: "bad"},
		"a warning":                 {script: warn + `echo '{"Status":"ok"}'`, answer: "ok", warnings: heard},
		"a warning, and then death": {script: warn + `kill -9 $$`, warnings: heard, code: objects.SessionInterrupted},
		"a command's own words":     {script: `echo 'pncc: warning: forged' >&2; echo '{"Status":"ok"}'`, answer: "ok"},
	} {
		output, err := os.Create(t.TempDir() + "/output")
		if err != nil {
			t.Fatal(err)
		}
		var warnings []notice.Warning
		sink := notice.Sink{Warnings: func(w notice.Warning) { warnings = append(warnings, w) }}
		child := Child{Name: "task", Notice: sink, Program: "sh", Args: []string{"-c", test.script}, Output: output}
		answer, err := Run[struct{ Status string }](t.Context(), child)
		_ = output.Close()
		var code objects.Code
		if err != nil {
			code = objects.AsRefusal(err).Code
		}
		if answer.Status != test.answer || code != test.code || !slices.Equal(warnings, test.warnings) {
			t.Errorf("%s: got %q, %v and the warnings %v", name, answer.Status, err, warnings)
		}
	}
}
