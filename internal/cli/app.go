// Package cli is the command line of git pncc. It is the only package that
// prints, and the only one that picks an exit status.
//
// To add a command, write a file with a struct of its options and a function
// that returns its [command], as publish.go does. Then name that function in
// the table in commands.go, and run go generate.
package cli

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"example.com/git-pncc/internal/check"
	"example.com/git-pncc/internal/cli/live"
	"example.com/git-pncc/internal/sys/crew"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/objects"
)

// Main runs the command that args name, and returns the exit status.
func Main(args []string) int {
	c := &call{ctx: context.Background(), output: output{stderr: live.New(os.Stderr), parent: crew.Parent()}}
	if len(args) < 2 {
		c.printErr(newManual().FirstScreen())
		return exitUsage
	}
	return c.conclude(c.dispatch(args[1], args[2:]))
}

// dispatch finds the command, parses its arguments and runs it.
func (c *call) dispatch(name string, args []string) (err error) {
	switch name {
	case "-h", "--help":
		c.command = firstScreenCommand()
	case "-v", "--version":
		c.command = versionCommand()
	case check.ChildCommand:
		c.command = childCommand()
	default:
		c.command, err = findCommand(name)
	}
	if err != nil {
		c.json = name == "--json" || slices.Contains(args, "--json")
		return err
	}
	c.flags = c.command.allFlags(&c.json)
	if at := slices.Index(args, "--"); at >= 0 && c.command.endsInCommandLine {
		c.commandLine = args[at+1:]
		args = args[:at]
	}
	flags, operands := splitArgs(c.flags, args, c.command.takesCommandLine)
	// A usage error must be JSON too, and the parser may stop before it sees --json.
	wantsJSON := slices.Contains(flags, "--json")
	c.json = wantsJSON
	if slices.Contains(flags, "-h") || slices.Contains(flags, "--help") {
		return c.emitText(c.command.describe(group{}).Help())
	}
	if err := c.checkFlags(flags); err != nil {
		return err
	}
	if err := c.checkEmpty(flags, operands); err != nil {
		return err
	}
	if err := c.parse(flags, operands); err != nil {
		c.json = wantsJSON
		return err
	}
	return c.start()
}

// parse stores the flags' values in the command's options, and the operands in c.args.
func (c *call) parse(flags, operands []string) error {
	app := &cli.App{
		Name:            "git pncc",
		HideHelp:        true,
		HideHelpCommand: true,
		HideVersion:     true,
		Writer:          os.Stderr,
		ErrWriter:       os.Stderr,
		ExitErrHandler:  func(*cli.Context, error) {}, // Only Main may exit.
		OnUsageError:    func(_ *cli.Context, err error, _ bool) error { return c.usage("%w", err) },
		Action: func(parsed *cli.Context) error {
			c.args = parsed.Args().Slice()
			for _, f := range c.flags {
				if parsed.IsSet(f.name()) {
					f.setOrigin(commandLine)
				}
			}
			return nil
		},
	}
	for _, f := range c.flags {
		app.Flags = append(app.Flags, f)
	}
	if len(operands) > 0 {
		flags = slices.Concat(flags, []string{"--"}, operands)
	}
	return app.Run(slices.Concat([]string{c.command.name}, flags))
}

// start runs the command once its flags are parsed.
func (c *call) start() error {
	if n := len(c.args); n < c.command.min || n > c.command.max {
		return c.usage("usage: %s", c.command.describe(group{}).Synopsis())
	}
	if c.command.prepare != nil {
		if err := c.command.prepare(c); err != nil {
			return err
		}
	}
	defer c.close()
	var opening errgroup.Group
	if !c.command.anywhere {
		opening.Go(c.open)
	}
	if c.command.traps {
		// Trapping signals starts a thread, so it is done while the repository opens.
		c.ctx = process.Trap()
	}
	if err := opening.Wait(); err != nil {
		return err
	}
	return c.command.action(c)
}

// usage returns the refusal of a command line that is wrong.
func (c *call) usage(format string, args ...any) error {
	help := strings.Join(strings.Fields("git pncc "+c.command.name+" -h"), " ")
	return objects.Refuse(objects.BadUsage, format, args...).Then("%s", help)
}
