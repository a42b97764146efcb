package cli

import (
	"strings"

	"example.com/git-pncc/internal/session/compare"
	"example.com/git-pncc/internal/session/history"
)

func diffCommand() command {
	return command{
		name: "diff", operands: "REF REF", min: 2, max: 2, action: (*call).diff,
		summary: "compare two requests and their results",
		about: "Arguments are compared one by one where --record-args kept them, and otherwise by their digest. " +
			"It changes nothing, and exits 0 whether or not the sessions differ.",
		example: "git pncc diff fix-42 fix-43",
	}
}

func (c *call) diff() error {
	reader := c.reader()
	from, _, err := history.Find(reader, c.arg(0))
	if err != nil {
		return err
	}
	to, _, err := history.Find(reader, c.arg(1))
	if err != nil {
		return err
	}
	comparison, err := compare.Sessions(c.store, from, to)
	if err != nil {
		return err
	}
	var out strings.Builder
	s := newScreen()
	colours := map[byte]colour{'-': red, '+': green, '@': cyan}
	for line := range strings.Lines(comparison.Diff) {
		out.WriteString(s.paint(colours[line[0]], strings.TrimSuffix(line, "\n")) + "\n")
	}
	if err := emit(&c.output, comparison, out.String()); err != nil {
		return err
	}
	sameness := map[bool]string{true: "the same", false: "not the same"}
	c.say("the requests are %s, and the results are %s", sameness[comparison.SameRequest], sameness[comparison.SameResult])
	if a, b := from.Named.Receipt, to.Named.Receipt; a != nil && b != nil && a.Repository.Tree != b.Repository.Tree {
		c.say("to compare their files: git diff %s %s", a.Repository.Head.Short(), b.Repository.Head.Short())
	}
	return nil
}
