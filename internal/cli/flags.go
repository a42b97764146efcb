package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
)

// An option is a flag that stores its value in a field of a command's options.
// In its usage, a word in backquotes names the value, as in "check the commit `REV`".
type option struct {
	cli.Flag
	// names holds the long name and then any short one. The library would work
	// them out with a regular expression on every look-up, which is slow.
	names   []string
	usage   string
	boolean bool
	// defaultText is what the help gives as the default, if anything.
	defaultText string

	isSetting    bool
	emptyAllowed bool
	choices      []string
	heading      string
	isFolded     bool
	origin       origin
	originField  *origin
}

// An origin says where a flag's value came from.
type origin int

const (
	notGiven origin = iota
	fromSetting
	commandLine
)

// Names implements cli.Flag.
func (f *option) Names() []string { return f.names }

func (f *option) name() string { return f.names[0] }

func (f *option) isTyped() bool { return f.origin == commandLine }

func (f *option) setOrigin(o origin) {
	f.origin = o
	if f.originField != nil {
		*f.originField = o
	}
}

// setting lets PNCC_NAME and pncc.name stand in for the flag. It suits only a
// flag whose value would be right for the next request too.
func (f *option) setting() *option {
	f.isSetting = true
	return f
}

// mayBeEmpty accepts an empty value, as free text may be.
func (f *option) mayBeEmpty() *option {
	f.emptyAllowed = true
	return f
}

// offers names the values that a shell's completion suggests.
func (f *option) offers(choices ...string) *option {
	f.choices = choices
	return f
}

// originIn stores where the value came from, for a command that must tell a
// zero that was given from none, or a typed flag from a setting.
func (f *option) originIn(field *origin) *option {
	f.originField = field
	return f
}

// short gives the flag a second name of one letter.
func (f *option) short(letter string) *option {
	f.names = append(f.names, letter)
	switch flag := f.Flag.(type) {
	case *cli.BoolFlag:
		flag.Aliases = f.names[1:]
	case *cli.StringFlag:
		flag.Aliases = f.names[1:]
	case *cli.IntFlag:
		flag.Aliases = f.names[1:]
	case *cli.GenericFlag:
		flag.Aliases = f.names[1:]
	}
	return f
}

// under lists flags under a heading in a command's help.
func under(heading string, flags ...*option) []*option {
	for _, f := range flags {
		f.heading = heading
	}
	return flags
}

// folded gives flags that few need one line between them in a command's short help.
func folded(heading string, flags ...*option) []*option {
	for _, f := range flags {
		f.isFolded = true
	}
	return under(heading, flags...)
}

// verboseFlag asks for the terms and details of the stored records, which are otherwise left out.
func verboseFlag(field *bool, usage string) *option {
	return boolFlag(field, "verbose", usage).short("v")
}

func newOption(flag cli.Flag, name, usage string) *option {
	return &option{Flag: flag, names: []string{name}, usage: usage}
}

func boolFlag(field *bool, name, usage string) *option {
	f := newOption(&cli.BoolFlag{Name: name, Destination: field}, name, usage)
	f.boolean = true
	return f
}

func stringFlag(field *string, name, usage string) *option {
	return newOption(&cli.StringFlag{Name: name, Destination: field}, name, usage)
}

// intFlag takes the field's present value for its default.
func intFlag(field *int, name, usage string) *option {
	f := newOption(&cli.IntFlag{Name: name, Destination: field, Value: *field}, name, usage)
	f.defaultText = thousands(*field)
	return f
}

// listFlag may be repeated.
func listFlag(field *[]string, name, usage string) *option {
	return valueFlag((*values)(field), name, usage)
}

func durationFlag(field *time.Duration, name, usage string) *option {
	return valueFlag((*duration)(field), name, usage)
}

// valueFlag is a flag whose field parses its own value.
func valueFlag(field cli.Generic, name, usage string) *option {
	return newOption(&cli.GenericFlag{Name: name, Value: field}, name, usage)
}

// values holds each value of a repeated flag whole. The library's own list
// would split them at commas.
type values []string

func (l *values) String() string { return "" }

func (l *values) Set(value string) error {
	*l = append(*l, value)
	return nil
}

// A duration is written as for Go, or in days or weeks, or as bare seconds.
type duration time.Duration

func (d *duration) String() string { return "" }

func (d *duration) Set(value string) error {
	parsed, err := time.ParseDuration(value)
	for suffix, unit := range map[string]time.Duration{"": time.Second, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour} {
		digits, suffixed := strings.CutSuffix(value, suffix)
		n, notNumber := strconv.ParseFloat(digits, 64)
		if suffixed && notNumber == nil && n*float64(unit) < math.MaxInt64 {
			parsed = time.Duration(n * float64(unit))
			err = nil
		}
	}
	if err != nil || parsed < 0 {
		return errors.New("write a duration such as 90s, 10m, 2h or 30d")
	}
	*d = duration(parsed)
	return nil
}
