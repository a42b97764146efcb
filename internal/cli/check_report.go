package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/check/fix"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/replay"
)

// newCrew returns the crew that runs checks side by side and reports on them.
func newCrew(out *output, repo *git.Repo, o engineOptions) check.Crew {
	jobs := o.jobs
	if jobs == 0 {
		setting, _ := settings.Get(repo.Config, "jobs")
		jobs, _ = strconv.Atoi(setting) // check and doctor report a bad value.
	}
	if jobs < 1 {
		jobs = runtime.GOMAXPROCS(0)
	}
	program, _ := os.Executable() // Without it, checks run one at a time.
	return check.Crew{
		Program: program,
		Jobs:    jobs,
		Started: announcer(out),
		Ended: func(r check.Result, printed io.Reader) {
			reportCheck(out, repo, r, printed)
			if !o.fix && fix.PatchOf(repo, r) != "" {
				out.say("next: let the check only read its files, or take its changes: git pncc check --worktree --fix")
			}
		},
		Summed: func(t check.Tally) { reportTally(out, t) },
	}
}

// announcer says which checks start. A terminal has a live line for each.
func announcer(out *output) func(check.Result, string) {
	if !out.stderr.IsTerminal() {
		return check.NewAnnouncer(out.notices()).Announce
	}
	return func(r check.Result, activity string) { out.showJob(r.Label(), activity) }
}

// childCommand runs checks for a parent that runs several side by side.
func childCommand() command {
	return command{name: check.ChildCommand, min: 1, max: 1, wraps: true, traps: true, action: runChild}
}

func runChild(ctx context.Context, out *output, store *refs.Store, args operands) error {
	collectLate()
	out.json = true
	host := session.Host{Store: store, Stdout: os.Stderr, Stderr: os.Stderr, Notice: out.notices()}
	return check.Child(ctx, host, args.at(0), os.Stdin, func(reply check.Reply) error { return emit(out, reply, "") })
}

// reportCheck says how a check ended. If it did not pass, that follows its output.
func reportCheck(out *output, repo *git.Repo, r replay.CheckResult, output io.Reader) {
	label := r.Label()
	out.endJob(label)
	if r.Tallied {
		return
	}
	if r.Status == objects.Skipped {
		out.say("%s: %s: %s", label, objects.Skipped, r.Skipped)
		return
	}
	wasCancelled := r.Error != nil && r.Error.Code == objects.Cancelled
	if output != nil && !r.Met() && !wasCancelled {
		printOutput(out, label+" printed:", output)
	}
	reportWithLog(out, repo, label+": ", r.Result, r.Err)
	if r.Err == nil && r.Error != nil {
		explainFailure(out, repo, r)
	}
	if r.Unseen != "" {
		out.say("%s %s", label, r.Unseen)
	}
}

// explainFailure says what a check's own output cannot.
func explainFailure(out *output, repo *git.Repo, r replay.CheckResult) {
	switch {
	case r.Error.Code == objects.TimedOut:
		out.say("next: if it needs more time, give it a longer timeout in %s", policy.File)
	case r.Error.Code == objects.CommandKilled:
		out.say("next: see what ended it with a signal, such as a crash or a lack of memory")
	case r.Replayed && !hasLog(repo, r.Session):
		who := r.Receipt.Attribution.Human.ID
		if r.Receipt.Ext.Check().Job {
			who = "a CI job"
		}
		out.say("%s: %s ran it on %s, and this machine has no log of that",
			r.Label(), who, localTime(r.Receipt.StartedAt))
	}
}

// reportTally gives one line to all the members of a check that have passed.
func reportTally(out *output, t check.Tally) {
	var how []string
	if t.Replayed > 0 {
		how = append(how, fmt.Sprintf("%d replayed", t.Replayed))
	}
	if len(t.Ran) > 0 {
		how = append(how, fmt.Sprintf("%d ran: %s", len(t.Ran), text.Some(lists.Set(t.Ran))))
	}
	if passed := t.Replayed + len(t.Ran); passed > 0 {
		out.say("check %s: %s for %s, %s",
			t.Name, objects.Succeeded, text.Count(passed, "member"), strings.Join(how, ", "))
	}
	if t.Skipped > 0 {
		out.say("check %s: %s for %s: %s", t.Name, objects.Skipped, text.Count(t.Skipped, "member"), t.Reason)
	}
	for _, repeat := range t.Repeats {
		if count := len(repeat.Names); count > 0 {
			out.say("check %s: %s %s for %s: %s",
				t.Name, refused, repeat.Code, text.Count(count, "more member"), text.Some(repeat.Names))
		}
	}
}

// printOutput passes on what a command printed, under a title and with a final newline.
func printOutput(out *output, title string, output io.Reader) {
	reader := bufio.NewReaderSize(output, 1<<16)
	if _, err := reader.Peek(1); errors.Is(err, io.EOF) {
		return
	}
	out.say("%s", title)
	out.stderr.Copy(reader)
}

// checkRows returns the JSON of each check.
func checkRows(out *output, results []replay.CheckResult) (rows []resultDocument) {
	for _, r := range results {
		row := resultDocument{Status: objects.Skipped, Message: r.Skipped}
		if r.Status != objects.Skipped {
			row = out.resultDocument(r.Result, r.Err)
		}
		row.Name, row.Member = r.Name, r.Member
		rows = append(rows, row)
	}
	return rows
}
