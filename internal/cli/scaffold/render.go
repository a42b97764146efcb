package scaffold

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const header = `# The checks of this project, and those that a push must pass.
# "git pncc check --worktree" runs each in a private copy of your files.
version = 2
`

const example = `
# Define a check, and require it:
#
# [check.test]
# run = "make test"
#
# [gate]
# require = ["test"]
`

// render writes a policy that requires every check.
func render(stacks []stack) string {
	if len(stacks) == 0 {
		return header + example
	}
	var out strings.Builder
	out.WriteString(header)
	var names []string
	for _, s := range stacks {
		needs := s.renderNeeds()
		if len(stacks) == 1 && len(s.checks) > 1 && needs != "" {
			out.WriteString("\n[defaults]\n" + needs)
			needs = ""
		}
		for _, c := range s.checks {
			if len(stacks) > 1 {
				c.name = s.name + "-" + c.name
			}
			names = append(names, c.name)
			fmt.Fprintf(&out, "\n[check.%s]\nrun = %s\n%s", c.name, quote(c.run), needs)
		}
	}
	fmt.Fprintf(&out, "\n[gate]\nrequire = %s\n", quoteList(names))
	return out.String()
}

// renderNeeds writes the keys that all of a stack's checks share.
func (s stack) renderNeeds() string {
	var out strings.Builder
	if s.setup != "" {
		fmt.Fprintf(&out, "setup = %s\n", quote(s.setup))
	}
	if len(s.setupPaths) > 0 {
		out.WriteString("# setup sees these files alone, and runs again when they or the tools' versions change.\n")
		fmt.Fprintf(&out, "setup_paths = %s\n", quoteList(s.setupPaths))
	} else if s.setup != "" {
		out.WriteString("# setup may read any file, so it runs for each change. setup_paths can name the ones that it needs.\n")
	}
	if s.runtime != "" {
		fmt.Fprintf(&out, "tools = { %s = '.' }\n", quote(s.runtime))
	}
	if len(s.keep) > 0 {
		fmt.Fprintf(&out, "keep = %s\n", quoteList(s.keep))
	}
	if s.unattended {
		out.WriteString("env = { CI = \"true\" }\n")
	}
	return out.String()
}

// quote relies on a JSON string being a TOML string too, but for the delete character.
func quote(value string) string {
	quoted, _ := jsontext.AppendQuote(nil, value) // It replaces what is not UTF-8.
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}

func quoteList(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
