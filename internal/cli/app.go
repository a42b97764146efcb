// Package cli is the command line of git pncc. It is the only package that
// prints, and the only one that picks an exit status.
package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"example.com/git-pncc/internal/organ"
	"example.com/git-pncc/objects"
)

// A command is one subcommand of git pncc.
type command struct {
	name, alias string
	// operands is the synopsis after the flags, and min and max bound their count.
	operands string
	min, max int
	summary  string
	// about explains the command, and example shows it.
	about, example string
	flags          []cli.Flag
	// wraps is set if the exit status is a wrapped command's, which leaves 125
	// for every refusal of ours.
	wraps bool
	// traps is set if a signal must leave time to tidy up.
	traps bool
	// anywhere is set if the command opens a repository itself, or needs none.
	anywhere bool
	// filters is set if flags such as --persona select sessions, so that no
	// setting may stand in for them.
	filters bool
	action  func(*call) error
}

const unlimited = 1 << 30

// A group is the commands that the help lists under one title.
type group struct {
	title    string
	commands []command
}

// groups is the table of commands. The help, the man page, the reference and the
// completions are all made from it.
//
//go:generate go test -run TestGenerated -update
func groups() []group {
	return []group{
		{"Run work once", []command{runCommand(), noteCommand()}},
		{"See what happened", []command{logCommand(), inspectCommand(), diffCommand()}},
		{"Tidy up", []command{recoverCommand(), checkpointCommand(), abandonCommand(), revokeCommand(), forgetCommand()}},
		{"Check and gate", []command{checkCommand(), verifyCommand(), publishCommand(), hooksCommand(), reportCommand()}},
		{"Share receipts", []command{fetchCommand(), pushCommand(), syncCommand()}},
		{"Set up", []command{doctorCommand(), completionCommand(), helpCommand(), versionCommand()}},
	}
}

func commands() (all []command) {
	for _, g := range groups() {
		all = append(all, g.commands...)
	}
	return all
}

func commandNames() (names []string) {
	for _, cmd := range commands() {
		if names = append(names, cmd.name); cmd.alias != "" {
			names = append(names, cmd.alias)
		}
	}
	return names
}

func findCommand(name string) (command, error) {
	for _, cmd := range commands() {
		if name == cmd.name || name == cmd.alias && name != "" {
			return cmd, nil
		}
	}
	refusal := objects.Refuse(objects.BadUsage, "%q is not a command of git pncc", name).Then("git pncc -h")
	if strings.HasPrefix(name, "-") {
		refusal.Cause += "; flags go after the command"
	} else if meant := likeliest(name, commandNames()); meant != "" {
		refusal.Cause += "; did you mean " + meant + "?"
	}
	return command{}, refusal
}

func (cmd command) allFlags() []cli.Flag {
	return append(slices.Clip(cmd.flags), boolFlag("json", "print one JSON document on stdout"))
}

// Main runs the command that args name, and returns the exit status.
func Main(args []string) int {
	c := &call{ctx: context.Background()}
	if len(args) < 2 {
		c.printErr(newManual().Overview())
		return exitUsage
	}
	return c.conclude(c.dispatch(args[1], args[2:]))
}

func (c *call) dispatch(name string, args []string) (err error) {
	name = cmp.Or(map[string]string{"-h": "help", "--help": "help", "-v": "version", "--version": "version"}[name], name)
	if c.command, err = findCommand(name); err != nil {
		c.json = name == "--json" || slices.Contains(args, "--json")
		return err
	}
	defined := named(c.command.allFlags())
	flags, operands := splitArgs(defined, args, c.command.name == "run")
	c.json = slices.Contains(flags, "--json")
	if slices.Contains(flags, "-h") || slices.Contains(flags, "--help") {
		return c.emitText(c.command.describe("").Help())
	}
	if err := cmp.Or(c.checkFlags(defined, flags), c.checkEmpty(flags, operands)); err != nil {
		return err
	}
	if len(operands) > 0 {
		flags = slices.Concat(flags, []string{"--"}, operands)
	}
	app := &cli.App{
		Name: "git pncc", Action: c.start, HideHelp: true, HideHelpCommand: true, HideVersion: true,
		Writer: os.Stderr, ErrWriter: os.Stderr,
		ExitErrHandler: func(*cli.Context, error) {}, // only Main may exit
		OnUsageError:   func(_ *cli.Context, err error, _ bool) error { return c.usage("%v", err) },
	}
	for _, flag := range defined {
		app.Flags = append(app.Flags, flag)
	}
	return app.Run(slices.Concat([]string{name}, flags))
}

// start runs the command once its flags are parsed.
func (c *call) start(ctx *cli.Context) error {
	c.Context, c.json = ctx, ctx.Bool("json")
	if n := ctx.NArg(); n < c.command.min || n > c.command.max {
		return c.usage("usage: %s", c.command.describe("").Synopsis())
	}
	defer c.close()
	var group errgroup.Group
	if !c.command.anywhere {
		group.Go(c.open)
	}
	if c.command.traps {
		c.ctx = organ.Trap() // it starts a thread, so it is worth doing meanwhile
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return c.command.action(c)
}

func (c *call) usage(format string, args ...any) error {
	return objects.Refuse(objects.BadUsage, format, args...).Then("%s", strings.Join(strings.Fields("git pncc "+c.command.name+" -h"), " "))
}
