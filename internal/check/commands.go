package check

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"example.com/git-pncc/internal/check/checkout"
	"example.com/git-pncc/internal/check/environ"
	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/plan"
	"example.com/git-pncc/internal/policy/settings"
	"example.com/git-pncc/internal/session"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
)

// Commands runs the commands that a policy gives for one check. A check's
// own session does so, and a publication does so again in a fresh clone.
type Commands struct {
	host  session.Host
	check *plan.Check
	// session is nil where nothing is recorded.
	session *session.Session
}

// CommandsOf returns the commands of check, to be run as part of s.
func CommandsOf(s *session.Session, check *plan.Check) Commands {
	return Commands{host: s.Host, check: check, session: s}
}

// steps returns the commands that prepare a checkout.
func (c Commands) steps(co *heldCheckout) (steps checkout.Steps) {
	if c.check.Setup != "" {
		steps.Setup = func(ctx context.Context) error { return c.setup(ctx, co) }
	}
	if len(c.check.Tools) > 0 || c.check.Setup != "" {
		steps.Tools = func(ctx context.Context) (string, error) { return c.askTools(ctx, co) }
	}
	return steps
}

// command returns the process that runs shell text in dir, with the check's variables and then ours.
func (c Commands) command(text, dir string, env environ.Environment, ours []string) process.Command {
	variables := process.Environ(env.Variables, append(ours, "PWD="+dir)...)
	command := process.Shell(text, dir, variables, c.host.Stdout, c.host.Stderr)
	command.Timeout = c.check.Timeout
	command.Contained = true // The next check will use the same folder.
	return command
}

// runCommand is command for the check's run, or for what takes its place.
func (c Commands) runCommand(text string, co *heldCheckout, env environ.Environment) process.Command {
	return c.command(text, filepath.Join(co.Dir, c.check.Folder), env, slices.Concat(c.check.RunEnv, co.Env()))
}

func (c Commands) start(ctx context.Context, command process.Command) (process.End, error) {
	if c.session != nil {
		return c.session.Start(ctx, command)
	}
	command.Spare = c.host.Store.PIDs()
	return process.Run(ctx, command)
}

// execute is start for the check's own command, which in a session has a log and a result file.
func (c Commands) execute(
	ctx context.Context, command process.Command, interpret func(process.End) session.Outcome,
) (session.Outcome, error) {
	if c.session != nil {
		return c.session.Execute(ctx, command, interpret)
	}
	end, err := c.start(ctx, command)
	return interpret(end), err
}

// watch has a command's output show the work tree's path in place of the checkout's, and
// keeps its end. A user who keeps no log wants the terminal itself.
func (c Commands) watch(command *process.Command, co *heldCheckout) *process.Tail {
	repo := c.host.Store.Repo
	output := new(process.Tail)
	keepsLog, _ := settings.Bool(repo.Config, "keep-log", true) // A session has refused a bad value.
	if !keepsLog && term.IsTerminal(int(command.Stdout.Fd())) {
		return output
	}
	command.WatchOut, command.WatchErr = output, output
	if repo.Top != "" {
		command.Replace = process.Replacement{Old: co.Dir, New: repo.Top}
	}
	return output
}

// setup runs the check's setup. What it prints goes to stderr, because it is no result.
func (c Commands) setup(ctx context.Context, co *heldCheckout) error {
	setup, text, err := prepareScript(c.check.Setup, c.check.SetupPlace, co)
	if err != nil {
		return err
	}
	env, err := co.setupEnvironment(c.check.Setup)
	if err != nil {
		return err
	}
	command := c.command(text, co.Dir, env, co.SetupEnv())
	command.Stdout = c.host.Stderr
	output := c.watch(&command, co)
	end, err := c.start(ctx, command)
	end, where := scriptEnd(setup, "setup", co, end)
	if err := cmp.Or(err, context.Cause(ctx)); err != nil || end.Failure == nil {
		return err
	}
	if end.Failure.Code == objects.TimedOut {
		return objects.Refuse(objects.SetupFailed, "the setup command did not end within %v", c.check.Timeout).
			Then("try again, or give the check a longer timeout in %s", policy.File)
	}
	refusal := objects.Refuse(objects.SetupFailed, "the setup command exited with %d", end.ExitCode).
		With(where+unsaved(env, c.check.Setup)).
		Then("mend what it printed above, or the check's setup in %s, and try again", policy.File)
	if hint, isDue := c.hint(env.Withheld, output.Bytes(), c.check.SetupFiles); isDue {
		return refusal.With(refusal.Detail+hint.Cause).Then("%s", hint.Next)
	}
	return refusal
}

