package capture

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/internal/sys/process"
)

// A gitCommand is the use of Git that has started a hook. Git itself does not tell
// a hook whether a commit amends another.
type gitCommand struct {
	// commits is false if Git only repeats or joins commits, as in a rebase.
	commits bool
	amends  bool
	// template is the file that the command line gives as the start of the message.
	template string
}

// commandAbove finds the Git command among our ancestors. If the system does not
// show them, it is taken for a plain commit.
func commandAbove() gitCommand {
	command := gitCommand{commits: true}
	found := false
	for args := range process.Ancestors {
		name, options := git.Subcommand(args)
		switch {
		case slices.Contains([]string{"rebase", "cherry-pick", "revert", "am", "pull"}, name):
			return gitCommand{} // These start git commit to have a message edited.
		case found:
			return command
		case name == "merge":
			return gitCommand{commits: slices.Contains(options, "--continue")}
		case name == "commit":
			found = true
			command.amends = amends(options)
			command.template = template(options)
		}
	}
	return command
}

func amends(options []string) (amend bool) {
	for i := 0; i < len(options) && options[i] != "--"; i++ {
		switch option := options[i]; {
		case option == "-m" || option == "-am" || option == "--message":
			i++
		case option == "--no-amend":
			amend = false
		case len(option) >= len("--am") && strings.HasPrefix("--amend", option):
			amend = true
		}
	}
	return amend
}

// template returns the value of -t or --template, which may be shortened, or
// follow other short options as in -at FILE.
func template(options []string) (path string) {
	spelling := regexp.MustCompile(`^(?:-[aeinoqsv]*t|--te[mplate]*=?)(.*)$`)
	for i := 0; i < len(options) && options[i] != "--"; i++ {
		switch match := spelling.FindStringSubmatch(options[i]); {
		case match == nil:
		case match[1] != "":
			path = match[1]
		case i+1 < len(options):
			i++
			path = options[i]
		}
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	// A hook runs at the top of the work tree, and Git tells it where the command was typed.
	return filepath.Join(os.Getenv("GIT_PREFIX"), path)
}
