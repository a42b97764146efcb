package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"example.com/git-pncc/internal/sys/lists"
)

// operands are the arguments of a command that are no flags.
type operands []string

// at returns an operand, or "" if there are not that many.
func (args operands) at(i int) string {
	if i >= len(args) {
		return ""
	}
	return args[i]
}

// sortArgs sorts a command line into flags and operands. That lets flags follow
// operands, where the library would take them for more operands.
func (cmd command) sortArgs(defined []*option, args []string) (flags []string, rest operands) {
	if at := slices.Index(args, "--"); at >= 0 && cmd.commandLine != nil {
		args, *cmd.commandLine = args[:at], args[at+1:]
	}
	takesValue := func(arg string) bool {
		f := findFlag(defined, arg)
		return f != nil && !f.boolean
	}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		isOperand := arg == "-" || !strings.HasPrefix(arg, "-")
		switch {
		case arg == "--":
			return flags, append(rest, args[i+1:]...)
		case isOperand && cmd.takesCommandLine:
			return flags, args[i:]
		case isOperand:
			rest = append(rest, arg)
		case takesValue("-n") && isCount(strings.TrimPrefix(arg[1:], "n")):
			// As for git log, -n5 and -5 mean -n 5.
			flags = append(flags, "-n="+strings.TrimPrefix(arg[1:], "n"))
		case takesValue("-j") && strings.HasPrefix(arg, "-j") && isCount(arg[2:]):
			// As for make, -j4 means -j 4.
			flags = append(flags, "-j="+arg[2:])
		case takesValue("-L") && strings.HasPrefix(arg, "-L") && len(arg) > 2 && arg[2] != '=':
			// As for git blame, -L10,20 means -L 10,20.
			flags = append(flags, "-L="+arg[2:])
		case takesValue(arg) && (i+1 == len(args) || args[i+1] == "--"):
			// The parser will say that the value is missing.
			return append(flags, arg), nil
		case takesValue(arg):
			i++
			flags = append(flags, arg+"="+args[i])
		default:
			flags = append(flags, arg)
		}
	}
	return flags, rest
}

// findFlag returns the flag that was typed, such as "--rev", or nil.
func findFlag(defined []*option, typed string) *option {
	name := strings.TrimLeft(typed, "-")
	for _, f := range defined {
		if slices.Contains(f.names, name) {
			return f
		}
	}
	return nil
}

func isCount(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// parse stores the values of the typed flags in the command's options, and checks the operands.
func (cmd command) parse(c *cli.Context, defined []*option, typed []string, args operands) error {
	if err := cmd.checkFlags(defined, typed); err != nil {
		return err
	}
	if slices.Contains(args, "") && !cmd.emptyOperands {
		return usage("an argument of %s is empty", cmd.name)
	}
	c.Command.SkipFlagParsing = false
	c.Command.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return usage("%w", err) }
	c.Command.Action = func(*cli.Context) error { return nil }
	for _, f := range defined {
		c.Command.Flags = append(c.Command.Flags, f)
	}
	if err := c.Command.Run(c, append([]string{cmd.name}, typed...)...); err != nil {
		return err
	}
	for _, f := range defined {
		if c.IsSet(f.name()) {
			f.setOrigin(commandLine)
		}
	}
	if len(args) < cmd.min || len(args) > cmd.max {
		return usage("usage: %s", cmd.describe(group{}).Synopsis())
	}
	return nil
}

// checkFlags refuses a flag that is not defined, and names the one that was meant.
// It also refuses an empty value where a name belongs. That is most often an unset
// shell variable, and taking it for "none" would drop a claim or a policy.
func (cmd command) checkFlags(defined []*option, typed []string) error {
	for _, flag := range typed {
		name, value, hasValue := strings.Cut(flag, "=")
		switch f := findFlag(defined, name); {
		case f == nil:
			return cmd.unknownFlag(defined, name)
		case hasValue && value == "" && !f.emptyAllowed:
			return usage("%s is empty", name)
		}
	}
	return nil
}

// unknownFlag is ours because the library suggests a flag however unlike it is.
func (cmd command) unknownFlag(defined []*option, typed string) error {
	names := slices.Concat(lists.Map(defined, (*option).Names)...)
	if meant := likeliest(strings.TrimLeft(typed, "-"), names); meant != "" {
		return usage("%s is not a flag of %s; did you mean --%s?", typed, cmd.name, meant)
	}
	return usage("%s is not a flag of %s", typed, cmd.name)
}
