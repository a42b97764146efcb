package cli

import (
	"bufio"
	"errors"
	"io"
	"os"
	"runtime"
	"strconv"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
)

// crew returns the crew that runs up to jobs checks at once and reports on them.
// With 0 it goes by the settings.
func (c *call) crew(jobs int) check.Crew {
	if jobs == 0 {
		setting, _ := settings.Get(c.repo.Config, "jobs")
		jobs, _ = strconv.Atoi(setting) // check and doctor report a bad value.
	}
	if jobs < 1 {
		jobs = runtime.GOMAXPROCS(0)
	}
	program, _ := os.Executable() // Without it, checks run one at a time.
	return check.Crew{
		Program: program,
		Jobs:    jobs,
		Started: func(name string) { c.showJob("check "+name, "running") },
		Ended:   c.reportCheck,
	}
}

// childCommand runs one check for a parent that runs several side by side.
func childCommand() command {
	return command{name: check.ChildCommand, min: 1, max: 1, wraps: true, traps: true, action: func(c *call) error {
		c.json = true
		return emit(&c.output, check.Child(c.ctx, session.Host{Store: c.store, Stdout: os.Stderr, Stderr: os.Stderr, Notice: c.notices()}, c.arg(0)), "")
	}}
}

// reportCheck says how a check ended. If it did not pass, that follows its output.
func (c *call) reportCheck(r replay.CheckResult, output io.Reader) {
	label := "check " + r.Name
	c.endJob(label)
	if r.Status == objects.Skipped {
		c.say("%s: %s: %s", label, objects.Skipped, r.Skipped)
		return
	}
	wasCancelled := r.Error != nil && r.Error.Code == objects.Cancelled
	if output != nil && !r.Met() && !wasCancelled {
		c.printOutput(label+" printed:", output)
	}
	c.report(label+": ", r.Result, r.Err)
	if r.Narrowed && r.Error != nil && !wasCancelled && r.Error.Code != objects.TimedOut {
		c.say("%s has only the files that its paths in %s select; if it misses a file, add it there", label, policy.File)
	}
}

// printOutput passes on what a command printed, under a title and with a final newline.
func (c *call) printOutput(title string, output io.Reader) {
	reader := bufio.NewReaderSize(output, 1<<16)
	if _, err := reader.Peek(1); errors.Is(err, io.EOF) {
		return
	}
	c.say("%s", title)
	c.stderr.Copy(reader)
}

// checkRows returns the JSON of each check.
func (c *call) checkRows(results []replay.CheckResult) (rows []resultDocument) {
	for _, r := range results {
		row := resultDocument{Status: objects.Skipped, Message: r.Skipped}
		if r.Status != objects.Skipped {
			row = c.resultDocument(r.Result, r.Err)
		}
		row.Name = r.Name
		rows = append(rows, row)
	}
	return rows
}
