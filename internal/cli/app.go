// Package cli is the command line of git pncc. It is the only package that
// prints, and the only one that picks an exit status.
package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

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

func commands() []command {
	return []command{
		runCommand(), inspectCommand(), logCommand(), diffCommand(), noteCommand(),
		recoverCommand(), checkpointCommand(), abandonCommand(), revokeCommand(), forgetCommand(),
		checkCommand(), verifyCommand(), fetchCommand(), pushCommand(), syncCommand(), publishCommand(), reportCommand(),
	}
}

// Main runs the command that args name, and returns the exit status.
func Main(args []string) int {
	c := &call{ctx: context.Background()}
	all := commands()
	app := newApp(all, c)
	if len(args) > 1 {
		i := slices.IndexFunc(all, func(cmd command) bool { return args[1] == cmd.name || args[1] == cmd.alias && cmd.alias != "" })
		if i >= 0 {
			c.command = all[i]
			flags, operands := splitArgs(app.Commands[i].Flags, args[2:], c.command.name == "run")
			c.json = slices.Contains(flags, "--json")
			if args = slices.Concat(args[:2], flags); len(operands) > 0 {
				args = slices.Concat(args, []string{"--"}, operands)
			}
		}
	}
	err := app.Run(args)
	if _, usage := errors.AsType[cli.ExitCoder](err); usage {
		err = c.usage("%v", err)
	}
	return c.conclude(err)
}

func newApp(all []command, c *call) *cli.App {
	badUsage := func(_ *cli.Context, err error, _ bool) error { return c.usage("%v", err) }
	app := &cli.App{
		Name: "git pncc", HelpName: "git pncc", Version: currentVersion(),
		Usage:  "run a command once, store how it ended in Git, and replay it",
		Writer: os.Stdout, ErrWriter: os.Stderr,
		// A file's name may hold a comma, and only Main may exit.
		DisableSliceFlagSeparator: true, ExitErrHandler: func(*cli.Context, error) {},
		OnUsageError: badUsage,
		Action: func(ctx *cli.Context) error {
			if !ctx.Args().Present() {
				ctx.App.Writer = os.Stderr
				_ = cli.ShowAppHelp(ctx)
				return exitStatus(exitUsage)
			}
			return c.usage("%q is not a command of git pncc", ctx.Args().First())
		},
	}
	for _, cmd := range all {
		entry := &cli.Command{
			Name: cmd.name, Usage: cmd.summary, ArgsUsage: cmd.operands,
			Description:     cmd.about + "\n\nExample:\n  " + cmd.example,
			Flags:           append(cmd.flags, &cli.BoolFlag{Name: "json", Usage: "print one JSON document on stdout", DisableDefaultText: true}),
			HideHelpCommand: true, OnUsageError: badUsage, Action: c.start,
		}
		if cmd.alias != "" {
			entry.Aliases = []string{cmd.alias}
		}
		app.Commands = append(app.Commands, entry)
	}
	return app
}

// start runs the command once its flags are parsed.
func (c *call) start(ctx *cli.Context) error {
	c.Context, c.json = ctx, ctx.Bool("json")
	if n := ctx.NArg(); n < c.command.min || n > c.command.max {
		return c.usage("usage: git pncc %s [flags] %s", c.command.name, c.command.operands)
	}
	if c.command.traps {
		c.ctx = organ.Trap()
	}
	defer c.close()
	if !c.command.anywhere {
		if err := c.open(); err != nil {
			return err
		}
	}
	return c.command.action(c)
}

func (c *call) usage(format string, args ...any) error {
	return objects.Refuse(objects.BadUsage, format, args...).Then("%s", strings.Join(strings.Fields("git pncc "+c.command.name+" -h"), " "))
}
