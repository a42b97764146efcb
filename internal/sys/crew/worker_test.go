package crew

import (
	"errors"
	"io"
	"slices"
	"testing"

	"example.com/git-pncc/internal/sys/notice"
	"example.com/git-pncc/objects"
)

func TestAWorkerKeepsItsOrdersApart(t *testing.T) {
	const script = `while read -r order; do
		echo "$order" >&2
		echo '{"warning":{"Text":"careful"}}'
		test "$order" != '"last"' || kill -9 $$
		echo $$
	done`
	var warnings []string
	sink := notice.Sink{Warnings: func(w notice.Warning) { warnings = append(warnings, w.Text) }}
	w, err := StartWorker[string, int](t.Context(), Child{Notice: sink, Program: "sh", Args: []string{"-c", script}})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for _, order := range []string{"a long one", "short", "last"} {
		pid, err := w.Ask(t.Context(), order, order)
		if order == "last" && !errors.Is(err, objects.SessionInterrupted) {
			t.Errorf("a death gave %v", err)
		} else if order != "last" && pid != w.child.cmd.Process.Pid {
			t.Errorf("%s: got %d, %v", order, pid, err)
		}
		if output, _ := io.ReadAll(w.Output()); string(output) != `"`+order+"\"\n" {
			t.Errorf("%s: the output is %q", order, output)
		}
	}
	if !slices.Equal(warnings, []string{"a long one: careful", "short: careful", "last: careful"}) {
		t.Errorf("the warnings are %q", warnings)
	}
}
