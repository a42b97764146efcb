package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"example.com/git-pncc/internal/agent"
	"example.com/git-pncc/internal/organ"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/replay"
)

func runCommand() command {
	return command{
		name: "run", operands: "-- COMMAND [ARG...]", min: 1, max: unlimited, wraps: true, traps: true, action: (*call).run,
		summary: "run a command once, or replay its receipt",
		about: "Needs a clean work tree. What a success changes becomes one checkpoint commit.\n" +
			"Exits as the command did, also on replay; 125 is a refusal of ours.",
		example: `git pncc run --id fix-42 -- codex exec --json "fix the parser"`,
		flags: slices.Concat([]cli.Flag{
			stringFlag("id", "name the request `ID`; without one, the command and HEAD name it"),
			listFlag("input", "make the content of `FILE` part of the request"),
			listFlag("env", "make the value of the variable `NAME` part of the request"),
			listFlag("after", "require the success of `REF`, and make its receipt part of the request"),
			stringFlag("stdin", "`MODE`: auto refuses a pipe that is silent for 5 s, wait waits, none reads nothing"),
			stringFlag("title", "describe the session with `TEXT`"),
			stringFlag("message", "use `TEXT` as the checkpoint's commit message"),
			stringFlag("agent", "read the verdict and usage of `NAME`: auto, codex, claude, gemini or none"),
			durationFlag("timeout", "end the command and all its children after `DURATION`"),
			boolFlag("keep-output", "store a success's stdout, and print it on replay"),
			boolFlag("record-args", "store the command line"),
			boolFlag("rollback", "after a failure, save the partial work to a ref and restore the tree"),
			boolFlag("retry", "start a new attempt unless the last one succeeded"),
			boolFlag("force", "start a new attempt even after a success, or with a changed request"),
			listFlag("retry-on", "start a new attempt only after `CODE`, or with 'transient' after any retryable failure"),
			&cli.IntFlag{Name: "max-attempts", Value: 3, Usage: "let --retry-on make at most `N` attempts in all"},
			boolFlag("allow-descendant", "replay also when HEAD descends from the recorded head"),
			boolFlag("restore", "on replay, fast-forward from the starting head to the checkpoint"),
			boolFlag("isolate", "work in a temporary tree, and land the checkpoint by fast-forward"),
			stringFlag("setup", "prepare the temporary tree with the shell command `CMD`"),
			stringFlag("branch", "work in a temporary tree, and land the checkpoint on the new branch `NAME`"),
			remoteFlag("run once across machines, with `REMOTE` as the arbiter"),
			boolFlag("share", "push the checkpoint and the kept output to the remote too"),
			stringFlag("claim-owner", "name our claims `OWNER`; with --retry, take over a claim of that name"),
		}, waitFlags(), attributionFlags()),
	}
}

func (c *call) run() error {
	request, err := c.runRequest()
	if err != nil {
		return err
	}
	engine, err := c.engine()
	if err != nil {
		return err
	}
	result, err := engine.Run(c.ctx, request)
	if len(result.Output) > 0 {
		if _, writeErr := engine.Stdout.Write(result.Output); writeErr != nil {
			err = objects.Refuse(objects.OutputUnavailable, "the kept output cannot be printed: %v", writeErr).Then("repeat the request")
		}
	}
	return c.finish(result, err)
}

func (c *call) runRequest() (r replay.Run, err error) {
	r = replay.Run{
		Args: c.Args().Slice(), ID: c.String("id"), Inputs: c.list("input"), Env: c.list("env"), After: c.list("after"),
		Stdin: cmp.Or(organ.StdinMode(c.String("stdin")), organ.StdinAuto), Title: c.String("title"), Message: c.String("message"),
		Timeout: c.duration("timeout"), KeepOutput: c.Bool("keep-output"), RecordArgs: c.Bool("record-args"), Rollback: c.Bool("rollback"),
		AllowDescendant: c.Bool("allow-descendant"), Restore: c.Bool("restore"),
		Isolate: c.Bool("isolate") || c.String("branch") != "", Setup: c.String("setup"), Branch: c.String("branch"),
		Share: c.Bool("share"), ClaimOwner: c.String("claim-owner"),
		Attempts: replay.Attempts{Retry: c.Bool("retry"), Force: c.Bool("force"), Max: c.Int("max-attempts")},
	}
	for _, name := range strings.FieldsFunc(strings.Join(c.list("retry-on"), ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		if code := objects.Code(name); code.Valid() {
			r.RetryOn = append(r.RetryOn, code)
		} else if r.Transient = name == "transient"; !r.Transient {
			return r, c.usage("--retry-on takes a code in capitals, or transient, and not %q", name)
		}
	}
	switch {
	case r.Args[0] == "":
		return r, c.usage("the command's name is empty")
	case !slices.Contains([]organ.StdinMode{organ.StdinAuto, organ.StdinWait, organ.StdinNone}, r.Stdin):
		return r, c.usage("--stdin takes auto, wait or none, and not %q", r.Stdin)
	case r.Max < 1:
		return r, c.usage("--max-attempts must be at least 1")
	case c.typed("setup") && !r.Isolate:
		return r, c.usage("--setup prepares a temporary tree, so it needs --isolate or --branch")
	case c.typed("share") && r.Share && c.String("remote") == "":
		return r, c.usage("--share needs --remote")
	}
	r.Agent, err = agent.ParseName(cmp.Or(c.String("agent"), string(agent.Auto)))
	return r, err
}

func noteCommand() command {
	return command{
		name: "note", operands: "TEXT...", min: 1, max: unlimited, action: (*call).note,
		summary: "add a note to the journal, from inside a running command",
		about:   "A note is durable at once, and as permanent as a commit message.",
		example: `git pncc note "migrated 3 of 7 tables"`,
	}
}

func (c *call) note() error {
	session, err := (&replay.Engine{Store: c.store}).Note(strings.Join(c.Args().Slice(), " "))
	if err != nil {
		return err
	}
	return emit(&c.output, sessionDocument{session}, "")
}
