package check

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
)

// Commands runs the commands that a policy gives for one check. A check's
// own session does so, and a publication does so again in a fresh clone.
type Commands struct {
	session *session.Session
	check   *plan.Check
	env     []string
}

// CommandsOf returns the commands of check, to be run as part of s.
func CommandsOf(s *session.Session, check *plan.Check) Commands {
	c := Commands{session: s, check: check}
	for _, name := range slices.Sorted(maps.Keys(check.Env)) {
		c.env = append(c.env, name+"="+check.Env[name])
	}
	return c
}

// setup runs the check's setup in dir, if it has one.
func (c Commands) setup(ctx context.Context, dir string) error {
	return c.session.Setup(ctx, dir, c.check.Setup, c.env)
}

// maxToolOutput bounds what is read of a tool's answer.
const maxToolOutput = 1 << 20

// askTools refuses other tools than the check's policy names, and returns all that they printed.
func (c Commands) askTools(ctx context.Context, dir string) (answers string, err error) {
	if len(c.check.Tools) == 0 {
		return "", nil
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return "", err
	}
	defer null.Close()
	for _, tool := range c.check.Tools {
		output := process.NewCapture(maxToolOutput)
		command := session.Shell("exec 2>&1\n"+tool.Command, dir, c.env, null, null) // Many tools print their version on stderr.
		command.WatchOut = output
		command.Timeout = c.check.Timeout
		end, err := c.session.Start(ctx, command)
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return "", err
		}
		answer := bytes.TrimSpace(output.Bytes())
		answers += string(answer) + "\x00"
		if end.Failure != nil || !tool.Pattern.Match(answer) {
			return "", objects.Refuse(objects.ToolMismatch, "check %q needs %q to succeed and to print a match for %s; it exited with %d",
				c.check.Name, tool.Command, tool.Pattern, end.ExitCode).With(string(answer[:min(len(answer), 1000)])).
				Then("install that version, or change tools in %s", policy.File)
		}
	}
	return answers, nil
}

// run runs the check itself in dir.
func (c Commands) run(ctx context.Context, dir string) (session.Outcome, error) {
	host := c.session.Host
	command := session.Shell(c.check.Run, dir, c.env, host.Stdout, host.Stderr)
	command.Timeout = c.check.Timeout
	command.EndJobs = true // The next check will use the same folder.
	return c.session.Execute(ctx, command, func(end process.End) session.Outcome { return session.Outcome{End: end} })
}
