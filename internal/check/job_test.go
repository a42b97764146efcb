package check

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/git-pncc/internal/e2e/gittest"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/objects"
)

// jobsOf returns the jobs of the named checks, in a workspace of the folders x and y.
func jobsOf(t *testing.T, checks, names, waived string) []*job {
	t.Helper()
	rules, err := policy.Parse([]byte("version = 2\n[check]\n" + strings.ReplaceAll(checks, "{", "{run = 'x', ")))
	gittest.Must(t, err)
	source := gittest.NewMemory()
	commit := git.Commit{Commit: objects.Commit{Tree: source.Tree(gittest.Files{"x/file": "", "y/file": ""})}}
	planned, err := plan.New(source, rules, commit).Checks(strings.Fields(names)...)
	gittest.Must(t, err)
	return newJobs(planned, strings.Fields(waived))
}

// turns gives the order of starts, with a "|" wherever the oldest job ends.
func turns(jobs []*job, room int) string {
	var order []string
	for q := newQueue(jobs, room); ; q.finish(q.active[0]) {
		for j := q.next(); j != nil; j = q.next() {
			order = append(order, j.check.Name)
			q.start(j)
		}
		if q.isIdle() {
			return strings.Trim(strings.Join(order, " "), " |")
		}
		order = append(order, "|")
	}
}

func TestWhoseTurnItIs(t *testing.T) {
	const plain = "a = {}\nb = {}\nc = {}\nalone = {exclusive = true}\nlate = {needs = ['a', 'b']}\n"
	const members = "build = {each = '/*/'}\ntest = {each = '/*/', needs = ['build']}\nall = {needs = ['test']}\n"
	for _, c := range []struct {
		names, waived string
		room          int
		want          string
	}{
		{"a b c", "", 2, "a b | c"},
		{"late c", "", 3, "a b c | | late"},
		{"late", "a", 3, "b | late"},
		{"late a", "a b", 3, "late a"},
		{"alone a", "", 3, "alone | a"},
		{"a alone b", "", 3, "a b | | alone"},
		{"all", "", 4, "build:x build:y | test:x | test:y | | all"},
		{"test:y", "", 4, "build:y | test:y"},
		{"test", "build", 4, "test:x test:y"},
		{"test", "build:x", 4, "test:x build:y | | test:y"},
	} {
		if got := turns(jobsOf(t, plain+members, c.names, c.waived), c.room); got != c.want {
			t.Errorf("%s without %q:\n got %s\nwant %s", c.names, c.waived, got, c.want)
		}
	}
}

func endedAs(status objects.Status) Result { return Result{Result: session.Result{Status: status}} }

func TestWhatBecomesOfAJob(t *testing.T) {
	passed, failed, skipped := endedAs(objects.Succeeded), endedAs(objects.Failed), endedAs(objects.Skipped)
	skipped.Skipped = "for another platform"
	setupFailure := objects.Refuse(objects.SetupFailed, "no")
	for about, c := range map[string]struct {
		need, own Result
		stopped   error
		setup     error
		want      step
		wantErr   error
	}{
		"its need passed":            {need: passed, want: startJob},
		"its need was skipped":       {need: skipped, want: startJob},
		"its need failed":            {need: failed, want: endJob, wantErr: objects.DependencyUnmet},
		"its need was refused":       {need: Result{Err: setupFailure}, want: endJob, wantErr: objects.DependencyUnmet},
		"a pass whose need failed":   {need: failed, own: passed, want: endJob, wantErr: objects.DependencyUnmet},
		"skipped, whatever its need": {need: failed, own: skipped, want: endJob},
		"a replay":                   {need: passed, own: passed, want: endJob},
		"a replay under fail-fast":   {need: passed, own: passed, stopped: errFailFast, want: endJob},
		"fail-fast":                  {need: passed, stopped: errFailFast, want: endJob, wantErr: errFailFast},
		"a signal":                   {need: passed, own: passed, stopped: context.Canceled, want: dropJob},
		"a member's setup failed":    {need: passed, setup: setupFailure, want: endJob, wantErr: objects.SetupFailed},
		"a replay beside that":       {need: passed, own: passed, setup: setupFailure, want: endJob},
	} {
		jobs := jobsOf(t, "a = {}\nb = {needs = ['a']}", "b", "")
		j := jobs[1]
		jobs[0].result, j.result, j.tally = c.need, c.own, &Tally{setupFailure: c.setup}
		if c.own.Status != "" {
			j.state = answered
		}
		if got := j.decide(c.stopped); got != c.want || !errors.Is(j.result.Err, c.wantErr) {
			t.Errorf("%s: got %q with %v, want %q with %v", about, got, j.result.Err, c.want, c.wantErr)
		}
	}
}

func TestATallyLeavesOutWhatMustBeShown(t *testing.T) {
	replayed, unproven := endedAs(objects.Succeeded), endedAs(objects.Succeeded)
	replayed.Replayed, unproven.Unproven = true, objects.Refuse(objects.WriteFailed, "no")
	unmet := Result{Err: objects.Refuse(objects.DependencyUnmet, "no")}
	var tally Tally
	var shown []int
	for i, r := range []Result{
		endedAs(objects.Succeeded), replayed, endedAs(objects.Skipped), endedAs(objects.Failed), unproven, unmet, unmet,
		{Err: objects.Refuse(objects.ToolMismatch, "no")},
	} {
		if r.Name = fmt.Sprint(i); !tally.add(r) {
			shown = append(shown, i)
		}
	}
	got := fmt.Sprint(shown, tally.Ran, tally.Replayed, tally.Skipped, tally.Repeats[0].Names)
	if want := "[3 4 5 7] [0] 1 1 [6]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
