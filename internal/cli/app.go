// Package cli is the command line of git pncc. It is the only package that
// prints, and the only one that picks an exit status. A command reads its flags,
// calls the package that owns the work, and prints the result.
//
// To add a command, write a file with a struct of its options and a function
// that returns its [command], as publish.go does. Then name that function in
// the table in commands.go, and run go generate.
package cli

import (
	"context"
	"os"
	"slices"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"example.com/git-pncc/internal/cli/live"
	"example.com/git-pncc/internal/sys/crew"
	"example.com/git-pncc/internal/sys/process"
	"example.com/git-pncc/internal/team/exchange"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
)

// Main runs the command that args name, and returns the exit status.
func Main(args []string) int {
	out := &output{stderr: live.New(os.Stderr), parent: crew.Parent()}
	if len(args) < 2 {
		out.printErr(newManual().FirstScreen())
		return exitUsage
	}
	app := &cli.App{
		// Package manual says why the help is ours.
		HideHelp:        true,
		HideVersion:     true,
		SkipFlagParsing: true,
		ExitErrHandler:  func(*cli.Context, error) {}, // Only main may exit.
		Action: func(*cli.Context) error {
			out.json = slices.Contains(args, "--json")
			return unknownCommand(args[1])
		},
	}
	for _, cmd := range append(commands(), unlistedCommands()...) {
		app.Commands = append(app.Commands, &cli.Command{
			Name: cmd.name, Aliases: cmd.aliases, HideHelp: true, SkipFlagParsing: true,
			Action: func(c *cli.Context) error { return withHelp(cmd.name, cmd.start(out, c)) },
		})
	}
	return out.conclude(app.Run(args))
}

// start reads the command's arguments, and runs it.
func (cmd command) start(out *output, c *cli.Context) error {
	out.wraps = cmd.wraps
	flags := cmd.allFlags(&out.json)
	typed, args := cmd.sortArgs(flags, c.Args().Slice())
	// A usage error must be JSON too, and the parser may stop before it sees --json.
	wantsJSON := slices.Contains(typed, "--json")
	out.json = wantsJSON
	if slices.Contains(typed, "-h") || slices.Contains(typed, "--help") {
		return emitText(out, cmd.describe(group{}).ShortHelp())
	}
	if err := cmd.parse(c, flags, typed, args); err != nil {
		out.json = wantsJSON
		return err
	}
	if cmd.standalone != nil {
		return cmd.standalone(out, args)
	}
	var store *refs.Store
	var opening errgroup.Group
	opening.Go(func() (err error) {
		store, err = openStore()
		return err
	})
	ctx := context.Background()
	if cmd.traps {
		// Trapping signals starts a thread, so it is done while the repository opens.
		ctx = process.Trap()
	}
	if err := opening.Wait(); err != nil {
		return err
	}
	defer store.Close()
	if err := applySettings(flags, store.Repo.Config); err != nil {
		return err
	}
	exchange.UndoSetback(store, out.notices())
	return cmd.action(ctx, out, store, args)
}

// usage returns the refusal of a command line that is wrong.
func usage(format string, args ...any) error {
	return objects.Refuse(objects.BadUsage, format, args...)
}

// withHelp makes the command's help the next step of a usage error that has none.
func withHelp(command string, err error) error {
	if r := objects.AsRefusal(err); r != nil && r.Code == objects.BadUsage && r.Next == "" {
		return r.Then("git pncc %s -h", command)
	}
	return err
}
