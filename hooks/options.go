package hooks

import (
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/process"
)

// pushOptions are the options of git push that matter to a hook, and that Git does not tell it.
type pushOptions struct{ dryRun, mirror bool }

// optionsOfPush reads the command line of the git push that has started the hook.
func optionsOfPush() pushOptions {
	for args := range process.Ancestors {
		if name, options := git.Subcommand(args); name == "push" {
			return parsePushOptions(options)
		}
	}
	return pushOptions{}
}

// parsePushOptions reads options that may be shortened or joined.
func parsePushOptions(args []string) (o pushOptions) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		arg := args[i]
		spells := func(shortest, full string) bool {
			return strings.HasPrefix(arg, shortest) && strings.HasPrefix(full, arg)
		}
		switch {
		case spells("--dr", "--dry-run"):
			o.dryRun = true
		case spells("--no-dr", "--no-dry-run"):
			o.dryRun = false
		case spells("--m", "--mirror"):
			o.mirror = true
		case spells("--pu", "--push-option"):
			i++
		case strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--"):
			letters, value, takesValue := strings.Cut(arg, "o")
			o.dryRun = o.dryRun || strings.Contains(letters, "n")
			if takesValue && value == "" {
				i++
			}
		}
	}
	return o
}
