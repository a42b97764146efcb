package cli

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
)

// A namedFlag remembers its names. The library works them out with a regular
// expression, for every flag on every lookup, which costs a replay a millisecond.
type namedFlag struct {
	cli.Flag
	names   []string
	boolean bool
}

func (f namedFlag) Names() []string { return f.names }

func named(flags []cli.Flag) []namedFlag {
	all := make([]namedFlag, len(flags))
	for i, flag := range flags {
		_, boolean := flag.(*cli.BoolFlag)
		all[i] = namedFlag{flag, flag.Names(), boolean}
	}
	return all
}

// splitArgs sorts a command line into flags and operands, so that flags may
// follow operands, which the parser alone would take for more operands. If
// wrapped is set, the first operand starts another program's command line.
func splitArgs(defined []namedFlag, args []string, wrapped bool) (flags, operands []string) {
	takesValue := func(arg string) bool {
		return slices.ContainsFunc(defined, func(flag namedFlag) bool {
			return !flag.boolean && slices.Contains(flag.Names(), strings.TrimLeft(arg, "-"))
		})
	}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return flags, append(operands, args[i+1:]...)
		case (arg == "-" || !strings.HasPrefix(arg, "-")) && wrapped:
			return flags, args[i:]
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			operands = append(operands, arg)
		case takesValue("-n") && isCount(strings.TrimPrefix(arg[1:], "n")): // -n5 and -5, as for git log
			flags = append(flags, "-n="+strings.TrimPrefix(arg[1:], "n"))
		case takesValue(arg) && (i+1 == len(args) || args[i+1] == "--"):
			return append(flags, arg), nil // the parser says that the value is missing
		case takesValue(arg):
			flags, i = append(flags, arg+"="+args[i+1]), i+1
		default:
			flags = append(flags, arg)
		}
	}
	return flags, operands
}

func isCount(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// checkFlags refuses a flag that is not defined, and names the one that was meant.
func (c *call) checkFlags(defined []namedFlag, flags []string) error {
	var names []string
	for _, flag := range defined {
		names = append(names, flag.Names()...)
	}
	for _, flag := range flags {
		typed, _, _ := strings.Cut(flag, "=")
		if name := strings.TrimLeft(typed, "-"); slices.Contains(names, name) {
			continue
		} else if meant := likeliest(name, names); meant != "" {
			return c.usage("%s is not a flag of %s; did you mean --%s?", typed, c.command.name, meant)
		}
		return c.usage("%s is not a flag of %s", typed, c.command.name)
	}
	return nil
}

// checkEmpty refuses an empty value where a name belongs. It is most often an
// unset shell variable, and taking it for "none" would drop a claim or a policy.
func (c *call) checkEmpty(flags, operands []string) error {
	for _, flag := range flags {
		if typed, value, valued := strings.Cut(flag, "="); valued && value == "" && !isFreeText(strings.TrimLeft(typed, "-")) {
			return c.usage("%s is empty", typed)
		}
	}
	if slices.Contains(operands, "") && !slices.Contains([]string{"run", "note"}, c.command.name) {
		return c.usage("an argument of %s is empty", c.command.name)
	}
	return nil
}

func isFreeText(name string) bool {
	return slices.Contains([]string{"title", "message", "reason", "setup"}, name) ||
		slices.ContainsFunc(attributionFlags(), func(flag cli.Flag) bool { return flag.Names()[0] == name })
}

func boolFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

func stringFlag(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }

func listFlag(name, usage string) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: new(values)}
}

// values are those of a repeated flag, each whole. The library's own list
// splits at commas unless the app reaches it, which a namedFlag prevents.
type values []string

func (l *values) String() string { return "" }

func (l *values) Set(value string) error {
	*l = append(*l, value)
	return nil
}

func (c *call) list(name string) []string {
	if l, ok := c.Generic(name).(*values); ok {
		return *l
	}
	return nil
}

func durationFlag(name, usage string) cli.Flag {
	return &cli.GenericFlag{Name: name, Usage: usage, Value: new(duration)}
}

// A duration is written as for Go, or in days or weeks, or as bare seconds.
type duration time.Duration

func (d *duration) String() string { return "" }

func (d *duration) Set(value string) error {
	parsed, err := time.ParseDuration(value)
	for suffix, unit := range map[string]time.Duration{"": time.Second, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour} {
		digits, suffixed := strings.CutSuffix(value, suffix)
		if n, notNumber := strconv.ParseFloat(digits, 64); suffixed && notNumber == nil && n*float64(unit) < math.MaxInt64 {
			parsed, err = time.Duration(n*float64(unit)), nil
		}
	}
	if err != nil || parsed < 0 {
		return errors.New("write a duration such as 90s, 10m, 2h or 30d")
	}
	*d = duration(parsed)
	return nil
}

func (c *call) duration(name string) time.Duration {
	if d, ok := c.Generic(name).(*duration); ok {
		return time.Duration(*d)
	}
	return 0
}

func humanFlag() cli.Flag {
	return stringFlag("human", "`WHO` answers for it: ID, 'ID / Name' or 'Name <email>' (default: Git's user)")
}

func attributionFlags() []cli.Flag {
	return []cli.Flag{
		humanFlag(),
		stringFlag("persona", "`WHO` does the work: ID or 'ID / Name' (default: the program's name)"),
		stringFlag("runtime", "`TEXT` that says where it runs"),
		stringFlag("development-id", "`ID` of the task or ticket"),
		stringFlag("authorization-scope", "`TEXT` that says what the persona may do"),
		stringFlag("source-anchor", "`TEXT` that says where the task came from"),
	}
}

func waitFlags() []cli.Flag {
	return []cli.Flag{
		boolFlag("no-wait", "refuse with LEASE_HELD rather than wait for another session"),
		durationFlag("wait-timeout", "wait for another session at most for `DURATION`"),
	}
}

func remoteFlag(usage string) cli.Flag { return stringFlag("remote", usage) }

func reasonFlag() cli.Flag {
	return stringFlag("reason", "`TEXT` that says why; it is as permanent as a commit message")
}
