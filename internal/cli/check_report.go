package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strconv"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/replay"
)

// newCrew returns the crew that runs up to jobs checks at once and reports on them.
// With 0 it goes by the settings.
func newCrew(out *output, repo *git.Repo, jobs int) check.Crew {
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
		Started: func(name string) { out.showJob("check "+name, "running") },
		Ended:   func(r check.Result, printed io.Reader) { reportCheck(out, repo, r, printed) },
	}
}

// childCommand runs one check for a parent that runs several side by side.
func childCommand() command {
	return command{name: check.ChildCommand, min: 1, max: 1, wraps: true, traps: true, action: runChild}
}

func runChild(ctx context.Context, out *output, store *refs.Store, args operands) error {
	out.json = true
	return emit(out, check.Child(ctx, session.Host{Store: store, Stdout: os.Stderr, Stderr: os.Stderr, Notice: out.notices()}, args.at(0)), "")
}

// reportCheck says how a check ended. If it did not pass, that follows its output.
func reportCheck(out *output, repo *git.Repo, r replay.CheckResult, output io.Reader) {
	label := "check " + r.Name
	out.endJob(label)
	if r.Status == objects.Skipped {
		out.say("%s: %s: %s", label, objects.Skipped, r.Skipped)
		return
	}
	wasCancelled := r.Error != nil && r.Error.Code == objects.Cancelled
	if output != nil && !r.Met() && !wasCancelled {
		printOutput(out, label+" printed:", output)
	}
	reportWithLog(out, repo, label+": ", r.Result, r.Err)
	if r.Unseen != "" {
		out.say("%s %s", label, r.Unseen)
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
