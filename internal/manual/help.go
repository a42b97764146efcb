package manual

import (
	"fmt"
	"strings"
)

const (
	helpWidth = 80
	// flagWidth is where a flag's usage starts.
	flagWidth = 28
)

// Overview is the help of the program.
func (m Manual) Overview() string {
	var b strings.Builder
	fmt.Fprintf(&b, "usage: git pncc COMMAND [flags] [ARG...]\n\n%s\n\n    %s\n", sentence(purpose), m.Commands[0].Examples[0])
	for i, c := range m.Commands {
		if i == 0 || c.Group != m.Commands[i-1].Group {
			fmt.Fprintf(&b, "\n%s\n", c.Group)
		}
		b.WriteString(hang("  "+c.Name, 14, c.Summary))
	}
	b.WriteString("\n'git pncc help COMMAND' explains a command; 'git pncc --help' opens the manual.\n")
	return b.String()
}

// Help is the help of a command.
func (c Command) Help() string {
	var b strings.Builder
	fmt.Fprintf(&b, "usage: %s\n\n%s\n%s\nExample:\n", c.Synopsis(), hang("", 0, sentence(c.Summary)), hang("", 0, c.about()))
	for _, example := range c.Examples {
		fmt.Fprintf(&b, "  %s\n", example)
	}
	b.WriteString("\nFlags:\n")
	for _, f := range c.Flags {
		b.WriteString(hang("  "+f.synopsis(), flagWidth, f.Usage))
	}
	return b.String()
}

// hang fills lines with text from a column on, after a label.
func hang(label string, column int, text string) string {
	var lines []string
	if label != "" && len(label)+2 > column {
		lines, label = append(lines, label), ""
	}
	line := fmt.Sprintf("%-*s", column, label)
	for word := range strings.FieldsSeq(text) {
		if len(line) > column && len(line)+1+len(word) > helpWidth {
			lines, line = append(lines, line), strings.Repeat(" ", column)
		} else if len(line) > column {
			line += " "
		}
		line += word
	}
	return strings.Join(append(lines, line), "\n") + "\n"
}

// Markdown is the part of the reference that lists commands and settings.
func (m Manual) Markdown() string {
	var b strings.Builder
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace
	for _, c := range m.Commands {
		fmt.Fprintf(&b, "### %s\n\n`%s`\n\n%s\n```sh\n%s\n```\n\n", c.Name, c.Synopsis(),
			hang("", 0, escape(sentence(c.Summary)+" "+c.about())), strings.Join(c.Examples, "\n"))
		var rows strings.Builder
		for _, f := range c.Flags {
			if f.Name != "json" {
				fmt.Fprintf(&rows, "| `%s` | %s |\n", f.synopsis(), escape(f.Usage))
			}
		}
		if rows.Len() > 0 {
			fmt.Fprintf(&b, "| Flag | Meaning |\n|---|---|\n%s\n", &rows)
		}
	}
	fmt.Fprintf(&b, "## Settings\n\n%s\n| Flag | Variable | Git config |\n|---|---|---|\n", hang("", 0, escape(aboutSettings)))
	for _, name := range m.Settings {
		fmt.Fprintf(&b, "| `--%s` | `%s` | `pncc.%[1]s` |\n", name, variable(name))
	}
	return b.String()
}