// maxToolOutput bounds what is read of a tool's answer.
const maxToolOutput = 1 << 20

// askTools refuses other tools than the check's policy names. It returns all that they
// printed, and the variables that are let through: if either changes, setup is out of date.
func (c Commands) askTools(ctx context.Context, co *heldCheckout) (answers string, err error) {
	answers = strings.Join(co.variables().PassedValues(), "\x00")
	if len(c.check.Tools) == 0 {
		return answers, nil
	}
	env, err := co.environment()
	if err != nil {
		return "", err
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return "", err
	}
	defer null.Close()
	for _, tool := range c.check.Tools {
		output := process.NewCapture(maxToolOutput)
		// Many tools print their version on stderr.
		command := c.command("exec 2>&1\n"+tool.Command, co.Dir, env, co.Env())
		command.Stdout, command.Stderr, command.WatchOut = null, null, output
		end, err := c.start(ctx, command)
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return "", err
		}
		answer := bytes.TrimSpace(output.Bytes())
		answers += string(answer) + "\x00"
		if end.Failure != nil || !tool.Pattern.Match(answer) {
			const cause = "check %q needs %q to succeed and to print a match for %s; it exited with %d"
			refusal := objects.Refuse(objects.ToolMismatch, cause,
				c.check.Name, tool.Command, tool.Pattern, end.ExitCode)
			return "", refusal.With(string(answer[:min(len(answer), 1000)])).
				Then("install that version, or change tools in %s", policy.File)
		}
	}
	return answers, nil
}

// run runs the check itself.
func (c Commands) run(ctx context.Context, co *heldCheckout) (outcome session.Outcome, err error) {
	run, text, err := prepareScript(c.check.Run, c.check.RunPlace, co)
	if err != nil {
		return outcome, err
	}
	env, err := co.environment()
	if err != nil {
		return outcome, err
	}
	command := c.runCommand(text, co, env)
	output := c.watch(&command, co)
	var where string
	outcome, err = c.execute(ctx, command, func(end process.End) session.Outcome {
		end, where = scriptEnd(run, "run", co, end)
		return session.Outcome{End: end, Check: objects.CheckExt{PassedEnv: env.Passed}}
	})
	if err != nil || ctx.Err() != nil {
		return outcome, err
	}
	if outcome.End.Failure != nil {
		where += unsaved(env, c.check.Run)
		if hint, isDue := c.hint(env.Withheld, output.Bytes(), c.check.Files); isDue {
			where += hint.Cause + "\nnext: " + hint.Next + "\n"
		}
	}
	if where == "" {
		return outcome, nil
	}
	if printed := output.Bytes(); len(printed) > 0 && !bytes.HasSuffix(printed, []byte("\n")) {
		c.print("\n")
	}
	c.remark(where)
	return outcome, nil
}

// remark adds lines of ours to the check's output, so that they are in its log too.
func (c Commands) remark(lines string) {
	var remark string
	for line := range strings.Lines(lines) {
		remark += "pncc: " + line
	}
	c.print(remark)
}

// print adds text to the check's output as it is.
func (c Commands) print(text string) {
	_, _ = c.host.Stderr.WriteString(text) // It changes no result.
	if dir, err := settings.Cache(c.host.Store.Repo); err == nil && c.session != nil {
		dir.AppendLog(c.session.ID, text)
	}
}
