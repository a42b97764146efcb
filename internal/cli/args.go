package cli

import (
	"slices"
	"strings"
)

// splitArgs sorts a command line into flags and operands. That lets flags follow
// operands, where the parser alone would take them for more operands. If wrapped
// is set, the first operand starts another program's command line.
func splitArgs(defined []*option, args []string, wrapped bool) (flags, operands []string) {
	takesValue := func(arg string) bool {
		f := findFlag(defined, arg)
		return f != nil && !f.boolean
	}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		isOperand := arg == "-" || !strings.HasPrefix(arg, "-")
		switch {
		case arg == "--":
			return flags, append(operands, args[i+1:]...)
		case isOperand && wrapped:
			return flags, args[i:]
		case isOperand:
			operands = append(operands, arg)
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
	return flags, operands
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

// checkFlags refuses a flag that is not defined, and names the one that was meant.
func (c *call) checkFlags(flags []string) error {
	for _, flag := range flags {
		typed, _, _ := strings.Cut(flag, "=")
		if findFlag(c.flags, typed) != nil {
			continue
		}
		var names []string
		for _, f := range c.flags {
			names = append(names, f.names...)
		}
		if meant := likeliest(strings.TrimLeft(typed, "-"), names); meant != "" {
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
		typed, value, hasValue := strings.Cut(flag, "=")
		if hasValue && value == "" && !findFlag(c.flags, typed).emptyAllowed {
			return c.usage("%s is empty", typed)
		}
	}
	if slices.Contains(operands, "") && !c.command.emptyOperands {
		return c.usage("an argument of %s is empty", c.command.name)
	}
	return nil
}
