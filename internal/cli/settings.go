package cli

import (
	"cmp"
	"flag"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/git-pncc/internal/git"
)

// settings lists the flags, of any command, that PNCC_* and pncc.* can stand in for.
func settings() (names []string) {
	for _, cmd := range commands() {
		for _, f := range cmd.flags {
			if f.isSetting {
				names = append(names, f.name())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// flaglessSettings lists the settings that no flag has, so that doctor knows them.
func flaglessSettings() []string {
	return []string{
		"sign",
	}
}

// setting finds a value in the environment, then in Git's config, and says where.
func setting(config git.Config, name string) (value, source string) {
	variable := "PNCC_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	if value := os.Getenv(variable); value != "" {
		return value, variable
	}
	// The dashes may be left out, as in pncc.keepOutput, whose case Git folds.
	undashed := strings.ReplaceAll(name, "-", "")
	return cmp.Or(config.Get("pncc."+undashed), config.Get("pncc."+name)), "the config pncc." + name
}

// applySettings fills in the flags that the command line left out.
func (c *call) applySettings(config git.Config) error {
	for _, f := range c.flags {
		if !f.isSetting || f.origin != notGiven {
			continue
		}
		value, source := setting(config, f.name())
		if value == "" {
			continue
		}
		if err := f.setFromSetting(value); err != nil {
			return c.usage("%s has the invalid value %q: %w", source, value, err)
		}
	}
	return nil
}

// setFromSetting parses a setting as the flag's value. A boolean may be written as in Git's config.
func (f *option) setFromSetting(value string) error {
	if truth, ok := git.ParseBool(value); ok && f.boolean {
		value = strconv.FormatBool(truth)
	}
	parser := flag.NewFlagSet(f.name(), flag.ContinueOnError)
	if err := f.Apply(parser); err != nil {
		return err
	}
	f.setOrigin(fromSetting)
	return parser.Set(f.name(), value)
}
